-- Each child with its parent, and the restriction that the parent's root has for their types.
-- Every lookup ends in LIMIT 1, which keeps it an index probe whatever the statistics say.
CREATE VIEW wi._hierarchy_pairs AS
SELECT c.id AS child_id, c.parent_id, c.type AS child_type, p.type AS parent_type,
    (SELECT n.root_id FROM wi.namespaces n WHERE n.id = c.namespace_id) AS child_root_id,
    p.root_id AS parent_root_id,
    c.namespace_id = p.namespace_id AS same_namespace,
    p.confidential AND NOT c.confidential AS exposed,
    r.disabled IS FALSE AS allowed, r.maximum_depth, r.cross_hierarchy_enabled
FROM wi.work_items c
CROSS JOIN LATERAL (
    SELECT p.type, p.namespace_id, p.confidential,
        (SELECT n.root_id FROM wi.namespaces n WHERE n.id = p.namespace_id) AS root_id
    FROM wi.work_items p WHERE p.id = c.parent_id LIMIT 1
) p
LEFT JOIN LATERAL (
    SELECT r.disabled, r.maximum_depth, r.cross_hierarchy_enabled
    FROM wi.work_item_hierarchy_restrictions r
    WHERE r.parent_type = p.type AND r.child_type = c.type
        AND coalesce(r.root_namespace_id, 0) = ANY (ARRAY[0, p.root_id])
    ORDER BY r.root_namespace_id NULLS LAST
    LIMIT 1
) r ON true;
