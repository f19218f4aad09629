CREATE FUNCTION wi._entry_points()
RETURNS TABLE (oid oid, is_reader boolean, acl aclitem[], owner oid)
LANGUAGE sql STABLE AS $$
    SELECT p.oid, p.provolatile <> 'v', p.proacl, p.proowner
    FROM pg_catalog.pg_proc p
    WHERE p.pronamespace = 'wi'::regnamespace AND NOT starts_with(p.proname, '_')
      AND p.prorettype <> 'trigger'::regtype
$$;

-- Gives `grantee` the public functions, or only the readers among them. With `exactly`, it first
-- loses every other right in the schema, such as those that default privileges gave it.
CREATE FUNCTION wi._grant(grantee regrole, read_only boolean, exactly boolean DEFAULT true)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    v_routines text;
BEGIN
    IF EXISTS (SELECT FROM wi._entry_points() e WHERE e.owner = grantee) THEN
        PERFORM wi._fail('invalid_argument', format('role %s owns the install', grantee),
                         'Give the application a role of its own.');
    END IF;
    IF exactly THEN
        EXECUTE format($q$REVOKE ALL ON ALL ROUTINES IN SCHEMA wi FROM %s$q$, grantee);
        EXECUTE format($q$REVOKE ALL ON ALL TABLES IN SCHEMA wi FROM %s$q$, grantee);
        EXECUTE format($q$REVOKE ALL ON ALL SEQUENCES IN SCHEMA wi FROM %s$q$, grantee);
        EXECUTE format($q$REVOKE ALL ON SCHEMA wi FROM %s$q$, grantee);
    END IF;
    SELECT string_agg(e.oid::regprocedure::text, ', ') INTO v_routines
    FROM wi._entry_points() e
    WHERE e.is_reader OR NOT read_only;
    EXECUTE format($q$GRANT USAGE ON SCHEMA wi TO %s$q$, grantee);
    EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO %s', v_routines, grantee);
END
$$;

-- The roles that hold what wi._grant gives. They are read from the privileges themselves, which
-- follow a renamed role and a restore; an upgrade gives these roles its new functions.
CREATE FUNCTION wi._grantees() RETURNS TABLE (grantee regrole, read_only boolean)
LANGUAGE sql STABLE AS $$
    SELECT a.grantee::regrole, count(DISTINCT e.oid) < (SELECT count(*) FROM wi._entry_points())
    FROM wi._entry_points() e, aclexplode(e.acl) a
    WHERE a.grantee NOT IN (0, e.owner)
    GROUP BY a.grantee
    HAVING count(DISTINCT e.oid) FILTER (WHERE e.is_reader)
           = (SELECT count(*) FROM wi._entry_points() r WHERE r.is_reader)
$$;
