CREATE FUNCTION wi._verify_tallies() RETURNS SETOF wi.violation
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE climb (id, ancestor_id) AS (
        SELECT i.id, i.parent_id FROM wi.work_items i WHERE i.parent_id IS NOT NULL
        UNION
        SELECT climb.id, a.parent_id FROM climb JOIN wi.work_items a ON a.id = climb.ancestor_id
        WHERE a.parent_id IS NOT NULL
    )
    SELECT DISTINCT 'rollup_counts', both_sides.id, 'its counts are not those of its descendants'
    FROM (
        SELECT t.work_item_id, t.key, t.total FROM wi.work_item_tallies t
        UNION ALL
        SELECT climb.ancestor_id, unnested.key, -1
        FROM climb JOIN wi.work_items i ON i.id = climb.id,
            unnest(wi._tally_keys(i.type, i.state::text, i.health_status::text, i.namespace_id,
                i.confidential)) unnested (key)
    ) both_sides (id, key, total)
    GROUP BY both_sides.id, both_sides.key
    HAVING sum(both_sides.total) <> 0;
END
$$;

-- Checks each item against its own row and its direct children's shares. If that holds for all,
-- then by induction from the leaves every roll-up is right.
CREATE FUNCTION wi._verify_shares() RETURNS SETOF wi.violation
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ids bigint[] := ARRAY(
        SELECT unnest(ARRAY[i.id, i.parent_id]) FROM wi.work_items i
        WHERE i.parent_id IS NOT NULL
            OR coalesce(i.inherited_start_date, i.inherited_due_date) IS NOT NULL
        UNION
        SELECT c.work_item_id FROM wi.work_item_children c
        UNION
        SELECT r.work_item_id FROM wi.work_item_rollups r);
    v_alike record;
    v_type wi._item_type;
BEGIN
    FOR v_alike IN
        SELECT n.root_id, t.name AS type, array_agg(wanted.id) AS ids
        FROM unnest(v_ids) wanted (id)
        LEFT JOIN wi.work_items i ON i.id = wanted.id
        LEFT JOIN wi.namespaces n ON n.id = i.namespace_id
        LEFT JOIN LATERAL (
            SELECT t.name FROM wi.work_item_types t
            WHERE t.key = wi._fold(i.type) COLLATE "C"
                AND coalesce(t.root_namespace_id, 0) = ANY (ARRAY[0, n.root_id]) LIMIT 1) t ON true
        WHERE wanted.id IS NOT NULL
        GROUP BY n.root_id, t.name
    LOOP
        IF v_alike.type IS NULL THEN
            RETURN QUERY
            SELECT 'rollup_orphan', unnest(v_alike.ids), 'it has roll-ups, but no row or no type';
            CONTINUE;
        END IF;
        v_type := wi._type(v_alike.root_id, v_alike.type);

        RETURN QUERY
        SELECT broken.invariant, i.id, broken.detail
        FROM wi.work_items i
        JOIN wi.namespaces n ON n.id = i.namespace_id
        LEFT JOIN wi.work_item_children c ON c.work_item_id = i.id
        LEFT JOIN wi.work_item_rollups r ON r.work_item_id = i.id
        LEFT JOIN LATERAL (
            SELECT t.start_date, t.due_date FROM wi.timeboxes t
            WHERE t.namespace_id = ANY (n.traversal_ids) AND t.kind = 'milestone'
                AND t.key = wi._fold(i.milestone) COLLATE "C"
            ORDER BY array_position(n.traversal_ids, t.namespace_id) DESC LIMIT 1
        ) milestone ON true
        CROSS JOIN LATERAL (
            SELECT count(*) AS children, count(b.weight) AS weighted, sum(b.weight) AS weight,
                coalesce(sum(b.completed_weight), 0) AS completed,
                coalesce(sum(b.progress), 0) AS progress,
                min(b.start_date) FILTER (WHERE wi._inherits_dates(v_type)) AS start_date,
                max(b.due_date) FILTER (WHERE wi._inherits_dates(v_type)) AS due_date
            FROM wi.work_item_children b WHERE b.parent_id = i.id
        ) below
        CROSS JOIN LATERAL (VALUES
            ('rollup_parent', 'it is recorded under another parent, or as something it is not',
                c.parent_id IS DISTINCT FROM i.parent_id OR c.tally_keys <> wi._tally_keys(
                    i.type, i.state::text, i.health_status::text, i.namespace_id, i.confidential)),
            ('rollup_sums', 'its sums are not those of its children',
                (coalesce(r.children, 0), r.weighted_children, r.weight, r.completed_weight,
                    r.progress)
                <> (below.children, below.weighted, coalesce(below.weight, 0), below.completed,
                    below.progress)),
            ('rollup_dates', 'its inherited dates are not those of its children',
                nullif(i.start_date, i.inherited_start_date) IS NULL
                    AND (i.start_date, i.inherited_start_date)
                        IS DISTINCT FROM (below.start_date, below.start_date)
                OR nullif(i.due_date, i.inherited_due_date) IS NULL
                    AND (i.due_date, i.inherited_due_date)
                        IS DISTINCT FROM (below.due_date, below.due_date)),
            ('rollup_share', 'what it gives its parent does not follow from it and its children',
                c.parent_id IS NOT NULL AND
                (c.weight, coalesce(c.completed_weight, 0), c.start_date, c.due_date, c.progress)
                IS DISTINCT FROM (
                    coalesce(below.weight, i.weight),
                    CASE i.state WHEN 'closed' THEN coalesce(below.weight, i.weight, 0)
                        ELSE below.completed END,
                    least(i.start_date, milestone.start_date),
                    greatest(i.due_date, milestone.due_date),
                    CASE WHEN 'progress' = ANY (v_type.widgets) THEN wi._progress(i, r) END))
        ) broken (invariant, detail, is_broken)
        WHERE i.id = ANY (v_alike.ids) AND broken.is_broken;
    END LOOP;
END
$$;

CREATE FUNCTION wi._verify_hierarchy() RETURNS SETOF wi.violation
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT 'hierarchy_' || v.rule, v.item_id, format('as a child of %s: %s', v.parent_id, v.detail)
    FROM wi._hierarchy_violations() v;
    RETURN QUERY SELECT * FROM wi._verify_shares();
    RETURN QUERY SELECT * FROM wi._verify_tallies();
END
$$;
