-- The functions in this folder carry out upgrades. They are replaced first, with CREATE OR REPLACE,
-- so a later version may add to them but never change a signature.

-- Every piece of code in the schema, under its name in the manifest.
CREATE FUNCTION wi._code() RETURNS TABLE (object text, classid regclass, objid oid)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT CASE p.prokind WHEN 'p' THEN 'procedure ' WHEN 'a' THEN 'aggregate '
               ELSE 'function ' END || p.proname,
           'pg_proc'::regclass, p.oid
    FROM pg_proc p
    WHERE p.pronamespace = 'wi'::regnamespace
    UNION ALL
    SELECT 'view ' || c.relname, 'pg_class', c.oid
    FROM pg_class c
    WHERE c.relnamespace = 'wi'::regnamespace AND c.relkind = 'v'
    UNION ALL
    SELECT 'type ' || c.relname, 'pg_type', c.reltype
    FROM pg_class c
    WHERE c.relnamespace = 'wi'::regnamespace AND c.relkind = 'c'
    UNION ALL
    SELECT format('trigger %s on %s', t.tgname, c.relname), 'pg_trigger', t.oid
    FROM pg_trigger t
    JOIN pg_class c ON c.oid = t.tgrelid
    WHERE c.relnamespace = 'wi'::regnamespace AND NOT t.tgisinternal AND t.tgparentid = 0
$$;

-- An object as DROP and COMMENT ON name it: 'view wi.x', 'trigger t on wi.x'.
CREATE FUNCTION wi._identity(classid regclass, objid oid) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT o.type || ' ' || o.identity FROM pg_identify_object(classid, objid, 0) o
$$;

-- What an upgrade remembers from one statement to the next, until its transaction ends.
CREATE FUNCTION wi._remember(name text, value jsonb) RETURNS void
LANGUAGE sql AS $$ SELECT set_config('pywi.' || name, value::text, true) $$;

CREATE FUNCTION wi._recall(name text) RETURNS jsonb
LANGUAGE sql STABLE AS $$ SELECT nullif(current_setting('pywi.' || name, true), '')::jsonb $$;
