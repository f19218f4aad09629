CREATE VIEW wi.work_items_wide AS
SELECT i.id, n.path || '#' || i.iid AS reference, i.namespace_id, n.path AS namespace_path,
    n.root_id AS root_namespace_id, n.traversal_ids, i.iid, i.type, i.title, i.state, i.status,
    i.confidential, i.author_id, i.assignee_ids, i.labels, i.milestone, i.iteration, i.start_date,
    i.due_date, i.weight, i.health_status, i.color, i.time_estimate, i.parent_id, i.rank,
    i.created_at, i.updated_at, i.updated_by_id, i.closed_at, i.closed_by_id, i.lock_version,
    d.description, d.description_html, d.cached_markdown_version, d.last_edited_at,
    d.last_edited_by_id, t.moved_to_id, t.duplicated_to_id, t.promoted_to_epic_id
FROM wi.work_items i
JOIN wi.namespaces n ON n.id = i.namespace_id
LEFT JOIN wi.work_item_descriptions d
    ON d.work_item_id = i.id AND d.root_namespace_id = i.root_namespace_id
LEFT JOIN wi.work_item_transitions t ON t.work_item_id = i.id;

COMMENT ON VIEW wi.work_items_wide IS
    'Each item as one wide row. It checks no access, so it is for reporting roles.';
