-- The scans below return the first `wanted` events of one epoch with a key after (low_place,
-- low_id), up to and including (high_place, high_id), or going `backwards` the last, newest first.
-- Fewer than that means that there are no more.
CREATE TYPE wi._feed_range AS (
    epoch bigint, low_place bigint, low_id bigint, high_place bigint, high_id bigint
);

-- Inlined into its callers, which order by namespace_id first. An equality would drop that column
-- from the order, and let a plan walk the primary key and filter when ANALYZE has seen one tenant.
CREATE FUNCTION wi._namespace_events(namespace_id bigint, range wi._feed_range)
RETURNS SETOF wi.work_item_events
LANGUAGE sql STABLE AS $$
    SELECT e.* FROM wi.work_item_events e
    WHERE e.namespace_id = ANY (ARRAY[_namespace_events.namespace_id]) AND e.epoch = range.epoch
        AND (e.place, e.id) > (range.low_place, range.low_id)
        AND (e.place, e.id) <= (range.high_place, range.high_id)
$$;

-- Inlined too, and only one of its branches runs.
CREATE FUNCTION wi._first_events(
    namespace_id bigint, range wi._feed_range, backwards boolean, wanted integer
) RETURNS SETOF wi.work_item_events
LANGUAGE sql STABLE AS $$
    (SELECT e.* FROM wi._namespace_events(_first_events.namespace_id, range) e WHERE NOT backwards
    ORDER BY e.namespace_id, e.place, e.id LIMIT wanted)
    UNION ALL
    (SELECT e.* FROM wi._namespace_events(_first_events.namespace_id, range) e WHERE backwards
    ORDER BY e.namespace_id DESC, e.place DESC, e.id DESC LIMIT wanted)
$$;

CREATE FUNCTION wi._logged_events(range wi._feed_range) RETURNS SETOF wi.work_item_events
LANGUAGE sql STABLE AS $$
    SELECT e.* FROM wi.work_item_events e
    WHERE e.epoch = range.epoch AND (e.place, e.id) > (range.low_place, range.low_id)
        AND (e.place, e.id) <= (range.high_place, range.high_id)
$$;

-- Walks the whole log for `budget` rows. NULL if that did not settle the answer.
CREATE FUNCTION wi._probe_events(
    reader wi._feed_reader, range wi._feed_range, backwards boolean, wanted integer, budget integer
) RETURNS wi.work_item_events[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_events wi.work_item_events[] := ARRAY(
        SELECT e::wi.work_item_events
        FROM (
            (SELECT e.* FROM wi._logged_events(range) e WHERE NOT backwards
            ORDER BY e.place, e.id LIMIT budget)
            UNION ALL
            (SELECT e.* FROM wi._logged_events(range) e WHERE backwards
            ORDER BY e.place DESC, e.id DESC LIMIT budget)
        ) e
        WHERE e.work_item_id IS NOT NULL AND (
            SELECT n.traversal_key >= reader.low_key AND n.traversal_key < reader.high_key
                AND (n.traversal_ids && reader.member_of OR wi._effective_role(
                    reader.audience, NULL, n.visibility, n.items_members_only) IS NOT NULL)
            FROM wi.namespaces n WHERE n.id = e.namespace_id)
        LIMIT wanted);
BEGIN
    IF cardinality(v_events) < wanted THEN
        PERFORM FROM wi._logged_events(range) e ORDER BY e.place, e.id OFFSET budget LIMIT 1;
        IF FOUND THEN
            RETURN NULL;
        END IF;
    END IF;
    RETURN v_events;
END
$$;

-- Takes each namespace's first key, and reads only from the best `wanted` namespaces, down to the
-- worst of their keys.
CREATE FUNCTION wi._merge_events(
    namespace_ids bigint[], range wi._feed_range, backwards boolean, wanted integer
) RETURNS wi.work_item_events[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_sign integer := CASE WHEN backwards THEN -1 ELSE 1 END;
    v_places bigint[];
    v_ids bigint[];
BEGIN
    SELECT array_agg(best.namespace_id), array_agg(best.place), array_agg(best.id)
    INTO namespace_ids, v_places, v_ids
    FROM (
        SELECT n.id AS namespace_id, e.place, e.id
        FROM unnest(namespace_ids) n (id), wi._first_events(n.id, range, backwards, 1) e
        ORDER BY v_sign * e.place, v_sign * e.id
        LIMIT wanted
    ) best;
    IF cardinality(namespace_ids) = wanted AND backwards THEN
        range.low_place := v_places[wanted];
        range.low_id := v_ids[wanted] - 1;
    ELSIF cardinality(namespace_ids) = wanted THEN
        range.high_place := v_places[wanted];
        range.high_id := v_ids[wanted];
    END IF;

    RETURN ARRAY(
        SELECT e::wi.work_item_events
        FROM unnest(namespace_ids) n (id), wi._first_events(n.id, range, backwards, wanted) e
        ORDER BY v_sign * e.place, v_sign * e.id
        LIMIT wanted);
END
$$;

CREATE FUNCTION wi._scan_item_events(
    reader wi._feed_reader, range wi._feed_range, backwards boolean, wanted integer
) RETURNS wi.work_item_events[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_most integer := 16;
    v_namespace_ids bigint[];
    v_events wi.work_item_events[];
BEGIN
    -- A probe may waste a few rows for each namespace that a merge would visit. The subtree is
    -- counted only as far as the probes need, so a busy one never pays for its size.
    LOOP
        v_namespace_ids := wi._feed_namespaces(reader, v_most);
        IF cardinality(v_namespace_ids) < v_most THEN
            RETURN wi._merge_events(v_namespace_ids, range, backwards, wanted);
        END IF;
        v_events := wi._probe_events(reader, range, backwards, wanted, 2 * (v_most + wanted));
        IF v_events IS NOT NULL THEN
            RETURN v_events;
        END IF;
        v_most := v_most * 8;
    END LOOP;
END
$$;

-- Other users' memberships are most of the resyncs, and concern only owners.
CREATE FUNCTION wi._scan_resyncs(reader wi._feed_reader, range wi._feed_range, wanted integer)
RETURNS wi.work_item_events[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_top wi.namespaces := reader.top;
BEGIN
    IF v_top.id IS NULL THEN
        RETURN ARRAY(
            SELECT e::wi.work_item_events FROM wi._logged_events(range) e
            WHERE e.work_item_id IS NULL AND e.other_namespace_id IS NULL
                AND (e.user_id IS NULL OR e.user_id = reader.actor OR reader.owns_any)
            ORDER BY e.place, e.id
            LIMIT wanted);
    END IF;
    RETURN ARRAY(
        SELECT e::wi.work_item_events
        FROM unnest(ARRAY[0, -v_top.root_id]) n (id), LATERAL (
            SELECT e.* FROM wi._namespace_events(n.id, range) e
            WHERE (e.user_id IS NULL OR e.user_id = reader.actor OR reader.owns_any)
                AND (e.namespace_id = 0 OR e.data -> 'above' @> to_jsonb(v_top.id)
                    OR (e.data ->> 'namespace_id')::bigint = ANY (v_top.traversal_ids))
            ORDER BY e.namespace_id, e.place, e.id
            LIMIT wanted
        ) e
        ORDER BY e.place, e.id
        LIMIT wanted);
END
$$;

-- The events that might concern the reader. Scope goes by the namespace tree as it now stands.
CREATE FUNCTION wi._scan_events(reader wi._feed_reader, range wi._feed_range, wanted integer)
RETURNS wi.work_item_events[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_events wi.work_item_events[] := wi._scan_item_events(reader, range, false, wanted);
    v_resyncs wi.work_item_events[];
BEGIN
    IF cardinality(v_events) = wanted THEN
        range.high_place := (v_events[wanted]).place;
        range.high_id := (v_events[wanted]).id;
    END IF;
    v_resyncs := wi._scan_resyncs(reader, range, wanted);
    IF cardinality(v_resyncs) = 0 THEN
        RETURN v_events;
    END IF;
    RETURN ARRAY(SELECT e FROM unnest(v_events || v_resyncs) e ORDER BY e.place, e.id LIMIT wanted);
END
$$;
