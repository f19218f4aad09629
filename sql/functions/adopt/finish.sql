-- Drops the triggers on pywi's own tables that only an adoption has.
CREATE FUNCTION wi._adopt_drop_triggers(pattern text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_statements text[];
    v_tables regclass[];
BEGIN
    SELECT array_agg(format('DROP TRIGGER %I ON %s', t.tgname, c.oid::regclass)),
        array_agg(c.oid::regclass)
    INTO v_statements, v_tables
    FROM pg_catalog.pg_trigger t JOIN pg_catalog.pg_class c ON c.oid = t.tgrelid
    WHERE c.relnamespace = 'wi'::regnamespace AND t.tgname LIKE pattern AND t.tgparentid = 0;
    IF v_tables IS NOT NULL THEN
        PERFORM wi._adopt_lock_tables('wi.schema_versions'::regclass || v_tables,
            'ACCESS EXCLUSIVE');
        PERFORM wi._adopt_execute(v_statements);
    END IF;
END
$$;

-- The first part of `finish`. The rows that had to be altered are kept as they were. The tables go
-- without CASCADE, so whatever still needs one stops this.
CREATE FUNCTION wi._adopt_drop_retired() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms' AS $$
DECLARE
    v_source wi.adoption_sources;
BEGIN
    PERFORM wi._adopt_begin_step('finish', '{cut_over, finished}');
    FOR v_source IN
        SELECT s.* FROM wi.adoption_sources s
        WHERE to_regclass(wi._adopt_name('retired_' || s.name)) IS NOT NULL
    LOOP
        EXECUTE format($sql$
            CREATE TABLE %1$s AS SELECT t.* FROM %2$s t
            WHERE t.%3$I IN (SELECT p.id FROM wi.adoption_problems p WHERE p.source = %4$L);
            DROP TABLE %2$s$sql$,
            wi._adopt_name('dirty_' || v_source.name), wi._adopt_name('retired_' || v_source.name),
            v_source.key, v_source.name);
    END LOOP;
END
$$;

-- The manifest is brought up to date by name: reading the catalogue is too slow under these locks.
CREATE FUNCTION wi._adopt_finish() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF wi._adopt_begin_step('finish', '{cut_over, finished}') = 'finished' THEN
        RETURN;
    END IF;
    PERFORM wi._record_objects((
        SELECT jsonb_object_agg(c.key, c.value) FROM jsonb_each(wi._catalog()) c
        WHERE c.key NOT LIKE 'trigger adoption\_% on adopted\_rows'), '{}');
    DELETE FROM wi.schema_objects o WHERE o.object LIKE 'trigger adoption\_guard on %';
    DELETE FROM wi.adoption_steps;
    PERFORM wi._adopt_set_phase('finished');
    PERFORM wi._adopt_drop_triggers('adoption\_guard');
END
$$;

-- The first transaction of `abort`: the legacy database is as it was once it commits.
CREATE FUNCTION wi._adopt_detach() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms'
SET client_min_messages = warning AS $$
BEGIN
    IF wi._adopt_begin_step('abort',
        '{not_started, starting, backfilling, backfilled, verified, aborting}')
        IN ('not_started', 'aborting')
    THEN
        RETURN;
    END IF;
    PERFORM wi._adopt_lock_tables(ARRAY(
        SELECT t.tgrelid::regclass FROM pg_trigger t
        WHERE t.tgname = wi._adopt_trigger_name('rows') AND t.tgparentid = 0), 'ACCESS EXCLUSIVE');
    -- The triggers go with their functions.
    EXECUTE format('DROP SCHEMA %I CASCADE', wi._adoption_schema());
    DELETE FROM wi.adoption_queue;
    PERFORM wi._adopt_set_phase('aborting');
END
$$;

-- The second: empties the install, all of whose data was the adoption's.
CREATE FUNCTION wi._adopt_clear() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
DECLARE
    v_before jsonb;
BEGIN
    IF wi._adopt_begin_step('abort', '{not_started, aborting}') = 'not_started' THEN
        RETURN;
    END IF;
    v_before := wi._catalog();
    PERFORM wi._adopt_drop_triggers('adoption\_%');
    EXECUTE $sql$DROP INDEX wi.work_items_short_iid, wi.work_items_short_author$sql$;
    PERFORM wi._adopt_execute(ARRAY(
        SELECT format('DROP INDEX %s', c.oid::regclass) FROM pg_class c
        WHERE c.relnamespace = 'wi'::regnamespace AND NOT c.relispartition
            AND c.relname ~ '^work_item_descriptions_\d+_substrings$'));
    -- Named one by one, so that a user's table with a foreign key stops this and loses nothing.
    EXECUTE format('TRUNCATE %s RESTART IDENTITY', (
        WITH RECURSIVE emptied (oid) AS (
            SELECT c.oid FROM pg_class c
            WHERE c.relnamespace = 'wi'::regnamespace AND c.relkind = 'r' AND c.relname ~
                '^(adoption.*|.*_locks|work_items|'
                'work_item_(events|counts|children|rollups|tallies))$'
            UNION
            SELECT k.conrelid FROM emptied JOIN pg_constraint k ON k.confrelid = emptied.oid
            WHERE k.connamespace = 'wi'::regnamespace
        )
        SELECT string_agg(e.oid::regclass::text, ', ') FROM emptied e));
    DELETE FROM wi.namespaces;
    DELETE FROM wi.users;
    DELETE FROM wi.work_item_events;
    DELETE FROM wi.history_horizons;
    PERFORM wi._adopt_execute(ARRAY(
        SELECT format($sql$ALTER SEQUENCE wi.%I RESTART$sql$, t || '_id_seq')
        FROM unnest('{users, namespaces, labels, timeboxes}'::text[]) t));
    PERFORM wi._index_substrings();
    PERFORM wi._record_objects(v_before, '{}');
END
$$;
