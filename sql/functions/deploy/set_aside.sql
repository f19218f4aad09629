-- Drops a view, routine, trigger or composite type, after its dependents and never with CASCADE,
-- and remembers what wi._put_back() needs. Anything that could not be put back stops the upgrade.
CREATE FUNCTION wi._set_aside(classid regclass, objid oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    v_identity text := wi._identity(classid, objid);
    v_object text := (
        SELECT c.object FROM wi._code() c
        WHERE c.classid = _set_aside.classid AND c.objid = _set_aside.objid);
    v_is_ours boolean := coalesce(wi._recall('ours') ? v_object, false);
    v_saved jsonb := wi._save(classid, objid)
        || jsonb_build_object('object', v_object, 'is_ours', v_is_ours);
    v_role text := current_setting('role');
BEGIN
    PERFORM wi._set_dependents_aside(classid, objid, NULL)
    WHERE v_is_ours OR v_saved ->> 'definition' IS NOT NULL;
    IF NOT v_is_ours THEN
        PERFORM wi._act_as_upgrader();
    END IF;
    IF NOT v_is_ours AND v_saved ->> 'definition' IS NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('%s depends on something that the upgrade rebuilds', v_identity),
            HINT = 'Drop it, upgrade, and create it again.';
    ELSIF NOT pg_has_role((v_saved ->> 'owner')::regrole, 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('%s must be rebuilt with the upgrade, and belongs to role %s',
                             v_identity, v_saved ->> 'owner'),
            HINT = 'Upgrade as a member of that role, or drop it and create it again afterwards.';
    END IF;
    EXECUTE 'DROP ' || v_identity;
    PERFORM set_config('role', v_role, true);
    PERFORM wi._remember('aside', jsonb_build_array(v_saved) || wi._recall('aside'));
END
$$;

-- With `column_name`, only the code that uses that column of a table, before a migration drops or
-- retypes it; PostgreSQL sees to the column's indexes and constraints.
CREATE FUNCTION wi._set_dependents_aside(classid regclass, objid oid, column_name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    v_next record;
BEGIN
    LOOP
        WITH needed (classid, objid) AS (
            SELECT classid::oid, objid
            UNION
            SELECT 'pg_type'::regclass, unnest(ARRAY[t.oid, t.typarray])
            FROM pg_type t
            WHERE column_name IS NULL AND (classid, objid) IN (
                ('pg_class'::regclass, t.typrelid), ('pg_type'::regclass, t.oid))
        ), dependents (classid, objid) AS (
            -- A view depends through its rule, and a composite type through its attributes.
            SELECT CASE WHEN r.oid IS NOT NULL THEN 'pg_class' WHEN c.oid IS NOT NULL THEN 'pg_type'
                       ELSE d.classid::regclass END,
                   coalesce(r.ev_class, c.reltype, d.objid)
            FROM needed n
            JOIN pg_depend d ON d.refclassid = n.classid AND d.refobjid = n.objid
            LEFT JOIN pg_rewrite r
                ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid AND r.rulename = '_RETURN'
            LEFT JOIN pg_class c
                ON d.classid = 'pg_class'::regclass AND c.oid = d.objid AND c.relkind = 'c'
            -- A view's defaults are saved with it.
            WHERE (d.deptype = 'n' OR d.deptype = 'a' AND d.classid <> 'pg_attrdef'::regclass)
              AND (column_name IS NULL OR (
                d.classid = ANY ('{pg_rewrite, pg_trigger, pg_proc}'::regclass[])
                AND d.refobjsubid = (SELECT a.attnum FROM pg_attribute a
                                     WHERE a.attrelid = n.objid AND a.attname = column_name)))
        )
        SELECT d.classid, d.objid INTO v_next
        FROM dependents d
        WHERE (d.classid, d.objid) <> (_set_dependents_aside.classid, _set_dependents_aside.objid)
        LIMIT 1;
        EXIT WHEN NOT FOUND;
        PERFORM wi._set_aside(v_next.classid, v_next.objid);
    END LOOP;
END
$$;
