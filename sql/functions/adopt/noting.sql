-- The code behind a legacy table's triggers, which only notes the keys that a write concerns.

-- Whether a row of map_tables finds its items in other rows than the changed one.
CREATE FUNCTION wi._adopt_looks_up(kind text, id text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT kind = 'items' AND id !~ '^(\w+|"[^"]+")$' $$;

-- A query for the keys that a table's `changed` rows concern: those to be looked up, or the others.
CREATE FUNCTION wi._adopt_keys_query(table_name text, changed text, looked_up boolean) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format($sql$
        SELECT DISTINCT pywi_key.*
        FROM (%s) %I, LATERAL (%s) pywi_key (kind, source, id, other_id)
        WHERE pywi_key.source IS NOT NULL AND pywi_key.id IS NOT NULL$sql$, changed, table_name,
        string_agg(format('SELECT %L, (%s)::text, (%s)::bigint, (%s)::bigint', t.kind,
            coalesce(t.source, ''''''), t.id, coalesce(t.other_id, 'NULL')), ' UNION ALL '))
    FROM wi._adopt_tables() t
    WHERE t.name = table_name AND wi._adopt_looks_up(t.kind, t.id) = looked_up
    HAVING count(*) > 0
$$;

-- The columns of a table that its lookups name.
CREATE FUNCTION wi._adopt_lookup_columns(table_name text) RETURNS text[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(
        SELECT DISTINCT c.name
        FROM wi._adopt_columns(wi._adopt_legacy_name(table_name)::regclass) c, wi._adopt_tables() t
        WHERE t.name = table_name AND wi._adopt_looks_up(t.kind, t.id)
            AND concat(t.source, ' ', t.id)
                ~* format('(?<!\w)%s(?!\w)', regexp_replace(c.name, '\W', '.+', 'g')))
$$;

-- The columns of a table that some of the mapping's views read, also by way of other views. All of
-- them if that cannot be told, as when a function is called.
CREATE FUNCTION wi._adopt_watched_columns(relation regclass, views text) RETURNS text[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH RECURSIVE used (class, oid, place) AS (
        SELECT 'pg_class'::regclass::oid, v.oid, 0 FROM pg_class v
        WHERE v.relnamespace = to_regnamespace(quote_ident(wi._adoption_schema()))
            AND v.relname ~ views
        UNION
        SELECT d.refclassid, d.refobjid, d.refobjsubid FROM used
        JOIN pg_rewrite r ON r.ev_class = used.oid AND used.class = 'pg_class'::regclass
        JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
    ), named AS (
        SELECT u.place FROM used u WHERE u.class = 'pg_class'::regclass AND u.oid = relation
    )
    SELECT ARRAY(
        SELECT c.name FROM wi._adopt_columns(relation) c
        WHERE c.place IN (SELECT * FROM named) OR coalesce((SELECT min(place) FROM named), 0) = 0
            OR EXISTS (SELECT FROM used u WHERE u.class = 'pg_proc'::regclass))
$$;

-- A trigger's statement that queues the rows of a query, unless an update left `watched` as it was.
-- A replica's commit fires no trigger of pywi, so its entries are nobody's from the start.
CREATE FUNCTION wi._adopt_noting_statement(query text, watched text[]) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format($sql$
        IF TG_OP <> 'UPDATE' OR %s THEN
            INSERT INTO wi.adoption_queue (xid, kind, source, id, other_id, changed_row)
            SELECT CASE WHEN current_setting('session_replication_role') <> 'replica'
                THEN pg_current_xact_id()::text::bigint END, e.*
            FROM (%s) e;
        END IF;$sql$,
        coalesce((
            SELECT format('ROW(%s)::text <> ROW(%s)::text',
                string_agg(format('OLD.%I', c), ', '), string_agg(format('NEW.%I', c), ', '))
            FROM (SELECT DISTINCT unnest(watched)) w (c) HAVING count(*) > 0), 'true'),
        query)
    WHERE query IS NOT NULL
$$;

-- The statements that note a table's `changed` rows.
CREATE FUNCTION wi._adopt_noting_statements(table_name text, changed text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_table regclass := wi._adopt_legacy_name(table_name)::regclass;
    v_named text[] := wi._adopt_lookup_columns(table_name);
BEGIN
    RETURN concat(
        wi._adopt_noting_statement(
            'SELECT k.*, NULL::jsonb FROM (' || wi._adopt_keys_query(table_name, changed, false)
                || ') k',
            -- Every column of an item is copied. Of other rows, many updates concern none that is.
            CASE WHEN table_name NOT IN (SELECT s.name FROM wi.adoption_sources s)
                THEN wi._adopt_watched_columns(v_table, '^map_(?!counters$)') END),
        wi._adopt_noting_statement(
            CASE WHEN wi._adopt_keys_query(table_name, changed, true) IS NOT NULL THEN format(
                $sql$SELECT DISTINCT 'dependents', %L, 0, NULL::bigint, jsonb_build_object(%s)
                FROM (%s) t$sql$, table_name,
                (SELECT string_agg(format('%1$L, t.%1$I', c), ', ') FROM unnest(v_named) c),
                changed)
            END,
            v_named || wi._adopt_watched_columns(v_table, '^map_items_')));
END
$$;

-- TRUNCATE's rows are noted while they are there, and must be followed only once they are gone. So
-- that immediate constraints do, the entries first go unheeded, and one is repeated afterwards. An
-- old snapshot would not show them all.
CREATE FUNCTION wi._adopt_compile_trigger(table_name text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_table text := wi._adopt_legacy_name(table_name);
    v_path text := (SELECT format('pg_catalog, %I, pg_temp', a.legacy_schema) FROM wi.adoption a);
    v_look_up text := wi._adopt_keys_query(table_name,
        format('SELECT * FROM jsonb_populate_recordset(NULL::%s, $1)', v_table), true);
    v_trial text :=
        wi._adopt_keys_query(table_name, format('SELECT * FROM %s WHERE false', v_table), false);
BEGIN
    EXECUTE format('CREATE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER '
        'SET search_path = %s AS %L', wi._adopt_name('note_' || table_name), v_path, format($body$
            #variable_conflict use_column
            DECLARE
                pywi_last_value bigint := wi._adopt_last_value();
            BEGIN
                IF TG_OP <> 'TRUNCATE' THEN %s
                ELSIF TG_WHEN = 'BEFORE' THEN
                    PERFORM wi._require_read_committed('truncate an adopted table');
                    PERFORM set_config('pywi.draining', 'on', true); %s
                    PERFORM set_config('pywi.draining', '', true);
                ELSE
                    INSERT INTO wi.adoption_queue (kind, source, id, other_id, changed_row)
                    SELECT q.kind, q.source, q.id, q.other_id, q.changed_row
                    FROM wi.adoption_queue q WHERE q.xid = pg_current_xact_id()::text::bigint
                    LIMIT 1;
                END IF;
                PERFORM wi._adopt_set_last_value(pywi_last_value);
                RETURN NULL;
            END$body$,
            wi._adopt_noting_statements(table_name, $rows$
                SELECT OLD.* WHERE TG_OP <> 'INSERT'
                UNION ALL SELECT NEW.* WHERE TG_OP <> 'DELETE'$rows$),
            wi._adopt_noting_statements(table_name, 'SELECT * FROM ' || v_table)));
    -- A wrong expression must fail here, and not in the application's next write.
    IF v_look_up IS NOT NULL THEN
        EXECUTE format($sql$
            CREATE FUNCTION %1$s(jsonb) RETURNS wi.adoption_queue[] LANGUAGE plpgsql STABLE
            SET search_path = %2$s SET enable_hashjoin = off SET enable_mergejoin = off AS %3$L;
            SELECT %1$s('[]')$sql$,
            wi._adopt_name('dependents_' || table_name), v_path, format($body$
                #variable_conflict use_column
                BEGIN RETURN ARRAY(SELECT wi._adopt_item_entry(k.source, k.id) FROM (%s) k);
                END$body$, v_look_up));
    END IF;
    PERFORM set_config('search_path', v_path, true);
    EXECUTE coalesce(v_trial, '');
    PERFORM set_config('search_path', 'pg_catalog, pg_temp', true);
END
$$;
