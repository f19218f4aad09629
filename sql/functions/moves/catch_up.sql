CREATE FUNCTION wi._is_behind(item wi.work_items, namespace wi.namespaces) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (item.traversal_key, item.root_namespace_id, item.traversal_ids)
        <> (namespace.traversal_key, namespace.root_id, namespace.traversal_ids)
$$;

-- Locks the namespace's next items that are behind, as far as the budget goes, and moves its place
-- past them; after the last ones, takes it off the list. The caller must rewrite them. `ids` is
-- NULL if it got nowhere: nothing is left, or other sessions hold what is.
--
-- An item costs 1. One that changes root has its text indexed again, and costs 1 more for each kB.
CREATE FUNCTION wi._claim_items_behind(
    namespace_id bigint, budget integer, OUT ids bigint[], OUT cost integer
)
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    v_namespace wi.namespaces;
    v_place wi.stale_namespaces;
    v_last_iid bigint;
    v_wanted bigint[];
    v_ids bigint[];
BEGIN
    SELECT n.* INTO v_namespace FROM wi.namespaces n WHERE n.id = namespace_id
    FOR KEY SHARE SKIP LOCKED;
    SELECT s.* INTO v_place FROM wi.stale_namespaces s
    WHERE s.namespace_id = v_namespace.id AND s.stored_root_id = v_namespace.root_id
    FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN;
    END IF;

    -- After a move back few items are behind, so the look ahead has a bound of its own.
    -- It counts items, since imported numbers can lie far apart.
    SELECT max(ahead.iid) INTO v_last_iid FROM (
        SELECT i.iid FROM wi.work_items i
        WHERE i.namespace_id = namespace_id AND i.iid >= v_place.next_iid
        ORDER BY i.iid
        LIMIT 1000
    ) ahead;
    SELECT coalesce(array_agg(behind.id), '{}'),
        CASE WHEN max(behind.total) >= budget THEN max(behind.iid) ELSE v_last_iid END,
        max(behind.total)
    INTO v_wanted, v_last_iid, cost
    FROM (
        SELECT i.id, i.iid, priced.cost,
            sum(priced.cost) OVER (ORDER BY i.iid ROWS UNBOUNDED PRECEDING) AS total
        FROM wi.work_items i, LATERAL (
            SELECT 1 + coalesce(max(octet_length(d.description)) / 1000, 0) AS cost
            FROM wi.work_item_descriptions d
            WHERE i.root_namespace_id <> v_namespace.root_id
                AND d.work_item_id = i.id AND d.root_namespace_id = i.root_namespace_id
        ) priced
        WHERE i.namespace_id = namespace_id AND i.iid BETWEEN v_place.next_iid AND v_last_iid
            AND wi._is_behind(i, v_namespace)
        ORDER BY i.iid
        LIMIT budget
    ) behind
    WHERE behind.total - behind.cost < budget;
    -- An item that has left the namespace since then is not ours to rewrite. (The sum keeps the
    -- plan on the primary key.)
    v_ids := ARRAY(
        SELECT i.id FROM wi.work_items i
        WHERE i.id = ANY (v_wanted) AND i.namespace_id + 0 = namespace_id
        FOR NO KEY UPDATE SKIP LOCKED);
    IF cardinality(v_ids) < cardinality(v_wanted) THEN
        SELECT least(v_place.skipped_iid, min(i.iid)) INTO v_place.skipped_iid FROM wi.work_items i
        WHERE i.id = ANY (v_wanted) AND i.id <> ALL (v_ids) AND i.namespace_id + 0 = namespace_id;
    END IF;
    IF v_ids <> '{}' OR v_place.skipped_iid IS NULL THEN
        ids := v_ids;
    END IF;

    SELECT min(i.iid) INTO v_place.next_iid FROM wi.work_items i
    WHERE i.namespace_id = namespace_id AND i.iid > v_last_iid;
    IF v_place.next_iid IS NULL THEN
        v_place.next_iid := v_place.skipped_iid;
        v_place.skipped_iid := NULL;
    END IF;
    IF v_place.next_iid IS NULL THEN
        DELETE FROM wi.stale_namespaces s WHERE s.namespace_id = namespace_id;
    ELSE
        UPDATE wi.stale_namespaces s
        SET next_iid = v_place.next_iid, skipped_iid = v_place.skipped_iid
        WHERE s.namespace_id = namespace_id AND s.stored_root_id = v_place.stored_root_id;
    END IF;
END
$$;

-- The items' trigger fills in the namespace's path, and descriptions and counts follow from that.
CREATE FUNCTION wi._refresh_paths(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_stored_root_ids bigint[] := ARRAY(
        SELECT DISTINCT i.root_namespace_id FROM wi.work_items i WHERE i.id = ANY (ids));
BEGIN
    UPDATE wi.work_items i SET traversal_key = NULL WHERE i.id = ANY (ids);
    PERFORM wi._drop_empty_counts(v_stored_root_ids);
END
$$;

-- Rewrites one batch of the namespaces' items, and says whether it got anywhere. It never waits for
-- a lock, so it cannot deadlock, and a writer waits for it one batch at most.
CREATE FUNCTION wi._catch_up(namespace_ids bigint[]) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_batch constant integer := 250;
    v_budget integer := v_batch;
    v_namespace_id bigint;
    v_claimed record;
    v_ids bigint[] := '{}'::bigint[];
BEGIN
    <<batch>>
    FOREACH v_namespace_id IN ARRAY namespace_ids LOOP
        LOOP
            v_claimed := wi._claim_items_behind(v_namespace_id, v_budget);
            EXIT WHEN v_claimed.ids IS NULL;
            v_ids := v_ids || v_claimed.ids;
            v_budget := v_budget - greatest(v_claimed.cost, 5);
            EXIT batch WHEN v_budget <= 0;
            -- A second pass would find the items that are claimed, but not yet rewritten.
            EXIT WHEN v_claimed.ids <> '{}';
        END LOOP;
    END LOOP;
    IF v_ids <> '{}' THEN
        PERFORM wi._refresh_paths(v_ids);
    END IF;
    RETURN v_budget < v_batch;
END
$$;

-- The step of wi.maintain. What only another session can finish does not count as more to do, so a
-- loop over this ends instead of spinning while someone holds an item.
CREATE FUNCTION wi._catch_up_next() RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := ARRAY(
        SELECT s.namespace_id FROM wi.stale_namespaces s WHERE s.stored_root_id = s.root_id
        ORDER BY s.moved_at, s.namespace_id);
BEGIN
    IF NOT wi._catch_up(v_ids) THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM wi.stale_namespaces);
END
$$;

-- A small move is not left behind, unless its texts are long.
CREATE FUNCTION wi._catch_up_if_small(namespace_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := ARRAY(
        SELECT DISTINCT s.namespace_id FROM wi.stale_namespaces s
        WHERE s.namespace_id = ANY (namespace_ids));
BEGIN
    IF NOT EXISTS (
        SELECT FROM unnest(v_ids) stale (id), LATERAL (
            SELECT FROM wi.work_items i WHERE i.namespace_id = stale.id LIMIT 101) first_items
        OFFSET 100)
    THEN
        FOR v_batch IN 1..4 LOOP
            EXIT WHEN NOT wi._catch_up(v_ids);
        END LOOP;
    END IF;
END
$$;
