-- Catch-up walks a namespace's items by number. Its place is kept on the row whose stored root is
-- the current one, which every listed namespace has.
ALTER TABLE wi.stale_namespaces
    ADD next_iid bigint NOT NULL DEFAULT 0,
    -- The lowest number that this pass skipped because a writer held the item.
    ADD skipped_iid bigint;

-- The actor of a change that also raised the revision. Any other change was made by plain SQL.
ALTER TABLE wi.namespaces ADD updated_by_id bigint;

-- A copy that a move made of an inherited definition.
ALTER TABLE wi.labels ADD carried boolean NOT NULL DEFAULT false;
ALTER TABLE wi.timeboxes ADD carried boolean NOT NULL DEFAULT false;

CREATE TABLE wi.former_paths (
    -- A full path can be longer than a B-tree entry.
    path_hash bytea PRIMARY KEY,
    namespace_id bigint NOT NULL REFERENCES wi.namespaces ON DELETE CASCADE,
    path text COLLATE "C" NOT NULL
);

CREATE INDEX former_paths_namespace ON wi.former_paths (namespace_id);

COMMENT ON TABLE wi.former_paths IS
    'Paths that moves and renames vacated, each with the namespace that was there last.';

CREATE TYPE wi.namespace_row AS (
    id bigint,
    parent_id bigint,
    root_id bigint,
    kind text,
    path text,
    name text,
    description text,
    visibility text,
    items_members_only boolean,
    created_at timestamptz,
    role text,
    cursor text
);

COMMENT ON TYPE wi.namespace_row IS
    'A namespace as lists show it, with the role that the actor has over its items.';
