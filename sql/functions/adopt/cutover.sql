CREATE FUNCTION wi._adopt_execute(statements text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE array_to_string(statements, '; ');
END
$$;

-- The triggers run as the install's owner, who could not use what another role had made for them.
CREATE FUNCTION wi._adopt_require_owner() RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_owner name := (
        SELECT pg_get_userbyid(c.relowner) FROM pg_class c WHERE c.oid = 'wi.adoption'::regclass);
BEGIN
    IF current_user <> v_owner THEN
        PERFORM wi._fail('forbidden',
            format('an adoption must be run by the install''s owner, %s', wi._quote(v_owner)),
            'Connect as that role, or SET ROLE to it.');
    END IF;
END
$$;

-- The table moves into the mapping's schema, and the view takes its name.
CREATE FUNCTION wi._adopt_swap(source wi.adoption_sources) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_table text := wi._adopt_legacy_name(source.name);
    v_highest bigint;
BEGIN
    EXECUTE format('SELECT max(t.%I) FROM %s t', source.key, v_table) INTO v_highest;
    v_highest := greatest(1, v_highest, pg_sequence_last_value(source.id_sequence::regclass));
    IF source.keeps_ids THEN
        PERFORM setval('wi.work_items_id_seq'::regclass,
            greatest(v_highest, (SELECT max(i.id) FROM wi.work_items i)));
    ELSE
        PERFORM setval(wi._adopt_name('ids_' || source.name)::regclass, v_highest);
        EXECUTE format($sql$
            DELETE FROM %1$s k WHERE NOT EXISTS (
                SELECT FROM wi.adopted_rows r WHERE r.source = %2$L AND r.id = k.id);
            INSERT INTO %1$s (id) SELECT r.id FROM wi.adopted_rows r
            WHERE r.source = %2$L AND NOT EXISTS (SELECT FROM %1$s k WHERE k.id = r.id);
            CREATE TRIGGER %3$I AFTER INSERT ON wi.adopted_rows FOR EACH ROW
                WHEN (NEW.source = %2$L) EXECUTE FUNCTION %5$s();
            CREATE TRIGGER %4$I AFTER DELETE ON wi.adopted_rows FOR EACH ROW
                WHEN (OLD.source = %2$L) EXECUTE FUNCTION %5$s()$sql$,
            wi._adopt_name('keys_' || source.name), source.name, 'adoption_add_' || source.name,
            'adoption_drop_' || source.name, wi._adopt_name('keep_keys_' || source.name));
    END IF;
    EXECUTE format($sql$
        DROP VIEW %1$s;
        DROP FUNCTION %2$s CASCADE;
        CREATE TRIGGER retired BEFORE INSERT OR UPDATE OR DELETE ON %3$s
            EXECUTE FUNCTION wi._adoption_retired();
        ALTER TABLE %3$s SET SCHEMA %4$I;
        ALTER TABLE %5$s RENAME TO %6$I;
        ALTER VIEW %7$s RENAME TO %8$I;
        ALTER VIEW %5$s SET SCHEMA %9$I$sql$,
        wi._adopt_name('map_items_' || source.name), wi._adopt_name('note_' || source.name),
            v_table,
        wi._adoption_schema(), wi._adopt_name(source.name), 'retired_' || source.name,
        wi._adopt_name('new_' || source.name), source.name,
            (SELECT a.legacy_schema FROM wi.adoption a));
END
$$;

-- Statements that point other tables' foreign keys at pywi, and drop the retired tables' own. They
-- hold for new rows at once; old rows are checked afterwards. A partitioned table's cannot be added
-- unchecked, so there each partition gets the key.
CREATE FUNCTION wi._adopt_key_statements() RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY(
        SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', k.owner, k.name)
        FROM wi._adopt_foreign_keys() k
    ) || ARRAY(
        SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s REFERENCES %s (id) %s NOT VALID',
            leaf.name, k.name, substring(k.definition FROM '^(.*?) REFERENCES '),
            CASE WHEN s.keeps_ids THEN 'wi.work_items'::regclass::text
                ELSE wi._adopt_name('keys_' || s.name) END,
            replace(substring(k.definition FROM ' REFERENCES [^(]*\([^)]*\)(.*)'), ' NOT VALID',
                ''))
        FROM wi._adopt_foreign_keys() k
        JOIN wi.adoption_sources s ON s.name = k.source
        CROSS JOIN LATERAL (
            SELECT k.owner WHERE (SELECT c.relkind = 'r' FROM pg_class c WHERE c.oid = k.owner)
            UNION SELECT p.relid FROM pg_partition_tree(k.owner) p WHERE p.isleaf
        ) leaf (name)
        WHERE NOT k.outgoing)
$$;

CREATE FUNCTION wi._adopt_require_no_obstacle() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_found text := array_to_string(ARRAY(
        SELECT wi._adopt_obstacles()
        UNION ALL
        SELECT format('the trigger on %s is missing or disabled', t)
        FROM unnest(wi._adopt_legacy_tables()) t
        WHERE NOT EXISTS (
            SELECT FROM pg_catalog.pg_trigger g
            WHERE g.tgrelid = t AND g.tgname = wi._adopt_trigger_name('rows') AND g.tgenabled = 'A')
        UNION ALL
        (SELECT format('%s %s was left out: %s', p.source, p.id, p.detail)
        FROM wi.adoption_problems p WHERE p.kind = 'items' AND p.rule = 'refused' LIMIT 10)), '; ');
BEGIN
    IF v_found <> '' THEN
        PERFORM wi._fail('in_use', 'cannot cut over: ' || v_found);
    END IF;
END
$$;

-- Raises lock_not_available if it should be tried again. All that can be is done before the locks.
CREATE FUNCTION wi._adopt_cutover() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET jit = off
SET lock_timeout = '50ms' AS $$
DECLARE
    v_key_statements text[];
    v_view_statements text[];
    v_tables regclass[];
BEGIN
    IF wi._adopt_begin_step('cut over', '{verified, cut_over, finished}') <> 'verified' THEN
        RETURN;
    END IF;
    PERFORM wi._adopt_require_no_obstacle();
    PERFORM wi._adopt_build_replica_guard();
    PERFORM wi._adopt_build_view(s) FROM wi.adoption_sources s;
    PERFORM wi._adopt_close_schema();
    PERFORM wi._adopt_open_lookups();
    v_tables := wi._adopt_cutover_tables(wi._adopt_outline());
    v_key_statements := wi._adopt_key_statements();
    -- A view holds on to the table, not to its name, so users' views are defined again.
    v_view_statements := ARRAY(
        SELECT format('CREATE OR REPLACE VIEW %s %s AS %s', v.name,
            'WITH (' || array_to_string(v.options, ', ') || ')', pg_get_viewdef(v.name))
        FROM wi._adopt_dependent_views() v);

    PERFORM wi._adopt_lock_tables(v_tables, 'ACCESS EXCLUSIVE');
    IF (SELECT count(*) > 200 FROM (SELECT FROM wi.adoption_queue q LIMIT 201) q) THEN
        RAISE lock_not_available USING MESSAGE = 'the queue of legacy changes is too long';
    END IF;
    WHILE wi._adopt_drain_left() LOOP
    END LOOP;
    IF EXISTS (SELECT FROM wi.adoption_queue q) THEN
        RAISE lock_not_available USING MESSAGE = 'another session is following legacy changes';
    END IF;
    PERFORM wi._adopt_require_no_obstacle();
    PERFORM wi._adopt_list_dates();
    IF to_regclass(wi._adopt_name('map_counters')) IS NOT NULL THEN
        EXECUTE format($sql$
            UPDATE wi.namespace_counters c SET last_iid = m.last_iid FROM %s m
            WHERE c.namespace_id = m.namespace_id AND c.last_iid < m.last_iid$sql$,
            wi._adopt_name('map_counters'));
    END IF;

    PERFORM wi._adopt_execute(v_key_statements);
    PERFORM wi._adopt_swap(s) FROM wi.adoption_sources s;
    PERFORM wi._adopt_execute(v_view_statements);
    PERFORM wi._adopt_set_phase('cut_over');
    PERFORM wi._adopt_compile_readers();
END
$$;

-- Checks the old rows of the foreign keys that the cutover moved. It blocks no write.
CREATE FUNCTION wi._adopt_validate_keys() RETURNS SETOF text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    v_key record;
BEGIN
    FOR v_key IN
        SELECT k.conrelid::regclass AS owner, k.conname
        FROM pg_constraint k JOIN pg_class t ON t.oid = k.confrelid
        WHERE k.contype = 'f' AND NOT k.convalidated AND (t.oid = 'wi.work_items'::regclass
            OR t.relnamespace = to_regnamespace(quote_ident(wi._adoption_schema())))
    LOOP
        BEGIN
            EXECUTE format('ALTER TABLE %s VALIDATE CONSTRAINT %I', v_key.owner, v_key.conname);
        EXCEPTION WHEN foreign_key_violation THEN
            RETURN NEXT format('%s of %s has old rows that point at nothing, and stays NOT VALID',
                v_key.conname, v_key.owner);
        END;
    END LOOP;
END
$$;

-- A snapshot from before the cutover shows the earlier phase, yet runs the later mapping, which has
-- no items: a copy would delete them. Names are looked up outside the snapshot, and so can tell.
CREATE FUNCTION wi._adopt_require_present_phase() RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF current_setting('transaction_isolation') LIKE 'read %' THEN
        RETURN;
    ELSIF NOT wi._adopt_is_cut_over() AND EXISTS (
        SELECT FROM wi.adoption_sources s
        WHERE to_regclass(wi._adopt_name('map_items_' || s.name)) IS NULL)
    THEN
        RAISE serialization_failure USING HINT = 'Retry the transaction.',
            MESSAGE = 'could not serialize access due to the cutover to pywi';
    END IF;
END
$$;
