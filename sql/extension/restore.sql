-- Only an install made by CREATE EXTENSION has what is in this folder.

CREATE TABLE wi.extension_seeded (name text PRIMARY KEY);

COMMENT ON TABLE wi.extension_seeded IS
    'The tables that CREATE EXTENSION put rows in, until a restore replaces those rows.';

-- A restore runs CREATE EXTENSION, which seeds, and then loads the dumped rows, which include the
-- seeded ones as their owner left them. So the first load into an unused install removes the seeds.
-- The empty search path keeps the other triggers off, as it does for the load itself.
CREATE FUNCTION wi._restoring() RETURNS trigger
LANGUAGE plpgsql SET search_path = '' AS $$
DECLARE
    v_deletes text;
BEGIN
    WITH seeded AS (DELETE FROM wi.extension_seeded s RETURNING s.name)
    SELECT string_agg(format($q$%1$I AS (DELETE FROM wi.%1$I )$q$, name), ', ') INTO v_deletes
    FROM seeded;
    IF v_deletes IS NOT NULL AND NOT EXISTS (SELECT FROM wi.namespaces)
        AND NOT EXISTS (SELECT FROM wi.users)
    THEN
        -- One statement, so that foreign keys among them are checked when all are empty.
        EXECUTE format('WITH %s SELECT', v_deletes);
    END IF;
    -- A parallel restore loads an extension's tables in any order, whatever their foreign keys.
    IF has_parameter_privilege('session_replication_role', 'SET') THEN
        SET LOCAL session_replication_role = replica;
    END IF;
    RETURN NULL;
END
$$;

-- Without this, pg_dump would leave out the rows of an extension's tables.
CREATE FUNCTION wi._register_tables(is_restoring text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_is_new boolean := wi._recall('ours') IS NULL;
    v_table record;
BEGIN
    FOR v_table IN
        SELECT c.oid, c.relname, c.relkind
        FROM pg_class c
        JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e'
        WHERE c.relnamespace = 'wi'::regnamespace AND c.relkind IN ('r', 'S') AND c.relname NOT IN (
            'extension_seeded', 'schema_versions', 'schema_migrations', 'schema_objects')
    LOOP
        PERFORM pg_extension_config_dump(v_table.oid, '');
        CONTINUE WHEN v_table.relkind = 'S';
        EXECUTE format(
            $q$CREATE OR REPLACE TRIGGER _restoring BEFORE INSERT ON %s
            FOR EACH STATEMENT WHEN (%s) EXECUTE FUNCTION wi._restoring()$q$,
            v_table.oid::regclass, is_restoring);
        IF v_is_new THEN
            EXECUTE format($q$INSERT INTO wi.extension_seeded SELECT %L FROM %s LIMIT 1$q$,
                           v_table.relname, v_table.oid::regclass);
        END IF;
    END LOOP;
END
$$;
