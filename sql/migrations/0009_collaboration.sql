CREATE TABLE wi.work_item_subscriptions (
    work_item_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    user_id bigint NOT NULL REFERENCES wi.users ON DELETE CASCADE,
    subscribed boolean NOT NULL,
    PRIMARY KEY (work_item_id, user_id)
);

CREATE INDEX work_item_subscriptions_user ON wi.work_item_subscriptions (user_id, work_item_id);

COMMENT ON TABLE wi.work_item_subscriptions IS
    'Who follows an item, or chose not to. Without a row, its author and assignees follow it.';

CREATE TABLE wi.work_item_notes (
    id bigserial PRIMARY KEY,
    work_item_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp() CHECK (isfinite(created_at)),
    lock_version integer NOT NULL DEFAULT 0,
    internal boolean NOT NULL DEFAULT false,
    author_id bigint REFERENCES wi.users ON DELETE SET NULL,
    -- A reply's thread: the id of its first note, which may since have been deleted.
    thread_id bigint,
    last_edited_at timestamptz,
    last_edited_by_id bigint,
    body text NOT NULL
);

CREATE INDEX work_item_notes_item ON wi.work_item_notes (work_item_id, created_at, id)
    INCLUDE (internal, author_id);
CREATE INDEX work_item_notes_author ON wi.work_item_notes (author_id);

COMMENT ON TABLE wi.work_item_notes IS 'Comments on items. Internal ones are for reporters.';

CREATE TABLE wi.work_item_reactions (
    id bigserial PRIMARY KEY,
    work_item_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    user_id bigint NOT NULL REFERENCES wi.users ON DELETE CASCADE,
    note_id bigint REFERENCES wi.work_item_notes ON DELETE CASCADE,
    emoji text COLLATE "C" NOT NULL,
    UNIQUE NULLS NOT DISTINCT (work_item_id, note_id, emoji, user_id)
);

CREATE INDEX work_item_reactions_note ON wi.work_item_reactions (note_id) WHERE note_id IS NOT NULL;
CREATE INDEX work_item_reactions_user ON wi.work_item_reactions (user_id);

COMMENT ON TABLE wi.work_item_reactions IS 'Emoji that users gave to an item, or to a note on it.';

CREATE TABLE wi.work_item_todos (
    id bigserial PRIMARY KEY,
    work_item_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    user_id bigint NOT NULL REFERENCES wi.users ON DELETE CASCADE,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    done boolean NOT NULL DEFAULT false,
    reason text NOT NULL,
    -- Asking again for the same reason brings the same to-do back.
    UNIQUE (work_item_id, user_id, reason)
);

CREATE INDEX work_item_todos_user ON wi.work_item_todos (user_id, done, created_at, id);

COMMENT ON TABLE wi.work_item_todos IS 'Each user''s private list of items to come back to.';

CREATE TABLE wi.work_item_time_logs (
    id bigserial PRIMARY KEY,
    work_item_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    spent_at timestamptz NOT NULL DEFAULT clock_timestamp() CHECK (isfinite(spent_at)),
    seconds integer NOT NULL CHECK (seconds <> 0),
    user_id bigint REFERENCES wi.users ON DELETE SET NULL,
    summary text
);

CREATE INDEX work_item_time_logs_item ON wi.work_item_time_logs (work_item_id, spent_at, id);
CREATE INDEX work_item_time_logs_user ON wi.work_item_time_logs (user_id);

COMMENT ON TABLE wi.work_item_time_logs IS 'Time spent on items. A negative entry is a correction.';

CREATE TABLE wi.work_item_test_reports (
    id bigserial PRIMARY KEY,
    work_item_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp() CHECK (isfinite(created_at)),
    passed boolean NOT NULL,
    author_id bigint REFERENCES wi.users ON DELETE SET NULL,
    summary text
);

CREATE INDEX work_item_test_reports_item
    ON wi.work_item_test_reports (work_item_id, created_at, id);
CREATE INDEX work_item_test_reports_author ON wi.work_item_test_reports (author_id);

COMMENT ON TABLE wi.work_item_test_reports IS
    'Test results. An item''s latest verifies or fails it.';
