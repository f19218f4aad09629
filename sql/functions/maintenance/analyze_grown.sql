-- A session keeps its plans until a table is analyzed. Those made for a table that was analyzed
-- while tiny read whole indexes, even to check a foreign key, and no planner setting prevents it.
-- Autovacuum comes a minute later at best, and never inside a transaction, so a small table is
-- analyzed here whenever it has doubled. A table that was never analyzed is not taken for tiny.
CREATE FUNCTION wi._analyze_grown() RETURNS void
LANGUAGE plpgsql SET client_min_messages = error AS $$
DECLARE
    v_schema oid := (SELECT c.relnamespace FROM pg_class c WHERE c.oid = 'wi.users'::regclass);
    v_table record;
BEGIN
    FOR v_table IN
        SELECT c.oid::regclass AS name, c.relpages
        FROM pg_depend d JOIN pg_class c ON c.oid = d.objid
        WHERE d.refclassid = 'pg_namespace'::regclass AND d.refobjid = v_schema
            AND d.classid = 'pg_class'::regclass AND c.relkind = 'r'
            AND c.reltuples BETWEEN 0 AND 10000 AND pg_has_role(c.relowner, 'USAGE')
    LOOP
        IF pg_relation_size(v_table.name) / current_setting('block_size')::integer
            > 2 * v_table.relpages + 2
        THEN
            EXECUTE format('ANALYZE (SKIP_LOCKED) %s', v_table.name);
        END IF;
    END LOOP;
END
$$;

-- The interval is a prime, since a steady pattern of writes can leave every second id unused.
CREATE FUNCTION wi._is_time_to_analyze(new_id bigint) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT new_id % 251 = 0 $$;
