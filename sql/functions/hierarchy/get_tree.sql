-- Fills in the totals of rows that are in depth-first order. Going backwards, a row comes right
-- after its descendants, so one running total for each depth is enough.
CREATE FUNCTION wi._with_totals(tree wi.tree_row[]) RETURNS wi.tree_row[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_row wi.tree_row;
    v_level integer;
    v_weight bigint;
    v_weights bigint[];
    v_completed bigint[];
    v_opened bigint[];
    v_closed bigint[];
BEGIN
    FOR v_index IN REVERSE cardinality(tree)..1 LOOP
        v_row := tree[v_index];
        v_level := v_row.depth + 1;
        v_row.rolled_up_weight := v_weights[v_level];
        v_row.rolled_up_completed_weight := v_completed[v_level];
        v_row.opened_descendants := coalesce(v_opened[v_level], 0);
        v_row.closed_descendants := coalesce(v_closed[v_level], 0);
        tree[v_index] := v_row;
        v_weights[v_level] := NULL;
        v_completed[v_level] := NULL;
        v_opened[v_level] := NULL;
        v_closed[v_level] := NULL;

        v_level := v_row.depth;
        v_opened[v_level] := coalesce(v_opened[v_level], 0) + v_row.opened_descendants
            + (v_row.state = 'opened')::integer;
        v_closed[v_level] := coalesce(v_closed[v_level], 0) + v_row.closed_descendants
            + (v_row.state = 'closed')::integer;
        v_weight := coalesce(v_row.rolled_up_weight, v_row.weight);
        IF v_weight IS NOT NULL THEN
            v_weights[v_level] := coalesce(v_weights[v_level], 0) + v_weight;
            v_completed[v_level] := coalesce(v_completed[v_level], 0) + CASE v_row.state
                WHEN 'closed' THEN v_weight ELSE coalesce(v_row.rolled_up_completed_weight, 0) END;
        END IF;
    END LOOP;
    RETURN tree;
END
$$;

-- The item and what the actor may read below it, depth first. A hidden item hides its subtree:
-- showing that would tell that something lies in between.
CREATE FUNCTION wi._visible_tree(actor bigint, access wi._item_access) RETURNS wi.tree_row[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_id bigint := (access.item).id;
    v_doubtful jsonb := wi._doubtful_keys(actor, access);
    v_tree wi.tree_row[];
BEGIN
    v_tree := ARRAY(
        WITH RECURSIVE walk (item, depth, progress, place) AS (
            SELECT i, 0, NULL::integer, '{}'::bigint[] FROM wi.work_items i WHERE i.id = v_id
            UNION ALL
            SELECT below.item, walk.depth + 1, below.progress,
                walk.place || below.position || (below.item).id
            FROM walk, LATERAL (
                SELECT (SELECT i FROM wi.work_items i WHERE i.id = c.work_item_id) AS item,
                    c.progress, c.position, c.tally_keys
                FROM wi.work_item_children c WHERE c.parent_id = (walk.item).id OFFSET 0) below
            WHERE NOT wi._is_hidden(actor, v_doubtful, below.tally_keys, below.item)
        )
        SELECT (i.id, CASE WHEN walk.depth > 0 THEN i.parent_id END, walk.depth,
            wi._reference((SELECT n.path FROM wi.namespaces n WHERE n.id = i.namespace_id), i.iid),
            i.namespace_id, i.type, i.title, i.state, i.confidential, i.start_date, i.due_date,
            i.weight, i.health_status, walk.progress, NULL, NULL, NULL, NULL)::wi.tree_row
        FROM walk, LATERAL (SELECT (walk.item).*) i
        ORDER BY walk.place);
    RETURN wi._with_totals(v_tree);
END
$$;

CREATE FUNCTION wi.get_tree(actor bigint, id bigint, max_depth integer DEFAULT NULL)
RETURNS SETOF wi.tree_row
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_access wi._item_access := wi._authorize_item(actor, id);
    v_type wi._item_type := wi._type((v_access.namespace).root_id, (v_access.item).type);
    v_tree wi.tree_row[];
    v_top wi.tree_row;
BEGIN
    PERFORM wi._integer('max_depth', to_jsonb(max_depth));
    v_tree := wi._visible_tree(actor, v_access);
    v_top := v_tree[1];
    IF 'progress' = ANY (v_type.widgets) THEN
        v_top.progress := wi._progress(
            v_access.item, (SELECT r FROM wi.work_item_rollups r WHERE r.work_item_id = id));
    END IF;
    RETURN NEXT v_top;
    RETURN QUERY SELECT * FROM unnest(v_tree[2:]) t WHERE max_depth IS NULL OR t.depth <= max_depth;
END
$$;

COMMENT ON FUNCTION wi.get_tree IS
    'An item (depth 0, with no parent_id) and its descendants down to max_depth, depth first and '
    'siblings in their order. Each row has the totals of its whole subtree. An item that the actor '
    'may not read is left out with all below it.';
