-- Labels, milestones and iterations are defined on a namespace and usable below it. An item holds
-- the title, which means the nearest definition above the item.

CREATE TABLE wi.labels (
    id bigserial PRIMARY KEY,
    namespace_id bigint NOT NULL REFERENCES wi.namespaces ON DELETE CASCADE,
    title text NOT NULL CHECK (length(title) <= 255),
    key text COLLATE "C" NOT NULL GENERATED ALWAYS AS (lower(title COLLATE wi.unicode)) STORED,
    color text,
    description text,
    UNIQUE (namespace_id, key)
);

COMMENT ON TABLE wi.labels IS 'Label definitions.';

CREATE TYPE wi.timebox_kind AS ENUM ('milestone', 'iteration');

COMMENT ON TYPE wi.timebox_kind IS 'The two kinds of named period that an item can be planned for.';

CREATE TABLE wi.timeboxes (
    id bigserial PRIMARY KEY,
    namespace_id bigint NOT NULL REFERENCES wi.namespaces ON DELETE CASCADE,
    kind wi.timebox_kind NOT NULL,
    state wi.state NOT NULL DEFAULT 'opened',
    start_date date,
    due_date date CHECK (due_date >= start_date),
    title text NOT NULL CHECK (length(title) <= 255),
    key text COLLATE "C" NOT NULL GENERATED ALWAYS AS (lower(title COLLATE wi.unicode)) STORED,
    description text,
    UNIQUE (namespace_id, kind, key)
);

CREATE INDEX timeboxes_spellings ON wi.timeboxes (key, kind) INCLUDE (title);

COMMENT ON TABLE wi.timeboxes IS 'Milestone and iteration definitions.';
