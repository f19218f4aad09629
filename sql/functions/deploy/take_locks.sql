-- The other transactions that use the schema's tables, or are waiting to. Vacuum is left out.
CREATE FUNCTION wi._lock_holders() RETURNS TABLE (relation oid, transaction text, pid integer)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT l.relation, l.virtualtransaction, l.pid
    FROM pg_locks l
    JOIN pg_class c ON c.oid = l.relation AND c.relnamespace = 'wi'::regnamespace
    JOIN pg_database d ON d.oid = l.database AND d.datname = current_database()
    WHERE l.pid IS DISTINCT FROM pg_backend_pid() AND l.mode <> 'ShareUpdateExclusiveLock'
$$;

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
    v_table regclass;
    v_in_the_way text[];
    v_busy boolean;
    v_pids text;
BEGIN
    -- This mode stops no reader or writer, so it can wait long enough to make autovacuum yield.
    PERFORM set_config('lock_timeout', '5s', true);
    FOR v_lock IN SELECT jsonb_array_elements(locks) LOOP
        EXECUTE format($q$LOCK TABLE wi.%I IN SHARE UPDATE EXCLUSIVE MODE$q$, v_lock ->> 0);
    END LOOP;

    -- An installer that hangs, or loses its network, must not keep the application out for good.
    PERFORM set_config('idle_in_transaction_session_timeout', '30s', true);
    PERFORM set_config('lock_timeout', '250ms', true);
    LOOP
        BEGIN
            v_lock := v_first;
            -- Without its partitions, each of which would be a further wait.
            EXECUTE format($q$LOCK TABLE ONLY wi.%I IN %s MODE$q$, v_lock ->> 0, v_lock ->> 1);
            FOR v_lock IN SELECT jsonb_array_elements(locks) LOOP
                EXECUTE format($q$LOCK TABLE wi.%I IN %s MODE NOWAIT$q$,
                               v_lock ->> 0, v_lock ->> 1);
            END LOOP;
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            v_first := CASE WHEN v_lock = v_first THEN locks -> 0 ELSE v_lock END;
        END;

        -- Calls queue behind a waiting upgrade, so it does not ask again while the same
        -- transactions are in its way.
        v_table := format($q$wi.%I$q$, v_lock ->> 0)::regclass;
        v_in_the_way := ARRAY(SELECT h.transaction FROM wi._lock_holders() h
                              WHERE h.relation = v_table);
        LOOP
            PERFORM pg_sleep(0.05 + random() * 0.2);
            SELECT count(*) > 0, string_agg(DISTINCT h.pid::text, ', ') INTO v_busy, v_pids
            FROM wi._lock_holders() h
            WHERE h.relation = v_table AND h.transaction = ANY (v_in_the_way);
            IF clock_timestamp() > v_deadline THEN
                RAISE lock_not_available USING
                    MESSAGE = concat(v_table, ' stayed in use', ' by process ' || v_pids),
                    HINT = 'Nothing was changed. End the long transaction, and upgrade again.';
            END IF;
            EXIT WHEN NOT v_busy;
        END LOOP;
    END LOOP;
END
$$;
