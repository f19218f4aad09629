-- Creates in one namespace queue here.
CREATE FUNCTION wi._lock_counters(namespace_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM wi.namespace_counters c WHERE c.namespace_id = ANY (namespace_ids)
    ORDER BY c.namespace_id FOR NO KEY UPDATE;
    IF wi._adopt_is_cut_over() THEN
        -- An adoption's trigger brings in the numbers that the legacy application has taken.
        UPDATE wi.namespace_counters c SET last_iid = c.last_iid
        WHERE c.namespace_id = ANY (namespace_ids);
    END IF;
END
$$;

-- The id of the item that has a number now. Asked for an equal number, a plan that was made while
-- the table was small takes any index that starts with the namespace, and reads all its items.
CREATE FUNCTION wi._item_numbered(namespace_id bigint, iid bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT CASE WHEN i.iid = _item_numbered.iid THEN i.id END FROM wi.work_items i
        WHERE i.namespace_id = _item_numbered.namespace_id AND i.iid >= _item_numbered.iid
        ORDER BY i.iid
        LIMIT 1);
END
$$;

-- The items, each one without a number given its namespace's next, in order. The caller holds the
-- counters, and wi._track_numbers advances them.
CREATE FUNCTION wi._numbered(items wi.work_items[]) RETURNS wi.work_items[]
LANGUAGE plpgsql AS $$
DECLARE
    v_item wi.work_items;
    v_numbered record;
BEGIN
    FOR v_numbered IN
        SELECT i.ordinality AS place, i.iid AS given,
            greatest(
                max(i.iid) OVER (PARTITION BY i.namespace_id),
                (SELECT c.last_iid FROM wi.namespace_counters c
                    WHERE c.namespace_id = i.namespace_id)
            ) + row_number() OVER alike AS next,
            row_number() OVER alike > 1 AS repeated
        FROM (SELECT i.namespace_id, i.iid, i.ordinality FROM unnest(items) WITH ORDINALITY i) i
        WINDOW alike AS (PARTITION BY i.namespace_id, i.iid ORDER BY i.ordinality)
    LOOP
        v_item := items[v_numbered.place];
        IF v_numbered.given IS NULL THEN
            v_item.iid := v_numbered.next;
            items[v_numbered.place] := v_item;
        ELSIF v_numbered.repeated OR wi._item_numbered(v_item.namespace_id, v_item.iid) IS NOT NULL
        THEN
            PERFORM wi._number_taken(v_item.namespace_id, v_item.iid);
        END IF;
    END LOOP;
    RETURN items;
END
$$;

-- New items with their numbers and ranks, and the counters advanced.
CREATE FUNCTION wi._take_numbers(items wi.work_items[]) RETURNS wi.work_items[]
LANGUAGE plpgsql AS $$
DECLARE
    v_item wi.work_items;
    v_namespace_id bigint := (items[1]).namespace_id;
    v_before bigint;
BEGIN
    FOREACH v_item IN ARRAY items LOOP
        IF v_item.iid IS NOT NULL OR v_item.namespace_id <> v_namespace_id THEN
            v_namespace_id := NULL;
            EXIT;
        END IF;
    END LOOP;
    IF v_namespace_id IS NOT NULL THEN
        UPDATE wi.namespace_counters c SET last_iid = c.last_iid + cardinality(items)
        WHERE c.namespace_id = v_namespace_id
        RETURNING c.last_iid - cardinality(items) INTO v_before;
    ELSE
        PERFORM wi._lock_counters(ARRAY(SELECT DISTINCT i.namespace_id FROM unnest(items) i));
        items := wi._numbered(items);
        PERFORM wi._track_numbers(NULL, items);
    END IF;

    FOR v_index IN 1..cardinality(items) LOOP
        v_item := items[v_index];
        v_item.iid := coalesce(v_item.iid, v_before + v_index);
        v_item.rank := wi._last_rank(v_index);
        items[v_index] := v_item;
    END LOOP;
    RETURN items;
END
$$;

CREATE FUNCTION wi._number_taken(namespace_id bigint, iid bigint) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail('already_exists', format('the number %s has been used in %s', iid,
        wi._quote((SELECT n.path FROM wi.namespaces n WHERE n.id = namespace_id))));
END
$$;

-- Keeps the counters at the highest number used, and refuses a number that was retired.
CREATE FUNCTION wi._claim_numbers(namespace_ids bigint[], iids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_claim record;
    v_retired bigint;
BEGIN
    IF wi._adopt_deferring() THEN
        PERFORM wi._adopt_note_numbers(namespace_ids, iids);
        RETURN;
    END IF;
    FOR v_claim IN
        SELECT c.namespace_id, min(c.iid) AS lowest, max(c.iid) AS highest, array_agg(c.iid) AS iids
        FROM unnest(namespace_ids, iids) c (namespace_id, iid)
        GROUP BY c.namespace_id ORDER BY c.namespace_id
    LOOP
        UPDATE wi.namespace_counters c SET last_iid = v_claim.highest
        WHERE c.namespace_id = v_claim.namespace_id AND c.last_iid < v_claim.lowest;
        CONTINUE WHEN FOUND;

        UPDATE wi.namespace_counters c SET last_iid = greatest(c.last_iid, v_claim.highest)
        WHERE c.namespace_id = v_claim.namespace_id;
        SELECT min(r.iid) INTO v_retired FROM wi.retired_numbers r
        WHERE r.namespace_id = v_claim.namespace_id AND r.iid = ANY (v_claim.iids);
        IF v_retired IS NOT NULL THEN
            PERFORM wi._number_taken(v_claim.namespace_id, v_retired);
        END IF;
    END LOOP;
END
$$;

-- Claims the numbers that items arrived at, and retires those that they left.
CREATE FUNCTION wi._track_numbers(old_items wi.work_items[], new_items wi.work_items[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi.work_items;
    v_new wi.work_items;
    v_namespace_ids bigint[] := '{}'::bigint[];
    v_iids bigint[] := '{}'::bigint[];
BEGIN
    FOR v_index IN 1..coalesce(cardinality(new_items), cardinality(old_items)) LOOP
        v_old := old_items[v_index];
        v_new := new_items[v_index];
        CONTINUE WHEN v_old.namespace_id = v_new.namespace_id AND v_old.iid = v_new.iid;
        IF v_old.id IS NOT NULL THEN
            INSERT INTO wi.retired_numbers (namespace_id, iid, work_item_id)
            SELECT n.id, v_old.iid, v_new.id FROM wi.namespaces n WHERE n.id = v_old.namespace_id;
        END IF;
        IF v_new.id IS NOT NULL THEN
            v_namespace_ids := v_namespace_ids || v_new.namespace_id;
            v_iids := v_iids || v_new.iid;
        END IF;
    END LOOP;
    IF v_iids <> '{}' THEN
        PERFORM wi._claim_numbers(v_namespace_ids, v_iids);
    END IF;
END
$$;

-- A rank after every one handed out before: the clock, with room for items to be put in between.
CREATE FUNCTION wi._last_rank(place integer) RETURNS bigint
LANGUAGE sql AS $$
    SELECT ((extract(epoch FROM clock_timestamp()) * 1000000)::bigint + place) * 1024
$$;
