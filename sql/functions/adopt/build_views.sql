-- The views that take the places of the tables of items.

-- The SELECT of the view that takes a table's place: its columns, in their order and types.
CREATE FUNCTION wi._adopt_view_query(source wi.adoption_sources) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format('SELECT %s FROM %s o',
        string_agg(format('(%s)::%s AS %I', CASE
            WHEN c.name IN (SELECT o.name
                FROM wi._adopt_columns(wi._adopt_name('out_' || source.name)::regclass) o)
                THEN format('o.%I', c.name)
            ELSE format('CASE WHEN o.kept IS NULL THEN %s ELSE (SELECT k.v FROM '
                'jsonb_to_record(jsonb_build_object(''v'', o.kept -> %L)) k (v %s)) END',
                CASE WHEN c.fallback NOT LIKE '%nextval(%' THEN c.fallback
                    ELSE 'NULL' END, c.name, c.type)
        END, c.type, c.name), ', ' ORDER BY c.place),
        wi._adopt_name('out_' || source.name))
    FROM wi._adopt_columns(wi._adopt_legacy_name(source.name)::regclass) c
$$;

-- Gives the view exactly the rights that the table had, on the whole and on single columns.
CREATE FUNCTION wi._adopt_copy_rights(legacy regclass, new_view regclass) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._adopt_execute(ARRAY(
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', new_view, wi._adopt_role_name(a.grantee))
        FROM pg_catalog.pg_class c, aclexplode(c.relacl) a
        WHERE c.oid = new_view AND a.grantee <> c.relowner));
    PERFORM wi._adopt_execute(ARRAY(
        SELECT format('GRANT %s %s ON %s TO %s %s', a.privilege_type, held.columns, new_view,
            wi._adopt_role_name(a.grantee), CASE WHEN a.is_grantable THEN 'WITH GRANT OPTION' END)
        FROM (
            SELECT NULL, coalesce(c.relacl, acldefault('r', c.relowner))
            FROM pg_catalog.pg_class c WHERE c.oid = legacy
            UNION ALL
            SELECT format('(%I)', c.attname), c.attacl FROM pg_catalog.pg_attribute c
            WHERE c.attrelid = legacy AND NOT c.attisdropped AND c.attnum > 0
        ) held (columns, acl), aclexplode(held.acl) a
        WHERE a.privilege_type IN ('SELECT', 'INSERT', 'UPDATE', 'DELETE')));
END
$$;

-- With session_replication_role = replica no trigger of a view fires, and a write would report
-- success and change nothing. So the trigger is on an inner view, under one whose condition calls
-- this in that mode: an update or delete as it starts to read, an insert by the check option. Only
-- its lock tells a write from a read.
CREATE FUNCTION wi._adopt_build_replica_guard() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE FUNCTION %s(regclass) RETURNS boolean LANGUAGE plpgsql STABLE '
        'SET search_path = pg_catalog, pg_temp AS %L', wi._adopt_name('only_reading'), $body$
        BEGIN
            IF EXISTS (
                SELECT FROM pg_locks l
                WHERE l.pid = pg_backend_pid() AND l.relation = $1 AND l.mode = 'RowExclusiveLock')
            THEN
                RAISE object_not_in_prerequisite_state USING
                    MESSAGE = 'cannot write to an adopted view with session_replication_role = '
                        'replica, where its trigger does not fire',
                    HINT = 'Set session_replication_role to origin.';
            END IF;
            RETURN true;
        END$body$);
END
$$;

-- Builds a table's view under a name of its own, with all that needs no lock on the table.
CREATE FUNCTION wi._adopt_build_view(source wi.adoption_sources) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_table text := wi._adopt_legacy_name(source.name);
    v_view text := wi._adopt_name('new_' || source.name);
    v_inner text := wi._adopt_name('writing_' || source.name);
    v_column record;
BEGIN
    PERFORM wi._adopt_require_owner();
    EXECUTE format($sql$
        CREATE VIEW %1$s AS %2$s;
        CREATE TRIGGER writing INSTEAD OF INSERT OR UPDATE OR DELETE ON %1$s
        FOR EACH ROW EXECUTE FUNCTION wi._adoption_view_writing(%3$L);
        CREATE VIEW %4$s AS SELECT * FROM %1$s
        WHERE current_setting('session_replication_role') <> 'replica' OR %5$s(%1$L)
        WITH LOCAL CHECK OPTION$sql$,
        v_inner, wi._adopt_view_query(source), source.name, v_view, wi._adopt_name('only_reading'));
    FOR v_column IN
        SELECT c.* FROM wi._adopt_columns(v_table::regclass) c
        WHERE c.fallback IS NOT NULL AND c.name <> source.key
    LOOP
        EXECUTE format('ALTER VIEW %s ALTER %I SET DEFAULT %s', v_view, v_column.name,
            v_column.fallback);
    END LOOP;
    PERFORM wi._adopt_copy_rights(v_table::regclass, v_view::regclass);

    EXECUTE format('CREATE FUNCTION %s(bigint) RETURNS jsonb LANGUAGE plpgsql STABLE AS %L',
        wi._adopt_name('show_' || source.name),
        format('BEGIN RETURN (SELECT to_jsonb(t.*) FROM %s t WHERE t.%I = $1); END', v_table,
            source.key));
    -- The mapping's own query, with one row in place of the table.
    EXECUTE format('CREATE FUNCTION %s(jsonb) RETURNS jsonb LANGUAGE plpgsql STABLE '
        'SET search_path = %s AS %L',
        wi._adopt_name('translate_' || source.name), wi._adopt_search_path(),
        format('BEGIN RETURN (WITH %1$I AS (SELECT * FROM jsonb_populate_record(NULL::%2$s, $1)) '
            'SELECT to_jsonb(m.*) || jsonb_build_object(''kept'', %3$s) '
            'FROM %1$I t, (%4$s) m); END',
            source.name, v_table, wi._adopt_kept(source), source.definition));

    IF NOT source.keeps_ids THEN
        -- Other tables' foreign keys need a unique column with the old ids.
        EXECUTE format($sql$
            CREATE SEQUENCE %1$s;
            CREATE TABLE %2$s (id bigint PRIMARY KEY);
            INSERT INTO %2$s (id) SELECT r.id FROM wi.adopted_rows r WHERE r.source = %3$L;
            CREATE FUNCTION %4$s() RETURNS trigger LANGUAGE plpgsql AS %5$L$sql$,
            wi._adopt_name('ids_' || source.name), wi._adopt_name('keys_' || source.name),
                source.name,
            wi._adopt_name('keep_keys_' || source.name), format(
                'BEGIN IF TG_OP = ''INSERT'' THEN INSERT INTO %1$s (id) VALUES (NEW.id); '
                'ELSE DELETE FROM %1$s k WHERE k.id = OLD.id; END IF; RETURN NULL; END',
                wi._adopt_name('keys_' || source.name)));
    END IF;
END
$$;

-- A view calls its functions with the rights of whoever reads it. Nobody can name these, or the
-- views behind them, since the schema stays closed.
CREATE FUNCTION wi._adopt_open_lookups() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_schema regnamespace := to_regnamespace(quote_ident(wi._adoption_schema()));
BEGIN
    PERFORM wi._adopt_execute(ARRAY(
        SELECT format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', p.oid::regprocedure)
        FROM pg_catalog.pg_proc p
        WHERE p.pronamespace = v_schema AND p.proname ~ '^(lookup_|only_reading$)'
        UNION ALL
        SELECT format('GRANT SELECT ON %s TO PUBLIC', c.oid::regclass) FROM pg_catalog.pg_class c
        WHERE c.relnamespace = v_schema AND c.relkind = 'v' AND c.relname ~ '^lookup_'));
END
$$;
