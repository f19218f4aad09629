-- The first and last statements of an upgrade's transaction. One ALTER EXTENSION can begin several
-- upgrades before any of them ends.

CREATE FUNCTION wi._begin_upgrade() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    -- No release would make again the triggers that an adoption has attached.
    v_ours text[] := ARRAY(
        SELECT o.object FROM wi.schema_objects o
        WHERE o.checksum IS NOT NULL OR o.object NOT LIKE 'trigger %');
    v_overloaded text := (
        SELECT c.object FROM wi._code() c WHERE c.object = ANY (v_ours)
        GROUP BY c.object HAVING count(*) > 1 LIMIT 1);
BEGIN
    IF v_overloaded IS NOT NULL THEN
        RAISE duplicate_function USING
            MESSAGE = format('%s has an overload that is not pywi''s', v_overloaded),
            HINT = 'Rename it, or move it to another schema.';
    END IF;
    PERFORM wi._remember('ours', to_jsonb(v_ours));
    PERFORM wi._remember('catalog', wi._catalog());
    IF wi._recall('aside') IS NULL THEN
        PERFORM wi._remember('aside', '[]');
        PERFORM wi._remember('grantees', to_jsonb(ARRAY(SELECT g FROM wi._grantees() g)));
    END IF;
END
$$;

CREATE FUNCTION wi._end_upgrade() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_role record;
    v_writers text := (
        SELECT string_agg(e.oid::regprocedure::text, ', ') FROM wi._entry_points() e
        WHERE NOT e.is_reader);
BEGIN
    PERFORM wi._put_back();
    FOR v_role IN
        SELECT * FROM jsonb_to_recordset(wi._recall('grantees'))
            AS g (grantee regrole, read_only boolean, has_all boolean)
    LOOP
        PERFORM wi._grant(v_role.grantee, NOT v_role.has_all, exactly => false);
        -- A reader may have become a writer.
        IF v_role.read_only AND NOT v_role.has_all THEN
            EXECUTE format('REVOKE ALL ON ROUTINE %s FROM %s', v_writers, v_role.grantee);
        END IF;
    END LOOP;
    PERFORM wi._remember('aside', NULL), wi._remember('grantees', NULL);
END
$$;

-- An upgrade acts as the install's owner, but handles users' objects as the role that started it.
CREATE FUNCTION wi._act_as_upgrader() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('pywi.upgrader', true) <> '' THEN
        PERFORM set_config('role', current_setting('pywi.upgrader'), true);
    END IF;
END
$$;
