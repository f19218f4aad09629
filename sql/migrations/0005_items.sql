CREATE TYPE wi.health_status AS ENUM ('on_track', 'needs_attention', 'at_risk');

COMMENT ON TYPE wi.health_status IS 'How an item is going.';

-- Fixed-width columns come first, widest first: no padding, and lists reach them at known offsets.
CREATE TABLE wi.work_items (
    id bigserial PRIMARY KEY,
    namespace_id bigint NOT NULL REFERENCES wi.namespaces,
    -- root_namespace_id and the two traversal columns are copies from the namespace. They lag
    -- only while wi.stale_namespaces lists it.
    root_namespace_id bigint NOT NULL,
    iid bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    updated_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    rank bigint NOT NULL,
    state wi.state NOT NULL DEFAULT 'opened',
    lock_version integer NOT NULL DEFAULT 0,
    confidential boolean NOT NULL DEFAULT false,
    type text NOT NULL,
    traversal_key text COLLATE "C" NOT NULL,
    -- Derived for filters, by wi._facets.
    facets tsvector NOT NULL,
    author_id bigint REFERENCES wi.users ON DELETE SET NULL,
    closed_at timestamptz,
    assignee_ids bigint[] NOT NULL DEFAULT '{}',
    labels text[] NOT NULL DEFAULT '{}',
    status text,
    milestone text,
    iteration text,
    start_date date,
    due_date date,
    weight integer,
    health_status wi.health_status,
    parent_id bigint REFERENCES wi.work_items ON DELETE SET NULL,
    title text NOT NULL,
    traversal_ids bigint[] NOT NULL,
    -- The actor who last raised lock_version, and the one who closed the item.
    updated_by_id bigint,
    closed_by_id bigint,
    color text,
    time_estimate integer,
    -- Each repeats start_date or due_date while that is inherited from the children.
    inherited_start_date date,
    inherited_due_date date,
    -- NULL stands for a start of 0 and an end of 100.
    progress_start numeric,
    progress_current numeric,
    progress_end numeric,
    UNIQUE (namespace_id, iid)
);

CREATE INDEX work_items_parent ON wi.work_items (parent_id) WHERE parent_id IS NOT NULL;

COMMENT ON TABLE wi.work_items IS
    'What lists filter, sort or show of each item. Your tables may hold foreign keys to id.';

CREATE TABLE wi.work_item_descriptions (
    work_item_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    -- Always the value stored on the item, also while that lags behind a move.
    root_namespace_id bigint NOT NULL,
    last_edited_at timestamptz,
    last_edited_by_id bigint,
    lock_version integer NOT NULL DEFAULT 0,
    cached_markdown_version integer,
    search_vector tsvector NOT NULL,
    -- A copy of the item's title, so that no text index is written by edits of other fields.
    title text NOT NULL,
    description text,
    description_html text,
    PRIMARY KEY (work_item_id, root_namespace_id)
) PARTITION BY HASH (root_namespace_id);

DO $$
BEGIN
    FOR v_remainder IN 0..15 LOOP
        EXECUTE format(
            $sql$CREATE TABLE wi.%I PARTITION OF wi.work_item_descriptions
                FOR VALUES WITH (MODULUS 16, REMAINDER %s)$sql$,
            'work_item_descriptions_' || lpad(v_remainder::text, 2, '0'), v_remainder);
    END LOOP;
END
$$;

-- Every search reads the whole pending list, so it is kept well below the default 4 MB.
CREATE INDEX work_item_descriptions_search ON wi.work_item_descriptions
    USING gin (search_vector) WITH (gin_pending_list_limit = 512);

COMMENT ON TABLE wi.work_item_descriptions IS
    'Each item''s text, cached HTML, edit metadata and search vector.';

CREATE TABLE wi.work_item_transitions (
    work_item_id bigint PRIMARY KEY REFERENCES wi.work_items ON DELETE CASCADE,
    moved_to_id bigint REFERENCES wi.work_items ON DELETE SET NULL,
    duplicated_to_id bigint REFERENCES wi.work_items ON DELETE SET NULL,
    promoted_to_epic_id bigint REFERENCES wi.work_items ON DELETE SET NULL
);

CREATE INDEX work_item_transitions_moved ON wi.work_item_transitions (moved_to_id)
    WHERE moved_to_id IS NOT NULL;
CREATE INDEX work_item_transitions_duplicated ON wi.work_item_transitions (duplicated_to_id)
    WHERE duplicated_to_id IS NOT NULL;
CREATE INDEX work_item_transitions_promoted ON wi.work_item_transitions (promoted_to_epic_id)
    WHERE promoted_to_epic_id IS NOT NULL;

COMMENT ON TABLE wi.work_item_transitions IS
    'Where an item was moved, duplicated or promoted to. Other items have no row.';

CREATE TABLE wi.retired_numbers (
    namespace_id bigint NOT NULL REFERENCES wi.namespaces ON DELETE CASCADE,
    iid bigint NOT NULL,
    work_item_id bigint REFERENCES wi.work_items ON DELETE SET NULL,
    PRIMARY KEY (namespace_id, iid)
);

CREATE INDEX retired_numbers_item ON wi.retired_numbers (work_item_id)
    WHERE work_item_id IS NOT NULL;

COMMENT ON TABLE wi.retired_numbers IS
    'Numbers of moved and deleted items. A moved item''s still resolves; neither is used again.';

CREATE TABLE wi.idempotency_keys (
    namespace_id bigint NOT NULL REFERENCES wi.namespaces ON DELETE CASCADE,
    actor_id bigint NOT NULL,
    work_item_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    key text COLLATE "C" NOT NULL,
    request_hash bytea NOT NULL,
    PRIMARY KEY (namespace_id, actor_id, key)
);

CREATE INDEX idempotency_keys_item ON wi.idempotency_keys (work_item_id);

COMMENT ON TABLE wi.idempotency_keys IS 'The item that each repeatable create made.';

-- See wi._lock_trees. A row appears when its item is first locked as the top of a tree.
CREATE TABLE wi.tree_locks (
    top_id bigint PRIMARY KEY,
    revision bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 70);

COMMENT ON TABLE wi.tree_locks IS 'The row that the writers of one item hierarchy queue on.';

CREATE TABLE wi.work_item_counts (
    slot bigserial PRIMARY KEY,
    root_namespace_id bigint NOT NULL,
    total bigint NOT NULL,
    lane integer NOT NULL DEFAULT -1,
    state wi.state NOT NULL,
    confidential boolean NOT NULL,
    type text NOT NULL,
    -- Empty for the items that have none.
    status text NOT NULL DEFAULT ''
) WITH (fillfactor = 50);

CREATE INDEX work_item_counts_key
    ON wi.work_item_counts (root_namespace_id, type, state, confidential, status);

COMMENT ON TABLE wi.work_item_counts IS
    'Items per stored root, type, state, status and confidentiality, as a sum over slots.';

CREATE TYPE wi.item_row AS (
    id bigint,
    reference text,
    namespace_id bigint,
    iid bigint,
    type text,
    title text,
    state text,
    created_at timestamptz,
    updated_at timestamptz,
    closed_at timestamptz,
    due_date date,
    labels text[],
    assignees bigint[],
    author_id bigint,
    confidential boolean,
    status text,
    milestone text,
    iteration text,
    start_date date,
    weight integer,
    health_status text,
    lock_version integer,
    parent_id bigint,
    cursor text
);

COMMENT ON TYPE wi.item_row IS
    'An item as lists show it. parent_id is NULL if the actor may not read the parent. Pass the '
    'last row''s cursor to go on.';

-- An item that an actor may read. `involved` says that the actor is its author or an assignee.
CREATE TYPE wi._item_access AS (
    item wi.work_items,
    namespace wi.namespaces,
    role wi.role,
    involved boolean
);
