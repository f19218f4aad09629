-- Everything in the schema as {"function list_items": fingerprint, ...}. The pinned settings make
-- the deparsed definitions the same for every caller.
CREATE FUNCTION wi._catalog() RETURNS jsonb
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC' SET DateStyle = 'ISO'
SET IntervalStyle = 'postgres' SET bytea_output = 'hex' SET quote_all_identifiers = off
SET jit = off AS $$
    WITH relations AS (
        SELECT c.oid, c.relname, c.relkind, c.reloptions
        FROM pg_class c
        WHERE c.relnamespace = 'wi'::regnamespace
    ), definitions (object, definition) AS (
        SELECT CASE p.prokind WHEN 'p' THEN 'procedure ' WHEN 'a' THEN 'aggregate '
                   ELSE 'function ' END || p.proname,
               ROW(pg_get_function_arguments(p.oid), pg_get_function_result(p.oid), p.prosrc,
                   pg_get_function_sqlbody(p.oid), p.provolatile, p.prosecdef, p.proisstrict,
                   p.proparallel, p.proconfig)::text
        FROM pg_proc p
        WHERE p.pronamespace = 'wi'::regnamespace
          AND p.prolang <> (SELECT l.oid FROM pg_language l WHERE l.lanname = 'internal')
           OR p.pronamespace = 'wi'::regnamespace AND p.prokind = 'a'
        UNION ALL
        SELECT 'view ' || r.relname, ROW(pg_get_viewdef(r.oid), r.reloptions)::text
        FROM relations r
        WHERE r.relkind = 'v'
        UNION ALL
        SELECT CASE r.relkind WHEN 'c' THEN 'type ' ELSE 'table ' END || r.relname,
               ROW(a.attname, format_type(a.atttypid, a.atttypmod), a.attnotnull,
                   pg_get_expr(d.adbin, d.adrelid))::text
        FROM relations r
        JOIN pg_attribute a ON a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped
        LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
        WHERE r.relkind IN ('r', 'p', 'c')
        UNION ALL
        SELECT 'sequence ' || r.relname, '' FROM relations r WHERE r.relkind = 'S'
        UNION ALL
        SELECT 'index ' || r.relname, pg_get_indexdef(r.oid)
        FROM relations r
        WHERE r.relkind IN ('i', 'I')
        UNION ALL
        -- PostgreSQL 18 lists NOT NULL here too, and names partitions' copies differently.
        SELECT format('constraint %s on %s', k.conname, r.relname), pg_get_constraintdef(k.oid)
        FROM relations r
        JOIN pg_constraint k ON k.conrelid = r.oid
        WHERE k.contype NOT IN ('n', 't') AND k.conparentid = 0 AND k.conislocal
        UNION ALL
        SELECT format('trigger %s on %s', t.tgname, r.relname),
               ROW(pg_get_triggerdef(t.oid), t.tgenabled)::text
        FROM relations r
        JOIN pg_trigger t ON t.tgrelid = r.oid
        WHERE NOT t.tgisinternal AND t.tgparentid = 0
        UNION ALL
        SELECT 'type ' || t.typname,
               ARRAY(SELECT e.enumlabel FROM pg_enum e
                     WHERE e.enumtypid = t.oid ORDER BY e.enumsortorder)::text
        FROM pg_type t
        WHERE t.typnamespace = 'wi'::regnamespace AND t.typtype IN ('d', 'e', 'r')
        UNION ALL
        SELECT 'collation ' || c.collname, ''
        FROM pg_collation c
        WHERE c.collnamespace = 'wi'::regnamespace
        UNION ALL
        SELECT 'text search configuration ' || c.cfgname, ''
        FROM pg_ts_config c
        WHERE c.cfgnamespace = 'wi'::regnamespace
    ), objects AS (
        SELECT d.object, string_agg(d.definition, E'\n' ORDER BY d.definition COLLATE "C") AS whole
        FROM definitions d
        GROUP BY d.object
    )
    SELECT coalesce(
        jsonb_object_agg(o.object, encode(sha256(convert_to(o.whole, 'UTF8')), 'hex')), '{}')
    FROM objects o
$$;
