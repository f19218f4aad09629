-- What a consumer has been given: every event up to the key (epoch, place, id), except those of the
-- `pending` transactions, which had not ended when that key was passed. Of these, `draining` have
-- ended since, and their events have been given up to (late_place, late_id).
CREATE TYPE wi._feed_position AS (
    -- The epoch that was current; 0 if the log was empty.
    issued_in bigint,
    -- Expired memberships have been reported up to this time.
    checked_at bigint,
    epoch bigint,
    place bigint,
    id bigint,
    -- When the event at the key occurred, to tell it from another that takes the key after a
    -- recovery to an earlier time.
    stamp bigint,
    late_place bigint,
    late_id bigint,
    pending bigint[],
    draining bigint[]
);

-- What this statement can see of the log: in the current `epoch`, the events placed before `bound`
-- whose transaction is not `running`, and all of the earlier epochs.
CREATE TYPE wi._feed_view AS (epoch bigint, bound bigint, running bigint[]);

CREATE FUNCTION wi._event_stamp(at timestamptz) RETURNS bigint
LANGUAGE sql STABLE AS $$ SELECT (extract(epoch FROM at) * 1000000)::bigint $$;

-- NULL while the log is empty.
CREATE FUNCTION wi._current_epoch() RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN wi._epoch_of(
        (SELECT e.tableoid FROM wi.work_item_events e ORDER BY e.epoch, e.place, e.id LIMIT 1));
END
$$;

CREATE FUNCTION wi._view_feed() RETURNS wi._feed_view
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_snapshot pg_snapshot := pg_current_snapshot();
    v_view wi._feed_view;
BEGIN
    v_view.epoch := coalesce(wi._current_epoch(), 0);
    IF pg_is_in_recovery() THEN
        -- A standby's pg_snapshot lists no running transaction, so only its xmin can be trusted.
        v_view.bound := pg_snapshot_xmin(v_snapshot)::text::bigint;
        v_view.running := '{}'::bigint[];
    ELSE
        -- The caller's own transaction can still write more, or roll back.
        v_view.bound := pg_snapshot_xmax(v_snapshot)::text::bigint;
        v_view.running := array_remove(
            ARRAY(SELECT x::text::bigint FROM pg_snapshot_xip(v_snapshot) x)
                || pg_current_xact_id_if_assigned()::text::bigint, NULL);
    END IF;
    RETURN v_view;
END
$$;

-- The epochs that have events, oldest first. There is one, unless the install has been restored.
CREATE FUNCTION wi._feed_epochs(current_epoch bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        WITH RECURSIVE first AS (
            (SELECT e.epoch, e.occurred_at FROM wi.work_item_events e
            ORDER BY e.epoch, e.place, e.id LIMIT 1)
            UNION ALL
            SELECT e.epoch, e.occurred_at FROM first, LATERAL (
                SELECT e.epoch, e.occurred_at FROM wi.work_item_events e
                WHERE e.epoch > first.epoch ORDER BY e.epoch, e.place, e.id LIMIT 1) e
        )
        SELECT first.epoch FROM first ORDER BY first.epoch = current_epoch, first.occurred_at);
END
$$;

CREATE FUNCTION wi._feed_start(view wi._feed_view) RETURNS wi._feed_position
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (view.epoch, wi._event_stamp(statement_timestamp()), 0::bigint, 0::bigint, 0::bigint,
        0::bigint, 0::bigint, 0::bigint, '{}'::bigint[], '{}'::bigint[]);
END
$$;

-- The position just after an event that was met in the log's order.
CREATE FUNCTION wi._feed_advanced(
    at wi._feed_position, view wi._feed_view, event wi.work_item_events
) RETURNS wi._feed_position
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_xid bigint;
BEGIN
    at.epoch := event.epoch;
    at.place := event.place;
    at.id := event.id;
    at.stamp := wi._event_stamp(event.occurred_at);
    at.pending := '{}'::bigint[];
    FOREACH v_xid IN ARRAY view.running LOOP
        IF event.epoch = view.epoch AND v_xid <= event.place THEN
            at.pending := at.pending || v_xid;
        END IF;
    END LOOP;
    RETURN at;
END
$$;

CREATE FUNCTION wi._write_feed_cursor(namespace_id bigint, at wi._feed_position) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN wi._cursor(concat('changes ', namespace_id), concat_ws('.',
        at.issued_in, at.checked_at, at.epoch, at.place, at.id, at.stamp, at.late_place, at.late_id,
        array_to_string(at.pending, '_'), array_to_string(at.draining, '_')));
END
$$;

CREATE FUNCTION wi._read_feed_cursor(namespace_id bigint, after text) RETURNS wi._feed_position
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_parts text[] := wi._cursor_parts(concat('changes ', namespace_id), after,
        '^(-?[0-9]{1,18}\.){8}([0-9]{1,18}(_[0-9]{1,18})*)?\.([0-9]{1,18}(_[0-9]{1,18})*)?$');
BEGIN
    RETURN (v_parts[1]::bigint, v_parts[2]::bigint, v_parts[3]::bigint, v_parts[4]::bigint,
        v_parts[5]::bigint, v_parts[6]::bigint, v_parts[7]::bigint, v_parts[8]::bigint,
        string_to_array(v_parts[9], '_')::bigint[], string_to_array(v_parts[10], '_')::bigint[]);
END
$$;

-- Whether the cursor has seen a commit that this snapshot has not.
CREATE FUNCTION wi._feed_is_ahead(at wi._feed_position, view wi._feed_view) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN at.epoch = view.epoch AND (at.place >= view.bound OR EXISTS (
        SELECT FROM unnest(view.running) x
        WHERE x <= at.place AND (x <> ALL (at.pending) OR x = ANY (at.draining))));
END
$$;

-- Refuses a cursor that this log did not lead to. One that is `ahead` of a standby or of an old
-- snapshot is checked once they have caught up.
CREATE FUNCTION wi._check_feed_position(at wi._feed_position, view wi._feed_view, ahead boolean)
RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_may_lag boolean :=
        pg_is_in_recovery() OR current_setting('transaction_isolation') NOT LIKE 'read %';
BEGIN
    IF at.issued_in NOT IN (0, view.epoch) AND view.epoch <> 0
        OR at.id <> 0 AND NOT (v_may_lag AND (ahead OR view.epoch = 0))
            AND NOT EXISTS (
                SELECT FROM wi.work_item_events e
                WHERE e.epoch = at.epoch AND e.place = at.place AND e.id = at.id
                    AND wi._event_stamp(e.occurred_at) = at.stamp)
            AND NOT EXISTS (
                SELECT FROM wi.history_horizons h
                WHERE h.epoch = at.epoch AND (h.place, h.id) >= (at.place, at.id))
    THEN
        PERFORM wi._fail('invalid_cursor',
            'the cursor is from before a restore, recovery or shard move, or another install''s',
            'Take a new cursor from feed_cursor, then list the items again.');
    END IF;
END
$$;
