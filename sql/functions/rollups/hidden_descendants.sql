-- The tally keys of those descendants that the actor's role alone does not let it read, each with
-- that role. NULL if it reads them all.
CREATE FUNCTION wi._doubtful_keys(actor bigint, access wi._item_access) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_audience wi.visibility := wi._audience(actor);
    v_now timestamptz := statement_timestamp();
    v_id bigint := (access.item).id;
    -- A reporter here reads everything below, whatever else it is a member of.
    v_home_id bigint := CASE WHEN access.role >= 'reporter' THEN (access.namespace).id END;
    v_role wi.role := access.role;
    v_doubtful jsonb;
BEGIN
    IF actor = wi.system_actor() THEN
        RETURN NULL;
    END IF;
    SELECT jsonb_object_agg(t.key, n.role) INTO v_doubtful
    FROM wi.work_item_tallies t, LATERAL (
        SELECT CASE WHEN v_home_id = ANY (n.traversal_ids) THEN v_role ELSE (
            SELECT wi._effective_role(v_audience, max(m.role), n.visibility, n.items_members_only)
            FROM wi.members m
            WHERE m.user_id = actor AND m.namespace_id = ANY (n.traversal_ids)
                AND m.expires_at > v_now
        ) END AS role
        FROM wi.namespaces n WHERE n.id = wi._tally_subject(t.key)::bigint LIMIT 1) n
    WHERE t.work_item_id = v_id AND t.key >= 'in' AND t.key < 'io'
        AND NOT wi._may_read(n.role, starts_with(t.key, 'in_confidence:'), false);
    RETURN v_doubtful;
END
$$;

-- Whether a descendant with these tally keys is hidden. The last key is its namespace's.
CREATE FUNCTION wi._is_hidden(
    actor bigint, doubtful jsonb, tally_keys text[], item wi.work_items
) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(doubtful ?| tally_keys, false)
        AND NOT wi._may_read((doubtful ->> tally_keys[cardinality(tally_keys)])::wi.role,
            item.confidential, wi._involved(actor, item.author_id, item.assignee_ids))
$$;

-- An item's sums as they would be without its hidden descendants, and the topmost of those. Only
-- branches whose tallies hold a doubtful key are walked; the stored shares of the rest stand.
CREATE FUNCTION wi._without_hidden(
    actor bigint, doubtful jsonb, INOUT sums wi.work_item_rollups,
    OUT hidden wi.work_item_children[]
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_row record;
    v_old wi.work_item_children;
    v_new wi.work_item_children;
    -- The sums of each item on the path to the present row, from when a child first corrects them.
    v_path wi.work_item_rollups[];
    v_sums wi.work_item_rollups;
BEGIN
    -- Each row comes after all that are below it.
    FOR v_row IN
        WITH RECURSIVE walk (share, item, is_hidden, place) AS (
            SELECT NULL::wi.work_item_children, NULL::wi.work_items, false, ARRAY[sums.work_item_id]
            UNION ALL
            SELECT below.share, below.item,
                wi._is_hidden(actor, doubtful, (below.share).tally_keys, below.item),
                walk.place || (below.share).work_item_id
            FROM walk, LATERAL (
                SELECT c AS share,
                    (SELECT i FROM wi.work_items i WHERE i.id = c.work_item_id) AS item
                FROM wi.work_item_children c
                WHERE NOT walk.is_hidden AND c.parent_id = walk.place[cardinality(walk.place)]
                    AND (doubtful ?| c.tally_keys OR (
                        SELECT true FROM wi.work_item_tallies t
                        WHERE t.work_item_id = c.work_item_id AND doubtful ? t.key LIMIT 1))
                OFFSET 0) below
        )
        SELECT walk.share, walk.item, walk.is_hidden, cardinality(walk.place) AS level,
            (SELECT r FROM wi.work_item_rollups r
                WHERE r.work_item_id = (walk.share).parent_id) AS parent_sums
        FROM walk WHERE cardinality(walk.place) > 1
        ORDER BY walk.place DESC
    LOOP
        v_old := v_row.share;
        v_sums := v_path[v_row.level];
        v_path[v_row.level] := NULL;
        IF v_row.is_hidden THEN
            hidden := hidden || v_old;
            v_new := NULL;
        ELSE
            CONTINUE WHEN v_sums.work_item_id IS NULL;
            v_new := wi._share(v_old, v_row.item, NULL, v_sums, NULL, NULL);
        END IF;

        v_sums := coalesce(v_path[v_row.level - 1], v_row.parent_sums);
        v_sums.children := v_sums.children - v_row.is_hidden::integer;
        v_sums.weighted_children := v_sums.weighted_children
            + num_nonnulls(v_new.weight) - num_nonnulls(v_old.weight);
        v_sums.weight := v_sums.weight + coalesce(v_new.weight, 0) - coalesce(v_old.weight, 0);
        v_sums.completed_weight := v_sums.completed_weight
            + coalesce(v_new.completed_weight, 0) - coalesce(v_old.completed_weight, 0);
        v_path[v_row.level - 1] := v_sums;
    END LOOP;
    sums := coalesce(v_path[1], sums);
END
$$;
