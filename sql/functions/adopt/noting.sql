-- The code behind a legacy table's triggers, which only notes the keys that a write concerns.

-- Whether a row of map_tables finds its items in other rows than the changed one.
CREATE FUNCTION wi._adopt_looks_up(kind text, id text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT kind = 'items' AND id !~ '^(\w+|"[^"]+")$' $$;

-- A query for the entries that a table's `changed` rows make. With `looked_up` it gives the items
-- that have to be looked up; without, all else, and the row itself in place of those.
CREATE FUNCTION wi._adopt_entries_query(table_name text, changed text, looked_up boolean)
RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format($sql$
        SELECT DISTINCT k.* FROM (%s) %I, LATERAL (%s) k (kind, source, id, other_id, data)
        WHERE k.source IS NOT NULL AND k.id IS NOT NULL$sql$, changed, table_name,
        string_agg(CASE WHEN wi._adopt_looks_up(t.kind, t.id) AND NOT looked_up
            THEN format('SELECT %L, %L, 0::bigint, NULL::bigint, to_jsonb(%I.*)',
                'dependents', table_name, table_name)
            ELSE format('SELECT %L, (%s)::text, (%s)::bigint, (%s)::bigint, %L::jsonb', t.kind,
                coalesce(t.source, ''''''), t.id, coalesce(t.other_id, 'NULL'), to_jsonb(t.columns))
        END, ' UNION ALL '))
    FROM wi._adopt_tables() t
    WHERE t.name = table_name AND (wi._adopt_looks_up(t.kind, t.id) OR NOT looked_up)
    HAVING count(*) > 0
$$;

CREATE FUNCTION wi._adopt_compile_trigger(table_name text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_table regclass := wi._adopt_legacy_name(table_name)::regclass;
    v_path text := (
        SELECT format('pg_catalog, %I, %I, pg_temp', a.legacy_schema, wi._adoption_schema())
        FROM wi.adoption a);
    -- A replica's commit fires no trigger of pywi, so its entries are nobody's from the start.
    v_insert text := $sql$
        INSERT INTO wi.adoption_queue (xid, kind, source, id, other_id, data)
        SELECT CASE WHEN current_setting('session_replication_role') <> 'replica'
            THEN pg_current_xact_id()::text::bigint END, e.*
        FROM (%s) e$sql$;
    -- Every column of an item is copied. Of other rows, many updates concern none that is.
    v_unchanged text := (
        SELECT format('ROW(%s)::text = ROW(%s)::text',
            string_agg(format('OLD.%I', c.name), ', '), string_agg(format('NEW.%I', c.name), ', '))
        FROM (SELECT DISTINCT c.name FROM wi._adopt_read_columns() c WHERE c.relation = v_table) c
        HAVING count(*) > 0 AND table_name NOT IN (SELECT s.name FROM wi.adoption_sources s));
    v_look_up text := wi._adopt_entries_query(table_name,
        format('SELECT * FROM jsonb_populate_recordset(NULL::%s, $1)', v_table), true);
    v_trial text := wi._adopt_entries_query(table_name,
        format('SELECT * FROM %s WHERE false', v_table), false);
BEGIN
    EXECUTE format('CREATE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER '
        'SET search_path = %s AS %L', wi._adopt_name('note_' || table_name), v_path, format($body$
            #variable_conflict use_column
            BEGIN
                IF TG_OP = 'TRUNCATE' THEN %s;
                ELSIF NOT (TG_OP = 'UPDATE' AND %s) THEN %s;
                END IF;
                RETURN NULL;
            END$body$,
            format(v_insert,
                wi._adopt_entries_query(table_name, 'SELECT * FROM ' || v_table, false)),
            coalesce(v_unchanged, 'false'),
            format(v_insert, wi._adopt_entries_query(table_name, $rows$
                SELECT OLD.* WHERE TG_OP <> 'INSERT'
                UNION ALL SELECT NEW.* WHERE TG_OP <> 'DELETE'$rows$, false))));
    -- A wrong expression must fail here, and not in the application's next write.
    IF v_look_up IS NOT NULL THEN
        EXECUTE format($sql$
            CREATE FUNCTION %1$s(jsonb) RETURNS wi.adoption_queue[] LANGUAGE plpgsql STABLE
            SET search_path = %2$s AS %3$L;
            SELECT %1$s('[]')$sql$,
            wi._adopt_name('dependents_' || table_name), v_path, format($body$
                BEGIN RETURN ARRAY(
                    SELECT wi._adopt_item_entry(e.source, e.id, e.data) FROM (%s) e);
                END$body$, v_look_up));
    END IF;
    PERFORM set_config('search_path', v_path, true);
    EXECUTE v_trial;
    PERFORM set_config('search_path', 'pg_catalog, pg_temp', true);
END
$$;
