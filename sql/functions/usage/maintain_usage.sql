-- Moves events into leaves, for their roots and for the install, for a quarter of a second. The
-- leaf that has waited longest goes first, so that under load none is passed over for ever. It
-- deletes exactly the ids that it read: an event that commits meanwhile waits its turn.
CREATE FUNCTION wi._fold_usage(kept_from date, OUT has_more boolean, OUT is_backlog boolean)
LANGUAGE plpgsql AS $$
DECLARE
    v_deadline timestamptz;
    v_leaf record;
    v_root record;
    v_install wi._sketch[];
BEGIN
    has_more := false;
    is_backlog := false;
    FOR v_leaf IN
        SELECT e.day, e.event, e.type, array_agg(e.id) AS ids, array_agg(e.root_id) AS root_ids,
            array_agg(wi._usage_token(e.user_id)) AS tokens,
            sum(count(*)) OVER () = 50000 AS is_full_batch,
            -- Its definition, like its root below, may have gone while the event was in flight.
            e.day >= kept_from AND (
                SELECT c.kind = 'event' FROM wi.usage_counters c WHERE c.name = e.event) AS counts
        FROM (SELECT * FROM wi.usage_events q ORDER BY q.day, q.root_id LIMIT 50000) e
        GROUP BY e.day, e.event, e.type
        ORDER BY min(e.id)
    LOOP
        v_deadline := coalesce(v_deadline, clock_timestamp() + INTERVAL '250 milliseconds');
        is_backlog := v_leaf.is_full_batch;
        v_install := '{}'::wi._sketch[];
        FOR v_root IN
            SELECT e.root_id, array_agg(e.id) AS ids, wi._sketch_of(array_agg(e.token)) AS users,
                (SELECT true FROM wi.namespaces n WHERE n.id = e.root_id) AS is_there
            FROM unnest(v_leaf.ids, v_leaf.root_ids, v_leaf.tokens) e (id, root_id, token)
            GROUP BY e.root_id
            ORDER BY min(e.id)
        LOOP
            DELETE FROM wi.usage_events e WHERE e.id = ANY (v_root.ids);
            IF v_leaf.counts AND v_root.is_there THEN
                PERFORM wi._add_to_leaf(
                    v_root.root_id, v_leaf.event, v_leaf.day, v_leaf.type, v_root.users);
            END IF;
            v_install := array_append(v_install, v_root.users);
            has_more := clock_timestamp() > v_deadline;
            EXIT WHEN has_more;
        END LOOP;
        IF v_leaf.counts THEN
            PERFORM wi._add_to_leaf(
                0, v_leaf.event, v_leaf.day, v_leaf.type, wi._sketch_union(v_install));
        END IF;
        EXIT WHEN has_more;
    END LOOP;
    has_more := has_more OR is_backlog;
END
$$;

-- The first day that a retention keeps, today being the last.
CREATE FUNCTION wi._usage_cutoff(retention_days integer) RETURNS date
LANGUAGE sql STABLE AS $$
    SELECT wi._utc_day(now()) - retention_days + 1
$$;

CREATE FUNCTION wi._usage_has_work() RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_state wi.usage_state;
BEGIN
    SELECT s.* INTO STRICT v_state FROM wi.usage_state s;
    IF wi._usage_cutoff(v_state.retention_days) > v_state.kept_from THEN
        RETURN true;
    END IF;
    RETURN EXISTS (SELECT FROM wi.usage_rollups r WHERE r.stale_days IS DISTINCT FROM '{}')
        OR ((SELECT min(s.first_day + 0) FROM wi.usage_sketches s) < v_state.kept_from) IS TRUE;
END
$$;

-- One slice of expiring, folding and rolling up, of about a third of a second. Returns whether
-- more is left, not counting events that arrived meanwhile: a caller that loops while it is true
-- must be able to stop on a busy system. A session that finds another at work does nothing.
CREATE FUNCTION wi._maintain_usage() RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_started timestamptz := clock_timestamp();
    v_fold record;
    v_state wi.usage_state;
    v_kept_from date;
    v_expired bigint[];
    v_rollup wi.usage_rollups;
BEGIN
    IF NOT wi._usage_has_work() AND NOT EXISTS (SELECT FROM wi.usage_events) THEN
        RETURN false;
    END IF;
    PERFORM FROM wi.usage_state s WHERE s.id FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    v_state := wi._lock_usage();

    v_kept_from := greatest(v_state.kept_from, wi._usage_cutoff(v_state.retention_days));
    IF v_kept_from > v_state.kept_from THEN
        UPDATE wi.usage_state SET kept_from = v_kept_from;
        UPDATE wi.usage_state s SET whole_from = greatest(s.whole_from, v_kept_from)
        WHERE EXISTS (SELECT FROM wi.usage_sketches k WHERE k.first_day + 0 < v_kept_from)
            OR EXISTS (SELECT FROM wi.usage_events e WHERE e.day < v_kept_from);
    END IF;
    v_expired := ARRAY(
        SELECT s.id FROM wi.usage_sketches s WHERE s.first_day + 0 < v_kept_from
        ORDER BY s.first_day + 0 LIMIT 2000);
    DELETE FROM wi.usage_sketches s WHERE s.id = ANY (v_expired);

    v_fold := wi._fold_usage(v_kept_from);
    -- Roll-ups wait for a backlog to clear, so that each day is rolled up once, not once a slice.
    IF v_fold.is_backlog THEN
        RETURN true;
    END IF;
    LOOP
        SELECT r.* INTO v_rollup
        FROM wi.usage_rollups r
        WHERE r.stale_days IS DISTINCT FROM '{}'
        ORDER BY r.rolled_at
        LIMIT 1;
        EXIT WHEN NOT FOUND;
        PERFORM wi._roll_up(v_rollup, v_kept_from);
        EXIT WHEN clock_timestamp() > v_started + INTERVAL '350 milliseconds';
    END LOOP;
    RETURN v_fold.has_more OR wi._usage_has_work();
END
$$;
