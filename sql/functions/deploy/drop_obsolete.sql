-- Runs after an upgrade has committed. A call that began before then still runs its old body, so
-- the old code stays until the transactions that are using the schema have ended. What is still in
-- use after `patience`, or has a user's object depending on it, is left for the next install.
CREATE FUNCTION wi._drop_obsolete(objects jsonb, patience interval) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '250ms' AS $$
DECLARE
    v_deadline timestamptz := clock_timestamp() + patience;
    v_earlier text[];
    v_identity text;
    v_progress boolean := true;
    v_gone text[];
BEGIN
    -- Time for a call that had only just begun to take its first lock.
    PERFORM pg_sleep(0.1);
    v_earlier := ARRAY(SELECT h.transaction FROM wi._lock_holders() h WHERE h.pid IS NOT NULL);
    WHILE EXISTS (SELECT FROM wi._lock_holders() h WHERE h.transaction = ANY (v_earlier)) LOOP
        IF clock_timestamp() > v_deadline THEN
            RETURN;
        END IF;
        PERFORM pg_sleep(0.05);
    END LOOP;

    WHILE v_progress LOOP
        v_progress := false;
        FOR v_identity IN
            SELECT wi._identity(c.classid, c.objid) FROM wi._code() c WHERE objects ? c.object
        LOOP
            BEGIN
                EXECUTE 'DROP ' || v_identity;
                v_progress := true;
            EXCEPTION WHEN dependent_objects_still_exist OR lock_not_available THEN
                NULL;
            END;
        END LOOP;
    END LOOP;
    v_gone := ARRAY(
        SELECT jsonb_array_elements_text(objects) EXCEPT SELECT c.object FROM wi._code() c);
    DELETE FROM wi.schema_objects o WHERE o.object = ANY (v_gone);
END
$$;
