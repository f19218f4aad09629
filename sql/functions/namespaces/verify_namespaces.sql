CREATE FUNCTION wi._verify_namespaces() RETURNS SETOF wi.violation
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE tree AS (
        SELECT n.id, ARRAY[n.id] AS ids, n.slug AS path FROM wi.namespaces n
        WHERE n.parent_id IS NULL
        UNION ALL
        SELECT n.id, tree.ids || n.id, tree.path || '/' || n.slug
        FROM tree JOIN wi.namespaces n ON n.parent_id = tree.id
    )
    SELECT broken.invariant, n.id, broken.detail
    FROM wi.namespaces n
    LEFT JOIN tree ON tree.id = n.id
    LEFT JOIN wi.namespaces parent ON parent.id = n.parent_id
    LEFT JOIN wi.namespace_counters c ON c.namespace_id = n.id
    CROSS JOIN LATERAL (VALUES
        ('namespace_cycle', 'no root is above it', tree.id IS NULL),
        ('namespace_path', 'its stored path does not follow from its parents',
            (n.traversal_ids, n.root_id, n.path, n.traversal_key)
                <> (tree.ids, tree.ids[1], tree.path, array_to_string(tree.ids, '/') || '/')),
        ('namespace_visibility', 'it is more visible than its parent',
            n.visibility > parent.visibility),
        ('namespace_depth', 'it is too deep, or inside a project',
            parent.kind = 'project' OR n.kind = 'group' AND cardinality(tree.ids) > 21),
        ('number_counter', 'its counter is missing, or below a number that was used',
            coalesce(c.last_iid, -1) < greatest(0,
                (SELECT max(i.iid) FROM wi.work_items i WHERE i.namespace_id = n.id
                    AND i.iid < wi._first_spare_number()),
                (SELECT max(r.iid) FROM wi.retired_numbers r WHERE r.namespace_id = n.id
                    AND r.iid < wi._first_spare_number())))
    ) broken (invariant, detail, is_broken)
    WHERE broken.is_broken;

    RETURN QUERY
    SELECT DISTINCT 'namespace_missing', i.namespace_id, 'it holds items, but does not exist'
    FROM wi.work_items i
    WHERE NOT EXISTS (SELECT FROM wi.namespaces n WHERE n.id = i.namespace_id);
END
$$;
