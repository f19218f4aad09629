CREATE FUNCTION wi._verify_items() RETURNS SETOF wi.violation
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT broken.invariant, i.id, broken.detail
    FROM wi.work_items i
    JOIN wi.namespaces n ON n.id = i.namespace_id
    CROSS JOIN LATERAL (VALUES
        ('item_path', 'its path is not its namespace''s, and no move explains that',
            (i.root_namespace_id, i.traversal_ids, i.traversal_key)
                <> (n.root_id, n.traversal_ids, n.traversal_key)
            AND NOT EXISTS (
                SELECT FROM wi.stale_namespaces s
                WHERE s.namespace_id = n.id AND s.root_id = n.root_id
                    AND s.stored_root_id = i.root_namespace_id)),
        ('item_closed_at', 'closed_at does not agree with its state',
            (i.state = 'closed') = (i.closed_at IS NULL)),
        ('item_type', 'its root has no such type',
            i.type NOT IN (
                SELECT t.name FROM wi.work_item_types t WHERE t.root_namespace_id IS NULL)
            AND NOT EXISTS (
                SELECT FROM wi.work_item_types t
                WHERE t.root_namespace_id = n.root_id AND t.name = i.type)),
        ('item_facets', 'facets does not follow from its other columns',
            i.facets <> wi._facets(i, ARRAY(
                SELECT k.key
                FROM unnest(i.labels) l (title),
                    unnest(ARRAY[wi._fold(l.title), wi._label_scope(wi._fold(l.title))]) k (key)))),
        ('item_labels', 'a label is defined neither on its namespace nor above',
            i.labels <> '{}' AND EXISTS (
                SELECT FROM unnest(i.labels) used (title)
                WHERE NOT EXISTS (
                    SELECT FROM wi.labels l
                    WHERE l.namespace_id = ANY (n.traversal_ids)
                        AND l.key = wi._fold(used.title) COLLATE "C"))),
        ('item_timeboxes', 'its milestone or iteration is not defined above it',
            coalesce(i.milestone, i.iteration) IS NOT NULL AND EXISTS (
                SELECT FROM (VALUES ('milestone'::wi.timebox_kind, i.milestone),
                    ('iteration', i.iteration)) used (kind, title)
                WHERE used.title IS NOT NULL AND NOT EXISTS (
                    SELECT FROM wi.timeboxes t
                    WHERE t.namespace_id = ANY (n.traversal_ids) AND t.kind = used.kind
                        AND t.key = wi._fold(used.title) COLLATE "C"))),
        ('item_assignees', 'an assignee is not a user',
            i.assignee_ids <> '{}' AND cardinality(i.assignee_ids)
                <> (SELECT count(*) FROM wi.users u WHERE u.id = ANY (i.assignee_ids)))
    ) broken (invariant, detail, is_broken)
    WHERE broken.is_broken;
END
$$;
