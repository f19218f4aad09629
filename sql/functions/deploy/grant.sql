-- The public functions. One that a user has put in the schema is not among them.
CREATE FUNCTION wi._entry_points()
RETURNS TABLE (oid oid, is_reader boolean, acl aclitem[], owner oid)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ours text[] := ARRAY(SELECT o.object FROM wi.schema_objects o);
BEGIN
    RETURN QUERY
    SELECT p.oid, p.provolatile <> 'v', p.proacl, p.proowner
    FROM wi._code() c
    JOIN pg_catalog.pg_proc p ON c.classid = 'pg_proc'::regclass AND p.oid = c.objid
    WHERE NOT starts_with(p.proname, '_') AND p.prorettype <> 'trigger'::regtype
      AND c.object = ANY (v_ours);
END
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

-- The roles that hold every reader, as wi._grant leaves them. They are read from the privileges
-- themselves, which follow a renamed role and a restore. A role that has had a writer taken away is
-- neither `read_only` nor `has_all`.
CREATE FUNCTION wi._grantees() RETURNS TABLE (grantee regrole, read_only boolean, has_all boolean)
LANGUAGE sql STABLE AS $$
    WITH e AS (SELECT * FROM wi._entry_points())
    SELECT a.grantee::regrole, bool_and(e.is_reader),
           count(DISTINCT e.oid) = (SELECT count(*) FROM e)
    FROM e, aclexplode(e.acl) a
    WHERE a.grantee NOT IN (0, e.owner)
    GROUP BY a.grantee
    HAVING count(DISTINCT e.oid) FILTER (WHERE e.is_reader)
           = (SELECT count(*) FROM e r WHERE r.is_reader)
$$;
