-- An import and its records exist only inside the transaction that runs it.
CREATE TABLE wi.imports (
    id bigserial PRIMARY KEY,
    namespace_id bigint,
    root_id bigint,
    done bigint NOT NULL DEFAULT 0,
    total bigint,
    -- NULL once every step has run.
    step text DEFAULT 'planning',
    last_turn text COLLATE "C" NOT NULL DEFAULT '',
    path text NOT NULL,
    source text COLLATE "C" NOT NULL,
    options jsonb NOT NULL
);

COMMENT ON TABLE wi.imports IS 'Imports in progress. No other transaction ever sees a row.';

-- Unlogged, since nothing here outlives its transaction. Beside the caller's records it holds the
-- import's own findings, whose kinds start with "_".
CREATE UNLOGGED TABLE wi.import_records (
    import_id bigint NOT NULL,
    place bigserial,
    number bigint,
    kind text COLLATE "C" NOT NULL,
    project text COLLATE "C" NOT NULL DEFAULT '',
    key text COLLATE "C" NOT NULL,
    -- The order in which items are loaded, and so their rank.
    turn text COLLATE "C",
    at text,
    digest bytea,
    record jsonb,
    PRIMARY KEY (import_id, kind, project, key, place)
) WITH (toast_tuple_target = 8160);

CREATE INDEX import_records_turn ON wi.import_records (turn) WHERE turn IS NOT NULL;

COMMENT ON TABLE wi.import_records IS 'The records of imports in progress.';

CREATE TABLE wi.import_projects (
    id bigserial PRIMARY KEY,
    namespace_id bigint NOT NULL REFERENCES wi.namespaces ON DELETE CASCADE,
    -- The namespace that was imported into: this one, or one above it.
    target_id bigint REFERENCES wi.namespaces ON DELETE SET NULL,
    -- Who could read its items in the source, when a file last said.
    visibility wi.visibility,
    source text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    UNIQUE (namespace_id, source, name)
);

CREATE INDEX import_projects_name ON wi.import_projects (name);
CREATE INDEX import_projects_target ON wi.import_projects (target_id);

COMMENT ON TABLE wi.import_projects IS 'The namespace that each project of another tracker became.';

CREATE TABLE wi.import_origins (
    project_id bigint NOT NULL REFERENCES wi.import_projects ON DELETE CASCADE,
    -- NULL once the item is deleted, which a rerun must not undo.
    work_item_id bigint REFERENCES wi.work_items ON DELETE SET NULL,
    -- The import that created it.
    import_id bigint NOT NULL,
    key text COLLATE "C" NOT NULL,
    -- The other tracker's internal id, by which some files name a parent.
    source_id text COLLATE "C",
    digest bytea NOT NULL,
    -- What was last imported. A local value that differs from it is an edit to keep.
    fields jsonb NOT NULL,
    details jsonb,
    parent_id bigint,
    -- By wi._link_name: true while the record lists it, false while only its other end keeps it.
    links jsonb,
    PRIMARY KEY (project_id, key)
);

CREATE INDEX import_origins_item ON wi.import_origins (work_item_id);
CREATE INDEX import_origins_source_id ON wi.import_origins (source_id) WHERE source_id IS NOT NULL;

COMMENT ON TABLE wi.import_origins IS 'The item that each imported record became.';

CREATE TABLE wi.import_definitions (
    project_id bigint NOT NULL REFERENCES wi.import_projects ON DELETE CASCADE,
    kind text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    fields jsonb NOT NULL,
    PRIMARY KEY (project_id, kind, key)
);

COMMENT ON TABLE wi.import_definitions IS
    'Labels, milestones, memberships and the like, as they were last imported.';

CREATE TABLE wi.import_users (
    -- A hash of the tracker and the user's key there, so that an erased user leaves no name.
    identity bytea NOT NULL,
    namespace_id bigint NOT NULL REFERENCES wi.namespaces ON DELETE CASCADE,
    -- NULL once the user is deleted, which a rerun must not undo.
    user_id bigint REFERENCES wi.users ON DELETE SET NULL,
    -- Whether an import made the account.
    placeholder boolean NOT NULL,
    PRIMARY KEY (identity, namespace_id)
);

CREATE INDEX import_users_namespace ON wi.import_users (namespace_id);
CREATE INDEX import_users_user ON wi.import_users (user_id);

COMMENT ON TABLE wi.import_users IS 'The account that each user of another tracker became.';

CREATE TABLE wi.work_item_aliases (
    work_item_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    alias text NOT NULL,
    key text COLLATE "C" NOT NULL GENERATED ALWAYS AS (lower(alias COLLATE wi.unicode)) STORED,
    PRIMARY KEY (work_item_id, key)
);

CREATE INDEX work_item_aliases_key ON wi.work_item_aliases (key);

COMMENT ON TABLE wi.work_item_aliases IS 'The keys, such as AB-12, that an item has had elsewhere.';

CREATE TYPE wi.import_progress AS (step text, done bigint, total bigint);

COMMENT ON TYPE wi.import_progress IS 'The step that an import is at, or NULL after the last.';
