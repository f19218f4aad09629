CREATE FUNCTION wi._is_behind(item wi.work_items, namespace wi.namespaces) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (item.traversal_key, item.root_namespace_id, item.traversal_ids)
        <> (namespace.traversal_key, namespace.root_id, namespace.traversal_ids)
$$;

-- Locks the namespace's next items that are behind, at most `budget` of them, and moves its place
-- past them; with the last ones, takes it off the list. The caller must rewrite them.
-- NULL if another session has the namespace.
CREATE FUNCTION wi._claim_items_behind(namespace_id bigint, budget integer) RETURNS bigint[]
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    v_namespace wi.namespaces;
    v_place wi.stale_namespaces;
    v_wanted bigint[];
    v_ids bigint[];
    v_last_iid bigint;
BEGIN
    SELECT n.* INTO v_namespace FROM wi.namespaces n WHERE n.id = namespace_id
    FOR KEY SHARE SKIP LOCKED;
    SELECT s.* INTO v_place FROM wi.stale_namespaces s
    WHERE s.namespace_id = v_namespace.id AND s.stored_root_id = v_namespace.root_id
    FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;

    SELECT coalesce(array_agg(next.id), '{}'), max(next.iid) INTO v_wanted, v_last_iid
    FROM (
        SELECT i.id, i.iid FROM wi.work_items i
        WHERE i.namespace_id = namespace_id AND i.iid >= v_place.next_iid
            AND wi._is_behind(i, v_namespace)
        ORDER BY i.iid
        LIMIT budget
    ) next;
    v_ids := ARRAY(
        SELECT i.id FROM wi.work_items i WHERE i.id = ANY (v_wanted) AND i.namespace_id = namespace_id
        FOR NO KEY UPDATE SKIP LOCKED);
    IF cardinality(v_ids) < cardinality(v_wanted) THEN
        SELECT least(v_place.skipped_iid, min(i.iid)) INTO v_place.skipped_iid FROM wi.work_items i
        WHERE i.id = ANY (v_wanted) AND i.id <> ALL (v_ids) AND i.namespace_id = namespace_id;
    END IF;

    IF cardinality(v_wanted) = budget THEN
        v_place.next_iid := v_last_iid + 1;
    ELSE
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
    RETURN v_ids;
END
$$;

-- Rewrites up to `budget` items of the namespaces, and returns how many. It never waits for a lock.
CREATE FUNCTION wi._catch_up_namespaces(namespace_ids bigint[], budget integer) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    v_namespace_id bigint;
    v_ids bigint[] := '{}'::bigint[];
BEGIN
    FOR v_namespace_id IN
        SELECT s.namespace_id FROM wi.stale_namespaces s
        WHERE s.namespace_id = ANY (namespace_ids) AND s.stored_root_id = s.root_id
    LOOP
        v_ids := v_ids || wi._claim_items_behind(v_namespace_id, budget - cardinality(v_ids));
        EXIT WHEN cardinality(v_ids) = budget;
    END LOOP;
    PERFORM wi._refresh_paths(v_ids);
    RETURN cardinality(v_ids);
END
$$;

-- The items' trigger fills in the namespace's path, and descriptions and counts follow from that.
CREATE FUNCTION wi._refresh_paths(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF ids <> '{}' THEN
        UPDATE wi.work_items i SET traversal_key = NULL WHERE i.id = ANY (ids);
    END IF;
END
$$;

-- One batch for wi.maintain. What only another session can finish does not count as more to do, so
-- a loop over this ends instead of spinning while someone holds an item.
CREATE FUNCTION wi._catch_up() RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_budget integer := 250;
    v_namespace_id bigint;
    v_claimed bigint[];
    v_ids bigint[] := '{}'::bigint[];
BEGIN
    FOR v_namespace_id IN
        SELECT s.namespace_id FROM wi.stale_namespaces s WHERE s.stored_root_id = s.root_id
        ORDER BY s.namespace_id
    LOOP
        v_claimed := wi._claim_items_behind(v_namespace_id, v_budget);
        v_ids := v_ids || v_claimed;
        v_budget := v_budget - coalesce(cardinality(v_claimed), 0);
        EXIT WHEN v_budget = 0;
    END LOOP;
    PERFORM wi._refresh_paths(v_ids);
    RETURN v_ids <> '{}' AND EXISTS (SELECT FROM wi.stale_namespaces);
END
$$;
