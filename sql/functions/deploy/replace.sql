-- Gives an object a new definition: in place where PostgreSQL allows that, which keeps its grants
-- and dependents, and otherwise by setting it aside for wi._put_back().
CREATE FUNCTION wi._replace(object text, definition text, only_if_missing boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    v_old record;
    v_found bigint := (SELECT count(*) FROM wi._code() c WHERE c.object = _replace.object);
BEGIN
    IF v_found > 0 AND only_if_missing THEN
        RETURN;
    ELSIF v_found = 1 AND split_part(object, ' ', 1) NOT IN ('trigger', 'type') THEN
        BEGIN
            EXECUTE 'CREATE OR REPLACE' || substr(definition, length('CREATE') + 1);
            -- With other argument types that made an overload, and calls would be ambiguous.
            SELECT c.classid, c.objid INTO STRICT v_old
            FROM wi._code() c
            WHERE c.object = _replace.object;
            EXECUTE format('COMMENT ON %s IS NULL', wi._identity(v_old.classid, v_old.objid));
            RETURN;
        EXCEPTION WHEN invalid_function_definition OR invalid_table_definition OR too_many_rows THEN
            NULL;
        END;
    END IF;
    FOR v_old IN SELECT c.classid, c.objid FROM wi._code() c WHERE c.object = _replace.object LOOP
        PERFORM wi._set_aside(v_old.classid, v_old.objid);
    END LOOP;
    EXECUTE definition;
END
$$;
