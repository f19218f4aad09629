-- Moves the oldest events into leaves, for their roots and for the install, until `deadline`.
-- It deletes exactly the ids that it read, so an event that commits meanwhile waits its turn.
-- Returns whether a backlog remains.
CREATE FUNCTION wi._fold_usage(kept_from date, deadline timestamptz) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_group record;
    v_install wi._sketch[] := '{}'::wi._sketch[];
BEGIN
    FOR v_group IN
        SELECT g.*,
            lead(false, 1, true) OVER leaf AS ends_leaf,
            count(*) OVER () = 1000 OR sum(cardinality(g.ids)) OVER () = 50000 AS is_backlog,
            -- Its definition or root may have been removed while the event was in flight.
            g.day >= kept_from AND (
                SELECT c.kind = 'event' FROM wi.usage_counters c WHERE c.name = g.event) AS counts,
            (SELECT true FROM wi.namespaces n WHERE n.id = g.root_id) AS has_root
        FROM (
            SELECT e.day, e.event, e.type, e.root_id, array_agg(e.id) AS ids,
                array_agg(wi._usage_token(e.user_id)) AS tokens
            FROM (SELECT * FROM wi.usage_events q ORDER BY q.day, q.root_id LIMIT 50000) e
            GROUP BY e.day, e.event, e.type, e.root_id
            ORDER BY e.day, e.event, e.type, e.root_id
            LIMIT 1000) g
        WINDOW leaf AS (PARTITION BY g.day, g.event, g.type ORDER BY g.root_id)
        ORDER BY g.day, g.event, g.type, g.root_id
    LOOP
        DELETE FROM wi.usage_events e WHERE e.id = ANY (v_group.ids);
        IF v_group.counts THEN
            IF v_group.has_root THEN
                PERFORM wi._add_to_leaf(
                    v_group.root_id, v_group.event, v_group.day, v_group.type,
                    wi._sketch_of(v_group.tokens));
            END IF;
            v_install := v_install || wi._sketch_of(v_group.tokens);
            CONTINUE WHEN NOT v_group.ends_leaf;
            PERFORM wi._add_to_leaf(
                0, v_group.event, v_group.day, v_group.type, wi._sketch_union(v_install));
            v_install := '{}';
        END IF;
        IF clock_timestamp() > deadline THEN
            RETURN true;
        END IF;
    END LOOP;
    RETURN FOUND AND v_group.is_backlog;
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

-- One slice of expiring, folding and rolling up, of about a quarter of a second. Returns whether
-- more is left, not counting events that arrived meanwhile: a caller that loops while it is true
-- must be able to stop on a busy system. A session that finds another at work does nothing.
CREATE FUNCTION wi._maintain_usage() RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_deadline timestamptz := clock_timestamp() + INTERVAL '250 milliseconds';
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
    END IF;
    v_expired := ARRAY(
        SELECT s.id FROM wi.usage_sketches s WHERE s.first_day + 0 < v_kept_from
        ORDER BY s.first_day + 0 LIMIT 2000);
    DELETE FROM wi.usage_sketches s WHERE s.id = ANY (v_expired);

    -- Roll-ups wait while there is a backlog, so that each day is rolled up once, not once a slice.
    IF wi._fold_usage(v_kept_from, v_deadline) THEN
        RETURN true;
    END IF;
    LOOP
        SELECT r.* INTO v_rollup
        FROM wi.usage_rollups r
        WHERE r.stale_days IS DISTINCT FROM '{}'
        LIMIT 1;
        EXIT WHEN NOT FOUND;
        PERFORM wi._roll_up(v_rollup, v_kept_from);
        EXIT WHEN clock_timestamp() > v_deadline;
    END LOOP;
    RETURN wi._usage_has_work();
END
$$;
