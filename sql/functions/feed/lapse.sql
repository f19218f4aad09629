-- What no event announces: since the cursor was made, a membership of the reader has expired, or
-- retention has removed events that it had not been given. Returns the reason for a resync, if
-- any, and the position after it.
CREATE FUNCTION wi._feed_lapse(reader wi._feed_reader, INOUT at wi._feed_position, OUT reason text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_now timestamptz := statement_timestamp();
    v_oldest_pending bigint := (SELECT min(x) FROM unnest(at.pending) x);
    v_low_place bigint := coalesce(v_oldest_pending, at.place);
    v_low_id bigint := CASE WHEN v_oldest_pending IS NULL THEN at.id ELSE 0 END;
    v_horizon wi.history_horizons;
BEGIN
    PERFORM FROM wi.members m JOIN wi.namespaces n ON n.id = m.namespace_id
    WHERE m.user_id = reader.actor AND CASE WHEN m.expires_at <= v_now AND isfinite(m.expires_at)
            THEN wi._event_stamp(m.expires_at) > at.checked_at END
        AND (starts_with(n.traversal_key, reader.low_key)
            OR n.id = ANY ((reader.top).traversal_ids));
    IF FOUND THEN
        reason := 'membership';
    END IF;
    at.checked_at := greatest(at.checked_at, wi._event_stamp(v_now));

    SELECT h.* INTO v_horizon FROM wi.history_horizons h
    WHERE (h.epoch = at.epoch AND (h.place, h.id) > (v_low_place, v_low_id)
            OR (h.epoch < at.epoch OR h.epoch > at.epoch)
                AND wi._event_stamp(h.occurred_at) > at.stamp)
        AND CASE WHEN h.namespace_id > 0
            THEN (SELECT starts_with(n.traversal_key, reader.low_key)
                FROM wi.namespaces n WHERE n.id = h.namespace_id)
            ELSE (h.namespace_id IN (0, -(reader.top).root_id)) IS NOT FALSE
        END
    ORDER BY max(h.occurred_at) OVER (PARTITION BY h.epoch) DESC, h.place DESC, h.id DESC
    LIMIT 1;
    IF NOT FOUND THEN
        RETURN;
    END IF;

    -- Retention passes no running transaction, so the consumer's new listing covers these.
    reason := 'retention';
    at.pending := ARRAY(
        SELECT x FROM unnest(at.pending) x
        WHERE v_horizon.epoch = at.epoch AND x > v_horizon.place);
    at.draining := ARRAY(SELECT x FROM unnest(at.draining) x WHERE x = ANY (at.pending));
    IF at.draining = '{}' THEN
        at.late_place := 0;
        at.late_id := 0;
    END IF;
    IF v_horizon.epoch <> at.epoch OR (v_horizon.place, v_horizon.id) > (at.place, at.id) THEN
        at.epoch := v_horizon.epoch;
        at.place := v_horizon.place;
        at.id := v_horizon.id;
        at.stamp := wi._event_stamp(v_horizon.occurred_at);
    END IF;
END
$$;
