-- What a mapping can describe, in the order in which it is copied. Its views are called map_KIND
-- or map_KIND_anything. A map_items view also supplies parents and transitions.
CREATE VIEW wi._adoption_kinds (position, kind, views, key, other_key, condition) AS
VALUES
    (1, 'users', 'users', 'id', NULL, NULL),
    (2, 'namespaces', 'namespaces', 'id', NULL, NULL),
    (3, 'members', 'members', 'user_id', 'namespace_id', NULL),
    (4, 'labels', 'labels', 'id', NULL, NULL),
    (5, 'timeboxes', 'timeboxes', 'id', NULL, NULL),
    (6, 'items', 'items', 'id', NULL, NULL),
    (6, 'label_uses', 'label_uses', 'id', 'label_id', NULL),
    (6, 'assignees', 'assignees', 'id', NULL, NULL),
    (7, 'parents', 'items|parents', 'id', NULL, 'r.parent_id IS NOT NULL'),
    (8, 'transitions', 'items', 'id', NULL,
        'coalesce(r.moved_to_id, r.duplicated_to_id, r.promoted_to_id) IS NOT NULL'),
    (9, 'links', 'links', 'id', NULL, NULL),
    (10, 'notes', 'notes', 'id', NULL, NULL);

-- The schema that holds the mapping's views and the code that is generated from them.
CREATE FUNCTION wi._adoption_schema() RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN left(btrim('wi'::regnamespace::text, '"') || '_adoption', 63);
END
$$;

CREATE FUNCTION wi._adopt_name(name text) RETURNS text
LANGUAGE sql STABLE AS $$ SELECT format('%I.%I', wi._adoption_schema(), name) $$;

CREATE FUNCTION wi._adopt_legacy_name(name text) RETURNS text
LANGUAGE sql STABLE AS $$ SELECT format('%I.%I', a.legacy_schema, name) FROM wi.adoption a $$;

-- Where the mapping's unqualified names are found.
CREATE FUNCTION wi._adopt_search_path() RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format('%I, %I, pg_temp', wi._adoption_schema(), a.legacy_schema) FROM wi.adoption a
$$;

CREATE FUNCTION wi._adopt_is_cut_over() RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM wi.adoption a WHERE a.only_row
        AND a.phase IN ('cut_over', 'finished'));
END
$$;

CREATE FUNCTION wi._adopt_columns(relation regclass)
RETURNS TABLE (name text, type text, place smallint, fallback text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT a.attname::text, format_type(a.atttypid, a.atttypmod), a.attnum,
        CASE WHEN a.attgenerated = '' THEN pg_get_expr(d.adbin, d.adrelid) END
    FROM pg_attribute a
    LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
    WHERE a.attrelid = relation AND a.attnum > 0 AND NOT a.attisdropped
    ORDER BY a.attnum
$$;

-- An expression for the columns of a legacy row, called t, that pywi has no place for.
CREATE FUNCTION wi._adopt_kept(source wi.adoption_sources) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format('(SELECT to_jsonb(k.*) FROM (SELECT %s) k)',
        (SELECT string_agg(format('t.%I', c), ', ') FROM unnest(source.kept_columns) c))
$$;

-- A query for the rows of a kind whose `key` column passes `test`; $1 is the source. Each view is
-- filtered by itself, before any cast, so that the legacy indexes serve whatever the key's type.
CREATE FUNCTION wi._adopt_query(
    kind text, key text, test text, tail text DEFAULT '', only_source text DEFAULT NULL
) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_kind wi._adoption_kinds :=
        (SELECT k FROM wi._adoption_kinds k WHERE k.kind = _adopt_query.kind);
    v_type text := format($sql$wi.%I$sql$, '_legacy_' || kind);
    v_view record;
    v_source wi.adoption_sources;
    v_parts text[];
BEGIN
    FOR v_view IN
        SELECT c.relname::text AS name,
            ARRAY(SELECT a.name FROM wi._adopt_columns(c.oid) a) AS columns
        FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname = wi._adoption_schema() AND c.relkind = 'v'
            AND c.relname ~ format('^map_(%s)(_|$)', v_kind.views)
        ORDER BY c.relname
    LOOP
        SELECT s.* INTO v_source FROM wi.adoption_sources s
        WHERE 'map_items_' || s.name = v_view.name;
        CONTINUE WHEN key <> ALL (v_view.columns) OR v_source.name <> only_source;
        v_parts := v_parts || format(
            '(SELECT r.* FROM %s m, LATERAL (SELECT %s) r WHERE m.%I %s AND %s AND %s %s)',
            wi._adopt_name(v_view.name),
            (SELECT string_agg(format('%s::%s AS %I', CASE
                    WHEN c.name = 'kept' THEN format('(SELECT %s FROM %s t WHERE t.%I = m.id)',
                        wi._adopt_kept(v_source), wi._adopt_legacy_name(v_source.name),
                            v_source.key)
                    WHEN c.name = ANY (v_view.columns) THEN format('m.%I', c.name)
                    ELSE 'NULL'
                END, c.type, c.name), ', ' ORDER BY c.place)
                FROM wi._adopt_columns(v_type::regclass) c),
            key, test, coalesce(v_kind.condition, 'true'),
            CASE WHEN v_source.name IS NOT NULL THEN format('$1 = %L', v_source.name)
                WHEN 'source' = ANY (v_view.columns) THEN 'm.source = $1' ELSE 'true' END,
            tail);
    END LOOP;
    RETURN coalesce(array_to_string(v_parts, ' UNION ALL '),
        format('SELECT (NULL::%s).* WHERE false', v_type));
END
$$;

-- A function body that runs `statement` with the query for its source alone: a branch of a UNION
-- costs its start-up even where it is never read.
CREATE FUNCTION wi._adopt_for_each_source(statement text, kinds text[], key text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format('BEGIN CASE $1 %s END CASE; END', string_agg(
        CASE s.source WHEN '' THEN 'ELSE ' ELSE format('WHEN %L THEN ', s.source) END
            || format(statement || ';', VARIADIC ARRAY(
                SELECT wi._adopt_query(k, key, '= ANY ($2)', '', s.source) FROM unnest(kinds) k)),
        ' ' ORDER BY s.source DESC))
    FROM (SELECT s.name FROM wi.adoption_sources s UNION ALL SELECT '') s (source)
$$;

-- Dynamic SQL is planned anew each time. These functions keep the plans of the mapping's queries.
CREATE FUNCTION wi._adopt_compile_readers() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_reader record;
BEGIN
    FOR v_reader IN
        SELECT k.kind, r.key, k.kind || r.suffix AS name
        FROM wi._adoption_kinds k,
            LATERAL (VALUES (k.key, ''), (k.other_key, '_by_other')) r (key, suffix)
        WHERE r.key IS NOT NULL
    LOOP
        EXECUTE format($sql$
            CREATE OR REPLACE FUNCTION %s(text, bigint[])
            RETURNS SETOF wi.%I LANGUAGE plpgsql STABLE
            SET enable_hashjoin = off SET enable_mergejoin = off AS %L$sql$,
            wi._adopt_name('read_' || v_reader.name), '_legacy_' || v_reader.kind,
            CASE v_reader.kind
                WHEN 'items' THEN wi._adopt_for_each_source('RETURN QUERY %s', '{items}', 'id')
                ELSE format('BEGIN RETURN QUERY %s; END',
                    wi._adopt_query(v_reader.kind, v_reader.key, '= ANY ($2)')) END);
    END LOOP;
    EXECUTE format($sql$
        CREATE OR REPLACE FUNCTION %s(text, bigint[]) RETURNS bigint[] LANGUAGE plpgsql STABLE
        SET enable_hashjoin = off SET enable_mergejoin = off AS %L$sql$,
        wi._adopt_name('related'),
        wi._adopt_for_each_source(
            'RETURN ARRAY(SELECT p.id FROM (%s) p UNION ALL SELECT t.id FROM (%s) t)',
            '{parents, transitions}', 'id'));
    -- The items with their labels and assignees.
    EXECUTE format($sql$
        CREATE OR REPLACE FUNCTION %s(text, bigint[]) RETURNS wi._legacy_items[]
        LANGUAGE plpgsql STABLE AS %L$sql$,
        wi._adopt_name('whole_items'),
        format($body$
            BEGIN RETURN ARRAY(
                SELECT (%s)::wi._legacy_items FROM %s($1, $2) i
                LEFT JOIN (
                    SELECT l.id, array_agg(l.title ORDER BY l.label_id, l.title) AS titles
                    FROM %s($1, $2) l GROUP BY l.id
                ) l ON l.id = i.id
                LEFT JOIN (
                    SELECT a.id, array_agg(a.user_id) AS user_ids FROM %s($1, $2) a GROUP BY a.id
                ) a ON a.id = i.id);
            END$body$,
            (SELECT string_agg(format('i.%I%s', c.name, CASE c.name
                    WHEN 'labels' THEN ' || l.titles' WHEN 'assignee_ids' THEN ' || a.user_ids'
                END), ', ' ORDER BY c.place)
                FROM wi._adopt_columns($name$wi._legacy_items$name$::regclass) c),
            wi._adopt_name('read_items'), wi._adopt_name('read_label_uses'),
            wi._adopt_name('read_assignees')));
END
$$;

CREATE FUNCTION wi._adopt_read(shape anyelement, reader text, source text, ids bigint[])
RETURNS SETOF anyelement
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF ids <> '{}' THEN
        RETURN QUERY EXECUTE format('SELECT * FROM %s($1, $2)', wi._adopt_name('read_' || reader))
        USING source, ids;
    END IF;
END
$$;

-- The next keys of a kind in the legacy tables, ascending.
CREATE FUNCTION wi._adopt_keys(kind text, source text, after bigint, most integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET enable_hashjoin = off SET enable_mergejoin = off AS $$
DECLARE
    v_key text := (SELECT k.key FROM wi._adoption_kinds k WHERE k.kind = _adopt_keys.kind);
    v_keys bigint[];
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT DISTINCT u.%1$I FROM '
            '(SELECT u.%1$I FROM (%2$s) u ORDER BY 1 LIMIT $3) u ORDER BY 1)',
        v_key, wi._adopt_query(kind, v_key, '> $2', format('ORDER BY m.%I LIMIT $3', v_key)))
    INTO v_keys USING source, coalesce(after, -9223372036854775807), most;
    RETURN v_keys;
END
$$;

-- The mapping's map_tables, and a row for each table of items.
CREATE FUNCTION wi._adopt_tables()
RETURNS TABLE (name text, kind text, source text, id text, other_id text, columns text[])
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY EXECUTE format('SELECT name::text, kind::text, source::text, id::text, '
        'other_id::text, translate(to_jsonb(t.*) ->> ''columns'', ''[]'', ''{}'')::text[] '
        'FROM %s t', wi._adopt_name('map_tables'));
    RETURN QUERY
    SELECT s.name, 'items', quote_literal(s.name), quote_ident(s.key), NULL, NULL::text[]
    FROM wi.adoption_sources s WHERE NOT wi._adopt_is_cut_over();
END
$$;

-- The columns of legacy tables that the mapping's map_ views read.
CREATE FUNCTION wi._adopt_read_columns() RETURNS TABLE (relation regclass, name text, reader text)
LANGUAGE sql STABLE AS $$
    SELECT DISTINCT d.refobjid::regclass, a.attname::text, v.relname::text
    FROM pg_catalog.pg_namespace n
    JOIN pg_catalog.pg_class v ON v.relnamespace = n.oid AND NOT starts_with(v.relname, 'out_')
    JOIN pg_catalog.pg_rewrite r ON r.ev_class = v.oid
    JOIN pg_catalog.pg_depend d ON d.classid = 'pg_catalog.pg_rewrite'::regclass AND d.objid = r.oid
    JOIN pg_catalog.pg_class t ON t.oid = d.refobjid AND t.relkind IN ('r', 'p')
    JOIN pg_catalog.pg_attribute a ON a.attrelid = t.oid AND a.attnum = d.refobjsubid
    WHERE n.nspname = wi._adoption_schema() AND v.relname <> 'map_counters'
$$;

CREATE FUNCTION wi._adopt_check_mapping() RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_fault text;
BEGIN
    SELECT f.fault INTO v_fault FROM (
        SELECT 'map_sources must have exactly one table that keeps its ids, and it needs a sequence'
        WHERE (SELECT count(*) <> 1 OR count(s.id_sequence) <> 1
            FROM wi.adoption_sources s WHERE s.keeps_ids)
        UNION ALL
        SELECT format('map_tables names the unknown kind %s', wi._quote(t.kind))
        FROM wi._adopt_tables() t WHERE t.kind NOT IN (SELECT k.kind FROM wi._adoption_kinds k)
        UNION ALL
        SELECT format('map_tables gives no other_id for the %s of %s', t.kind, t.name)
        FROM wi._adopt_tables() t
        WHERE t.kind IN ('members', 'label_uses', 'assignees', 'links') AND t.other_id IS NULL
        UNION ALL
        SELECT format('map_tables gives no columns for the items of %s', t.name)
        FROM wi._adopt_tables() t
        WHERE t.kind = 'items' AND (t.columns <> '{}') IS NOT TRUE
            AND t.name NOT IN (SELECT s.name FROM wi.adoption_sources s)
        UNION ALL
        SELECT format('%s is no column that %s can give an item', wi._quote(c.name), t.name)
        FROM wi._adopt_tables() t, unnest(t.columns) c (name)
        WHERE c.name IN ('id', 'same_as_id', 'labels', 'assignee_ids', 'kept')
            OR c.name NOT IN (
                SELECT k.name FROM wi._adopt_columns($name$wi._legacy_items$name$::regclass) k)
        UNION ALL
        SELECT format('%s reads %s, which is not in map_tables', c.reader, c.relation)
        FROM wi._adopt_read_columns() c
        WHERE c.relation NOT IN (SELECT wi._adopt_legacy_name(t.name)::regclass
            FROM wi._adopt_tables() t)
        UNION ALL
        SELECT format('%s reads %s, which only map_items_%s may', c.reader, c.relation, s.name)
        FROM wi._adopt_read_columns() c
        JOIN wi.adoption_sources s ON wi._adopt_legacy_name(s.name)::regclass = c.relation
        WHERE c.reader <> 'map_items_' || s.name
        UNION ALL
        SELECT format('%s has the unknown column %s', v.relname, wi._quote(c.name))
        FROM pg_catalog.pg_class v, wi._adopt_columns(v.oid) c
        WHERE v.relnamespace = to_regnamespace(quote_ident(wi._adoption_schema()))
            AND v.relname ~ '^map_(?!(tables|sources|counters)$)'
            AND c.name NOT IN ('source', 'effective_start_date', 'effective_due_date')
            AND NOT EXISTS (
                SELECT FROM wi._adoption_kinds k,
                    wi._adopt_columns(format($sql$wi.%I$sql$, '_legacy_' || k.kind)::regclass) known
                WHERE v.relname ~ format('^map_(%s)(_|$)', k.views) AND known.name = c.name)
    ) f (fault) LIMIT 1;
    IF FOUND THEN
        PERFORM wi._fail('invalid_argument', 'the mapping is wrong: ' || v_fault);
    END IF;
END
$$;

CREATE FUNCTION wi._adopt_require_room(legacy_schema text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF EXISTS (SELECT FROM wi.work_items i) OR EXISTS (SELECT FROM wi.namespaces n)
        OR EXISTS (SELECT FROM wi.users u)
    THEN
        PERFORM wi._fail('in_use', 'this install already holds items, namespaces or users',
            'Legacy rows keep their ids, so make another install with --schema and adopt into it.');
    ELSIF EXISTS (
        SELECT FROM pg_catalog.pg_depend d
        WHERE d.classid = 'pg_catalog.pg_class'::regclass AND d.objid = 'wi.adoption'::regclass
            AND d.deptype = 'e')
    THEN
        PERFORM wi._fail('in_use', 'an install made by CREATE EXTENSION cannot adopt a tracker',
            'A dump would leave out the adoption''s triggers. Use "pywi install".');
    ELSIF to_regnamespace(quote_ident(legacy_schema)) IS NULL THEN
        PERFORM wi._fail('not_found', format('schema %s not found', wi._quote(legacy_schema)));
    END IF;
END
$$;

-- Runs a mapping's SQL, whose unqualified names make views in the mapping's schema and find tables
-- in the legacy one, and generates what reads it.
CREATE FUNCTION wi._adopt_load(mapping text, legacy_schema text, phase text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    v_source wi.adoption_sources;
    v_table regclass;
BEGIN
    PERFORM wi._adopt_require_room(legacy_schema);
    EXECUTE format('CREATE SCHEMA %I', wi._adoption_schema());
    PERFORM set_config('search_path',
        format('%I, %I, pg_temp', wi._adoption_schema(), legacy_schema), true);
    BEGIN
        EXECUTE mapping;
    EXCEPTION WHEN undefined_table OR undefined_column OR undefined_function OR undefined_object
        OR invalid_schema_name
    THEN
        PERFORM wi._fail('invalid_argument',
            format('the mapping does not fit the schema %s: %s', wi._quote(legacy_schema), SQLERRM),
            'Name the mapping with --mapping and the schema with --from. A mapping that uses your '
            'own functions, views or types is planned with --in-place.');
    END;
    INSERT INTO wi.adoption (phase, legacy_schema, own_ids) VALUES (phase, legacy_schema, 0);

    EXECUTE format($sql$
        INSERT INTO wi.adoption_sources
            (name, key, keeps_ids, version_column, types, columns, kept_columns)
        SELECT name, key, keeps_ids, version_column, types::text[], '{}',
            coalesce(also_keep::text[], '{}')
        FROM %s$sql$, wi._adopt_name('map_sources'));
    FOR v_source IN DELETE FROM wi.adoption_sources s RETURNING s.* LOOP
        v_table := wi._adopt_legacy_name(v_source.name)::regclass;
        v_source.columns := ARRAY(SELECT c.name || ' ' || c.type FROM wi._adopt_columns(v_table) c);
        v_source.kept_columns := ARRAY(
            SELECT c.name FROM wi._adopt_columns(v_table) c
            WHERE c.name = ANY (v_source.kept_columns) OR c.name NOT IN (
                SELECT o.name
                FROM wi._adopt_columns(wi._adopt_name('out_' || v_source.name)::regclass) o));
        v_source.fed_columns := ARRAY(
            SELECT c.name
            FROM wi._adopt_columns(wi._adopt_name('map_items_' || v_source.name)::regclass) c
            WHERE c.name IN (SELECT unnest(t.columns) FROM wi._adopt_tables() t));
        v_source.id_sequence :=
            pg_get_serial_sequence(wi._adopt_legacy_name(v_source.name), v_source.key);
        v_source.definition :=
            rtrim(pg_get_viewdef(wi._adopt_name('map_items_' || v_source.name)::regclass), ';');
        INSERT INTO wi.adoption_sources SELECT v_source.*;
    END LOOP;
    PERFORM set_config('search_path', 'pg_catalog, pg_temp', true);
    PERFORM wi._adopt_check_mapping();
    PERFORM wi._adopt_compile_readers();
    PERFORM wi._adopt_compile_fed(s) FROM wi.adoption_sources s;
END
$$;
