-- Takes an upgrade's locks, given as [["labels", "ACCESS EXCLUSIVE"], ...], without stalling the
-- application for long or deadlocking it. It waits briefly for the first and not at all for the
-- rest: a wait while holding one could close a cycle in which the application is the victim. After
-- a miss it lets go of everything, pauses, and starts with the table that was busy.
CREATE FUNCTION wi._take_locks(locks jsonb, patience interval) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    v_deadline timestamptz := clock_timestamp() + patience;
    v_lock jsonb;
    v_first jsonb := locks -> 0;
    v_holders text;
BEGIN
    -- This mode stops no reader or writer, so it can wait long enough to make autovacuum yield.
    PERFORM set_config('lock_timeout', '5s', true);
    FOR v_lock IN SELECT jsonb_array_elements(locks) LOOP
        EXECUTE format($q$LOCK TABLE wi.%I IN SHARE UPDATE EXCLUSIVE MODE$q$, v_lock ->> 0);
    END LOOP;

    PERFORM set_config('lock_timeout', '250ms', true);
    LOOP
        BEGIN
            v_lock := v_first;
            EXECUTE format($q$LOCK TABLE wi.%I IN %s MODE$q$, v_lock ->> 0, v_lock ->> 1);
            FOR v_lock IN SELECT jsonb_array_elements(locks) LOOP
                EXECUTE format($q$LOCK TABLE wi.%I IN %s MODE NOWAIT$q$,
                               v_lock ->> 0, v_lock ->> 1);
            END LOOP;
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            v_first := CASE WHEN v_lock = v_first THEN locks -> 0 ELSE v_lock END;
        END;
        EXIT WHEN clock_timestamp() > v_deadline;
        PERFORM pg_sleep(0.1 + random() * 0.4);
    END LOOP;

    SELECT string_agg(DISTINCT l.pid::text, ', ') INTO v_holders
    FROM pg_locks l
    WHERE l.relation = format($q$wi.%I$q$, v_lock ->> 0)::regclass AND l.granted
      AND l.database = (SELECT d.oid FROM pg_database d WHERE d.datname = current_database())
      AND l.pid <> pg_backend_pid();
    RAISE lock_not_available USING
        MESSAGE = concat('table ', v_lock ->> 0, ' stayed in use', ' by process ' || v_holders),
        HINT = 'Nothing was changed. End the long transaction, and upgrade again.';
END
$$;
