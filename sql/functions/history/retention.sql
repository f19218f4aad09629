CREATE FUNCTION wi.set_history_retention(actor bigint, retention interval) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._require_system(actor, 'set the retention of history');
    IF retention NOT BETWEEN interval '0' AND interval '1000 years' THEN
        PERFORM wi._fail('invalid_argument', 'retention must be from 0 to 1000 years, or null');
    ELSIF retention IS NULL THEN
        DELETE FROM wi.history_settings s;
    ELSE
        INSERT INTO wi.history_settings AS s (retention) VALUES (set_history_retention.retention)
        ON CONFLICT (only_row) DO UPDATE SET retention = excluded.retention;
    END IF;
END
$$;

COMMENT ON FUNCTION wi.set_history_retention IS
    'Makes maintain remove history and feed entries older than this. NULL, the default, keeps them '
    'for good. For the system actor only.';

-- Deletes the events, and notes the last of each namespace so that no cursor passes over the gap
-- unawares.
CREATE FUNCTION wi._remove_events(epochs bigint[], places bigint[], ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    WITH removed AS (
        DELETE FROM wi.work_item_events e
        -- As a join, a cached plan could read the whole log for each batch.
        WHERE e.ctid = ANY (ARRAY(
            SELECT (
                SELECT k.ctid FROM wi.work_item_events k
                WHERE k.epoch = doomed.epoch AND k.place = doomed.place AND k.id = doomed.id)
            FROM unnest(epochs, places, ids) doomed (epoch, place, id)))
        RETURNING e.namespace_id, e.epoch, e.place, e.id, e.occurred_at
    )
    INSERT INTO wi.history_horizons AS h (namespace_id, epoch, place, id, occurred_at)
    SELECT DISTINCT ON (r.namespace_id, r.epoch) r.* FROM removed r
    ORDER BY r.namespace_id, r.epoch, r.place DESC, r.id DESC
    ON CONFLICT (namespace_id, epoch) DO UPDATE
    SET place = excluded.place, id = excluded.id, occurred_at = excluded.occurred_at
    WHERE (excluded.place, excluded.id) > (h.place, h.id);
END
$$;

-- The start of the log that is past the retention: up to `most` events, stopping at the first that
-- is not, and before the place of any running transaction.
CREATE FUNCTION wi._expired_events(most integer) RETURNS SETOF wi.work_item_events
LANGUAGE plpgsql STABLE SET timezone = 'UTC' AS $$
DECLARE
    v_cutoff timestamptz := (SELECT statement_timestamp() - s.retention FROM wi.history_settings s);
    v_current bigint;
    v_epoch bigint;
    v_bound bigint := 9223372036854775807;
    v_event wi.work_item_events;
BEGIN
    IF v_cutoff IS NULL THEN
        RETURN;
    END IF;
    v_current := wi._current_epoch();
    v_epoch := (wi._feed_epochs(v_current))[1];
    IF v_epoch = v_current THEN
        v_bound := pg_snapshot_xmin(pg_current_snapshot())::text::bigint;
    END IF;
    FOR v_event IN
        SELECT e.* FROM wi.work_item_events e WHERE e.epoch = v_epoch AND e.place < v_bound
        ORDER BY e.place, e.id LIMIT most
    LOOP
        EXIT WHEN v_event.occurred_at >= v_cutoff;
        RETURN NEXT v_event;
    END LOOP;
END
$$;

CREATE FUNCTION wi._prune_history() RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_expired record;
BEGIN
    IF NOT EXISTS (SELECT FROM wi._expired_events(1)) THEN
        RETURN false;
    END IF;
    PERFORM FROM wi.history_settings s FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    SELECT array_agg(e.epoch) AS epochs, array_agg(e.place) AS places, array_agg(e.id) AS ids
    INTO v_expired FROM wi._expired_events(2000) e;
    PERFORM wi._remove_events(v_expired.epochs, v_expired.places, v_expired.ids);
    RETURN EXISTS (SELECT FROM wi._expired_events(1));
END
$$;

-- An item that had moved out keeps its history.
CREATE FUNCTION wi._forget_history(namespace_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._remove_events(array_agg(e.epoch), array_agg(e.place), array_agg(e.id))
    FROM wi.work_item_events e
    WHERE e.namespace_id = ANY (namespace_ids)
        AND (SELECT i.id FROM wi.work_items i WHERE i.id = e.work_item_id) IS NULL;
END
$$;

-- Counts no further than 100,000, to keep a status report quick.
CREATE FUNCTION wi._history_backlog(OUT amount bigint, OUT oldest timestamptz)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT count(*), min(e.occurred_at) INTO amount, oldest FROM wi._expired_events(100000) e;
END
$$;
