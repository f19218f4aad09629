CREATE TABLE wi.schema_versions (
    id integer PRIMARY KEY,
    version text NOT NULL,
    digest text NOT NULL,
    -- The server's major version and this table's oid: one of them changes in a restore.
    server text NOT NULL,
    installed_at timestamptz NOT NULL
);

COMMENT ON TABLE wi.schema_versions IS
'One row for each install or upgrade that changed something; the highest id is current.';

CREATE TABLE wi.schema_migrations (
    name text PRIMARY KEY,
    checksum text NOT NULL,
    applied_at timestamptz NOT NULL,
    finished boolean NOT NULL
);

COMMENT ON TABLE wi.schema_migrations IS
'The migrations applied. One is unfinished while its index builds or backfills remain.';

CREATE TABLE wi.schema_objects (
    object text PRIMARY KEY,
    checksum text,
    fingerprint text NOT NULL
);

COMMENT ON TABLE wi.schema_objects IS
'The manifest: each object that pywi made, a hash of its source (none if a migration or a seed made
it), and a hash of what the catalogue then said about it.';
