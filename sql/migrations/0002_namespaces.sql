CREATE TABLE wi.users (
    id bigserial PRIMARY KEY CHECK (id > 0),
    username text NOT NULL,
    key text COLLATE "C" NOT NULL GENERATED ALWAYS AS (lower(username COLLATE wi.unicode)) STORED,
    name text,
    external boolean NOT NULL DEFAULT false,
    blocked boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (key)
);

COMMENT ON TABLE wi.users IS 'People and bots. Your tables may hold foreign keys to id.';

CREATE TYPE wi.namespace_kind AS ENUM ('group', 'project');

COMMENT ON TYPE wi.namespace_kind IS 'A group holds namespaces and items; a project only items.';

CREATE TABLE wi.namespaces (
    id bigserial PRIMARY KEY CHECK (id > 0),
    parent_id bigint REFERENCES wi.namespaces,
    root_id bigint NOT NULL,
    -- Raised by whoever adds a child or locks the subtree, so that a transaction whose snapshot
    -- is older than that fails with 40001 instead of missing it.
    revision bigint NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    kind wi.namespace_kind NOT NULL DEFAULT 'group',
    visibility wi.visibility NOT NULL DEFAULT 'private',
    items_members_only boolean NOT NULL DEFAULT false,
    -- The last segment of the path. root_id, path and the two traversal columns are derived.
    slug text COLLATE "C" NOT NULL,
    path text COLLATE "C" NOT NULL,
    traversal_ids bigint[] NOT NULL,
    -- traversal_ids as text ('1/20/300/'). A subtree is one range of it, and unlike an array it
    -- compares by memcmp.
    traversal_key text COLLATE "C" NOT NULL,
    name text NOT NULL,
    description text
);

-- Being unique makes a move a key update, which waits for writers that hold FOR KEY SHARE.
CREATE UNIQUE INDEX namespaces_subtree ON wi.namespaces (traversal_key) INCLUDE (id);
CREATE UNIQUE INDEX namespaces_slug ON wi.namespaces (parent_id, lower(slug)) NULLS NOT DISTINCT;
-- A full path can be longer than a B-tree entry.
CREATE INDEX namespaces_path ON wi.namespaces USING hash (lower(path));

COMMENT ON TABLE wi.namespaces IS
    'Groups and projects, as a tree. Your tables may hold foreign keys to id.';

-- Apart from namespaces, so that creating an item leaves no dead version of a row that every
-- call reads.
CREATE TABLE wi.namespace_counters (
    namespace_id bigint PRIMARY KEY REFERENCES wi.namespaces ON DELETE CASCADE,
    last_iid bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

COMMENT ON TABLE wi.namespace_counters IS 'The highest item number that each namespace has used.';

CREATE TABLE wi.stale_namespaces (
    namespace_id bigint NOT NULL REFERENCES wi.namespaces ON DELETE CASCADE,
    -- A root that some of its items may still be stored under; root_id after a move within it.
    stored_root_id bigint NOT NULL,
    root_id bigint NOT NULL,
    moved_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (namespace_id, stored_root_id)
);

CREATE INDEX stale_namespaces_root ON wi.stale_namespaces (root_id, stored_root_id);
CREATE INDEX stale_namespaces_stored_root ON wi.stale_namespaces (stored_root_id, root_id);

COMMENT ON TABLE wi.stale_namespaces IS
    'Moved namespaces whose items may still carry an earlier path.';

CREATE TABLE wi.members (
    user_id bigint NOT NULL REFERENCES wi.users ON DELETE CASCADE,
    namespace_id bigint NOT NULL REFERENCES wi.namespaces ON DELETE CASCADE,
    expires_at timestamptz NOT NULL DEFAULT 'infinity',
    role wi.role NOT NULL,
    PRIMARY KEY (user_id, namespace_id)
);

CREATE INDEX members_namespace ON wi.members (namespace_id, user_id);

COMMENT ON TABLE wi.members IS 'Roles, each of which holds for the namespace''s whole subtree.';
