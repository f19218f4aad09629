-- PostgreSQL lets PUBLIC execute every new function, and default privileges can give it more.
-- Only pywi's objects that PUBLIC has a right on are touched, so a repeat changes no catalogue row.
CREATE FUNCTION wi._revoke_public() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    v_ours text[] := ARRAY(SELECT o.object FROM wi.schema_objects o);
    v_target text;
BEGIN
    FOR v_target IN
        SELECT o.kind || ' ' || string_agg(o.name, ', ')
        FROM (
            SELECT 'SCHEMA', n.oid::regnamespace::text, n.nspacl
            FROM pg_namespace n
            WHERE n.oid = 'wi'::regnamespace
            UNION ALL
            SELECT 'ROUTINE', p.oid::regprocedure::text,
                   coalesce(p.proacl, acldefault('f', p.proowner))
            FROM wi._code() c
            JOIN pg_proc p ON c.classid = 'pg_proc'::regclass AND p.oid = c.objid
            WHERE c.object = ANY (v_ours)
            UNION ALL
            SELECT CASE c.relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END,
                   c.oid::regclass::text, c.relacl
            FROM pg_class c
            WHERE c.relnamespace = 'wi'::regnamespace
              AND ARRAY['table ' || c.relname, 'view ' || c.relname, 'sequence ' || c.relname]
                  COLLATE "default" && v_ours
        ) o (kind, name, acl)
        WHERE EXISTS (SELECT FROM aclexplode(o.acl) a WHERE a.grantee = 0)
        GROUP BY o.kind
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM PUBLIC', v_target);
    END LOOP;
END
$$;
