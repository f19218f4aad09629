-- The rights on a view and its columns, or on a routine.
CREATE FUNCTION wi._rights(classid regclass, objid oid)
RETURNS TABLE (privilege text, column_name text, grantee text, grantable boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT a.privilege_type, o.column_name,
           CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END, a.is_grantable
    FROM (
        SELECT NULL::text, coalesce(c.relacl, acldefault('r', c.relowner)) FROM pg_class c
        WHERE classid = 'pg_class'::regclass AND c.oid = objid
        UNION ALL
        SELECT t.attname, t.attacl FROM pg_attribute t
        WHERE classid = 'pg_class'::regclass AND t.attrelid = objid
        UNION ALL
        SELECT NULL, coalesce(p.proacl, acldefault('f', p.proowner)) FROM pg_proc p
        WHERE classid = 'pg_proc'::regclass AND p.oid = objid
    ) o (column_name, acl), aclexplode(o.acl) a
$$;

-- What it takes to make an object again. `definition` is null for kinds that cannot be.
CREATE FUNCTION wi._save(classid regclass, objid oid) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT jsonb_build_object(
        'address', to_jsonb(pg_identify_object_as_address(classid, objid, 0)),
        'owner', coalesce(v.relowner, p.proowner)::regrole::text,
        'rights', ARRAY(SELECT r FROM wi._rights(classid, objid) r),
        'definition', CASE
            WHEN v.oid IS NOT NULL THEN concat(
                'CREATE VIEW ', v.oid::regclass,
                ' WITH (' || array_to_string(v.reloptions, ', ') || ')',
                ' AS ', pg_get_viewdef(v.oid))
            WHEN p.prokind <> 'a' THEN pg_get_functiondef(p.oid)
            WHEN t.tgenabled = 'O' THEN pg_get_triggerdef(t.oid) END,
        'afterwards', ARRAY(
            SELECT format('ALTER VIEW %s ALTER %I SET DEFAULT %s',
                v.oid::regclass, a.attname, pg_get_expr(d.adbin, d.adrelid))
            FROM pg_attrdef d
            JOIN pg_attribute a ON a.attrelid = d.adrelid AND a.attnum = d.adnum
            WHERE d.adrelid = v.oid
            UNION ALL
            SELECT format('COMMENT ON %s IS %L', coalesce(
                'COLUMN ' || v.oid::regclass || '.' || quote_ident(a.attname),
                wi._identity(classid, objid)), d.description)
            FROM pg_description d
            LEFT JOIN pg_attribute a ON a.attrelid = v.oid AND a.attnum = d.objsubid
            WHERE d.classoid = classid AND d.objoid = objid))
    FROM (SELECT) one
    LEFT JOIN pg_class v ON classid = 'pg_class'::regclass AND v.oid = objid AND v.relkind = 'v'
    LEFT JOIN pg_proc p ON classid = 'pg_proc'::regclass AND p.oid = objid
    LEFT JOIN pg_trigger t ON classid = 'pg_trigger'::regclass AND t.oid = objid
$$;

-- Gives a new object the owner and exactly the rights of the one that it replaces: default
-- privileges must not widen them.
CREATE FUNCTION wi._restore_rights(classid regclass, objid oid, saved jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    v_target text := regexp_replace(wi._identity(classid, objid), '^\w+',
        CASE WHEN classid = 'pg_class'::regclass THEN 'TABLE' ELSE 'ROUTINE' END);
    v_right record;
BEGIN
    EXECUTE format('ALTER %s OWNER TO %s', wi._identity(classid, objid), saved ->> 'owner');
    FOR v_right IN SELECT DISTINCT r.grantee FROM wi._rights(classid, objid) r LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s', v_target, v_right.grantee);
    END LOOP;
    FOR v_right IN
        SELECT * FROM jsonb_to_recordset(saved -> 'rights')
            AS r (privilege text, column_name text, grantee text, grantable boolean)
        WHERE r.column_name IS NULL OR r.column_name IN (
            SELECT a.attname FROM pg_attribute a WHERE a.attrelid = objid)
    LOOP
        EXECUTE format('GRANT %s %s ON %s TO %s %s',
            v_right.privilege, '(' || quote_ident(v_right.column_name) || ')', v_target,
            v_right.grantee, CASE WHEN v_right.grantable THEN 'WITH GRANT OPTION' END);
    END LOOP;
END
$$;

-- Makes again the users' objects that were set aside. Ours have by now been made from the new
-- sources, or are obsolete; they get back only their owners and rights. A user's function may
-- count on its caller's search path, so its body is not checked.
CREATE FUNCTION wi._put_back() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET check_function_bodies = off AS $$
DECLARE
    v_saved jsonb;
    v_new record;
    v_statement text;
    v_role text := current_setting('role');
BEGIN
    FOR v_saved IN SELECT jsonb_array_elements(wi._recall('aside')) LOOP
        IF (v_saved -> 'is_ours')::boolean THEN
            SELECT c.classid, c.objid INTO v_new
            FROM wi._code() c
            WHERE c.object = v_saved ->> 'object';
        ELSE
            PERFORM wi._act_as_upgrader();
            BEGIN
                EXECUTE v_saved ->> 'definition';
            EXCEPTION WHEN syntax_error_or_access_rule_violation THEN
                RAISE dependent_objects_still_exist USING
                    MESSAGE = format('%s %s does not fit the new version: %s',
                        v_saved #>> '{address, type}',
                        (SELECT string_agg(n, '.')
                         FROM jsonb_array_elements_text(v_saved #> '{address, object_names}') n),
                        SQLERRM),
                    HINT = 'Change or drop it, then upgrade.';
            END;
            FOR v_statement IN SELECT jsonb_array_elements_text(v_saved -> 'afterwards') LOOP
                EXECUTE v_statement;
            END LOOP;
            SELECT o.classid::regclass, o.objid INTO v_new
            FROM jsonb_to_record(v_saved -> 'address')
                    AS a (type text, object_names text[], object_args text[]),
                pg_get_object_address(a.type, a.object_names, a.object_args) o;
        END IF;
        IF v_new.objid IS NOT NULL AND v_saved ->> 'owner' IS NOT NULL THEN
            PERFORM wi._restore_rights(v_new.classid, v_new.objid, v_saved);
        END IF;
        PERFORM set_config('role', v_role, true);
    END LOOP;
END
$$;
