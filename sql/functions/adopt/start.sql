CREATE FUNCTION wi._adopt_phase() RETURNS text
LANGUAGE sql STABLE AS $$ SELECT a.phase FROM wi.adoption a $$;

CREATE FUNCTION wi._adopt_set_phase(phase text) RETURNS void
LANGUAGE sql AS $$ UPDATE wi.adoption a SET phase = _adopt_set_phase.phase, changed_at = now() $$;

-- Makes the caller the only one who runs a step, and returns the phase, which must be one of these.
CREATE FUNCTION wi._adopt_begin_step(step text, phases text[]) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._require_read_committed('adopt');
    PERFORM pg_advisory_xact_lock(hashtext(wi._adoption_schema()), -2);
    RETURN wi._adopt_require_phase(step, phases);
END
$$;

CREATE FUNCTION wi._adopt_require_phase(step text, phases text[]) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_phase text := coalesce(wi._adopt_phase(), 'not_started');
BEGIN
    IF v_phase <> ALL (phases) THEN
        PERFORM wi._fail('in_use',
            format('cannot %s: the adoption is %s', step, replace(v_phase, '_', ' ')),
            format('The next step is "%s".', wi._adopt_next_step(v_phase)));
    END IF;
    RETURN v_phase;
END
$$;

CREATE FUNCTION wi._adopt_next_step(phase text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT 'pywi adopt ' || CASE phase
        WHEN 'backfilling' THEN 'backfill' WHEN 'backfilled' THEN 'verify'
        WHEN 'verified' THEN 'cutover' WHEN 'cut_over' THEN 'finish' WHEN 'finished' THEN 'status'
        WHEN 'aborting' THEN 'abort' ELSE 'start' END
$$;

-- Locks the tables within 250 ms in all, or raises lock_not_available. Whoever waits for a table
-- holds up all who come later, and one who waits for long while holding another can deadlock them.
CREATE FUNCTION wi._adopt_lock_tables(tables regclass[], mode text) RETURNS void
LANGUAGE plpgsql SET lock_timeout = '250ms' AS $$
DECLARE
    v_deadline timestamptz := clock_timestamp() + interval '250 ms';
    v_table regclass;
BEGIN
    FOREACH v_table IN ARRAY tables LOOP
        PERFORM set_config('lock_timeout', greatest(1,
            extract(epoch FROM v_deadline - clock_timestamp()) * 1000)::integer::text, true);
        EXECUTE format('LOCK TABLE %s IN %s MODE', v_table, mode);
    END LOOP;
END
$$;

-- The tables of items come first: a writer that holds one of them soon needs those it refers to.
CREATE FUNCTION wi._adopt_legacy_tables() RETURNS regclass[]
LANGUAGE sql AS $$
    SELECT ARRAY(
        SELECT wi._adopt_legacy_name(t.name)::regclass
        FROM wi._adopt_tables() t JOIN wi._adoption_kinds k ON k.kind = t.kind
        GROUP BY t.name ORDER BY bool_or(t.kind = 'items') DESC, max(k.position) DESC, t.name)
$$;

CREATE FUNCTION wi._adopt_trigger_name(suffix text) RETURNS text
LANGUAGE sql STABLE AS $$ SELECT 'pywi_' || left(md5(wi._adoption_schema()), 8) || '_' || suffix $$;

CREATE FUNCTION wi._adopt_require_cutover() RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF wi._adopt_phase() NOT IN ('cut_over', 'finished') THEN
        PERFORM wi._fail('in_use', 'the legacy tables are the only writer until the cutover',
            'Write to them, or run "pywi adopt cutover".');
    END IF;
END
$$;

-- What refuses pywi's own writers until the cutover. maintain() writes none of these columns.
CREATE VIEW wi._adoption_guards (relation, columns) AS
VALUES
    ('work_items', ' OF title, lock_version, state, confidential, parent_id, rank, labels'),
    ('work_item_descriptions', ' OF description'),
    ('namespaces', ' OF parent_id, slug, name, visibility, items_members_only'),
    ('users', ''), ('members', ''), ('labels', ''), ('timeboxes', ''), ('work_item_notes', ''),
    ('work_item_links', ''), ('work_item_transitions', ''), ('work_item_children', ' OF position');

CREATE FUNCTION wi._adopt_prepare_install() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_before jsonb := wi._catalog();
    v_index regclass := to_regclass($name$wi.work_item_descriptions_substrings$name$);
    v_guard record;
BEGIN
    FOR v_guard IN SELECT * FROM wi._adoption_guards LOOP
        EXECUTE format($sql$
            CREATE TRIGGER adoption_guard BEFORE INSERT OR DELETE OR UPDATE%s ON wi.%I
            FOR EACH STATEMENT EXECUTE FUNCTION wi._adoption_guarding()$sql$,
            v_guard.columns, v_guard.relation);
    END LOOP;
    EXECUTE $sql$
        CREATE TRIGGER adoption_listing AFTER INSERT ON wi.work_items
            REFERENCING NEW TABLE AS new_rows
        FOR EACH STATEMENT EXECUTE FUNCTION wi._adoption_listing()$sql$;
    EXECUTE $sql$
        CREATE TRIGGER adoption_counting BEFORE UPDATE ON wi.namespace_counters FOR EACH ROW
        WHEN (coalesce(current_setting('pywi.adopting', true), '') = '')
        EXECUTE FUNCTION wi._adoption_counting();
        CREATE TRIGGER adoption_vaults AFTER DELETE ON wi.namespaces
            REFERENCING OLD TABLE AS old_rows
        FOR EACH STATEMENT EXECUTE FUNCTION wi._adoption_dropping_vaults()$sql$;
    -- A move deletes the carried definitions that it makes redundant, and no item loses those.
    EXECUTE $sql$
        CREATE TRIGGER adoption_renaming AFTER UPDATE ON wi.labels FOR EACH ROW
        WHEN (NEW.title <> OLD.title) EXECUTE FUNCTION wi._adoption_copying();
        CREATE TRIGGER adoption_renaming AFTER UPDATE ON wi.timeboxes FOR EACH ROW
        WHEN ((NEW.title, NEW.start_date, NEW.due_date)
            IS DISTINCT FROM (OLD.title, OLD.start_date, OLD.due_date))
        EXECUTE FUNCTION wi._adoption_copying();
        CREATE TRIGGER adoption_deleting AFTER DELETE ON wi.labels FOR EACH ROW
        WHEN (NOT OLD.carried) EXECUTE FUNCTION wi._adoption_copying();
        CREATE TRIGGER adoption_deleting AFTER DELETE ON wi.timeboxes FOR EACH ROW
        WHEN (NOT OLD.carried) EXECUTE FUNCTION wi._adoption_copying()$sql$;
    -- The namespace, number and author as wi.adopted_items shows them.
    EXECUTE $sql$CREATE INDEX work_items_short_iid ON wi.work_items
        ((namespace_id & 4611686018427387903), (least(iid, 2147483647)::integer))$sql$;
    EXECUTE $sql$CREATE INDEX work_items_short_author ON wi.work_items
        ((CASE WHEN author_id <= 2147483647 THEN author_id::integer END))$sql$;
    -- Built afterwards, the trigram index costs a fraction of what it does row by row.
    IF v_index IS NOT NULL THEN
        UPDATE wi.adoption a
        SET postponed_index = substring(pg_get_indexdef(v_index) FROM ' USING .*');
        EXECUTE format('DROP INDEX %s', v_index);
    END IF;
    PERFORM wi._record_objects(v_before, '{}');
END
$$;

-- pywi's own rows get ids far above the legacy ones, yet within 32 bits while that leaves room.
CREATE FUNCTION wi._adopt_reserve_ids() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_own bigint := 1000000000;
    v_step record;
    v_highest bigint;
BEGIN
    FOR v_step IN
        SELECT s.* FROM wi._adopt_step_list() s
        WHERE s.kind IN ('users', 'namespaces', 'labels', 'timeboxes', 'notes')
    LOOP
        EXECUTE format('SELECT max(u.id) FROM (%s) u',
            wi._adopt_query(v_step.kind, 'id', 'IS NOT NULL', 'ORDER BY m.id DESC LIMIT 1'))
        INTO v_highest USING v_step.source;
        v_own := greatest(v_own, v_highest * 2);
    END LOOP;
    UPDATE wi.adoption a SET own_ids = v_own;
    FOR v_step IN
        SELECT * FROM (VALUES ('users', 1), ('namespaces', 1), ('labels', 1),
            ('work_item_notes', 1),
            ('timeboxes', 2), ('work_items', 1000000)) t (name, factor)
    LOOP
        -- Unlike setval, this is undone by a rollback. Items are numbered so only in a plan.
        EXECUTE format($sql$ALTER SEQUENCE wi.%I RESTART %s$sql$,
            v_step.name || '_id_seq', least((v_own + 1)::numeric * v_step.factor, 4e18));
    END LOOP;
END
$$;

-- The first transaction of `start`. Raises lock_not_available if it should be tried again.
CREATE FUNCTION wi._adopt_start(mapping text, legacy_schema text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    v_table text;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext(wi._adoption_schema()), -2);
    IF wi._adopt_phase() IS NOT NULL THEN
        RETURN;
    END IF;
    PERFORM wi._adopt_load(mapping, legacy_schema, 'starting');
    PERFORM wi._adopt_reserve_ids();
    PERFORM wi._adopt_prepare_install();
    PERFORM wi._adopt_compile_trigger(t.name)
    FROM (SELECT DISTINCT t.name FROM wi._adopt_tables() t) t;
    PERFORM wi._adopt_keep_last_value();
    PERFORM wi._adopt_close_schema();

    PERFORM wi._adopt_lock_tables(wi._adopt_legacy_tables(), 'SHARE ROW EXCLUSIVE');
    FOR v_table IN SELECT DISTINCT t.name FROM wi._adopt_tables() t LOOP
        -- ALWAYS, so that rows which arrive by logical replication are noted too.
        EXECUTE format('CREATE TRIGGER %1$I AFTER INSERT OR UPDATE OR DELETE ON %3$s '
            'FOR EACH ROW EXECUTE FUNCTION %4$s(); '
            'CREATE TRIGGER %2$I BEFORE TRUNCATE ON %3$s EXECUTE FUNCTION %4$s(); '
            'CREATE TRIGGER %5$I AFTER TRUNCATE ON %3$s EXECUTE FUNCTION %4$s(); '
            'ALTER TABLE %3$s ENABLE ALWAYS TRIGGER %1$I, ENABLE ALWAYS TRIGGER %2$I',
            wi._adopt_trigger_name('rows'), wi._adopt_trigger_name('truncate'),
            wi._adopt_legacy_name(v_table), wi._adopt_name('note_' || v_table),
            wi._adopt_trigger_name('truncated'));
    END LOOP;
END
$$;

-- Default privileges must not open the mapping's schema, whose views show everything.
CREATE FUNCTION wi._adopt_close_schema() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_grantee text;
BEGIN
    PERFORM wi._adopt_require_owner();
    EXECUTE format('REVOKE ALL ON ALL FUNCTIONS IN SCHEMA %I FROM PUBLIC', wi._adoption_schema());
    FOR v_grantee IN
        SELECT DISTINCT wi._adopt_role_name(a.grantee)
        FROM pg_catalog.pg_namespace n, aclexplode(n.nspacl) a
        WHERE n.nspname = wi._adoption_schema() AND a.grantee <> n.nspowner
    LOOP
        EXECUTE format('REVOKE ALL ON SCHEMA %I FROM %s', wi._adoption_schema(), v_grantee);
    END LOOP;
END
$$;

CREATE FUNCTION wi._adopt_role_name(role oid) RETURNS text
LANGUAGE sql STABLE AS $$ SELECT CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END $$;
