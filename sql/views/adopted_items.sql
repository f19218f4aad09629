-- An application joins the legacy views to its tables, so the planner must be able to merge this
-- into a query: it has no WITH, and few tables, for from_collapse_limit. SELECT ... FOR UPDATE
-- locks them in the order of FROM, which is the writers' too, and reads them again after a wait.
CREATE VIEW wi.adopted_items AS
SELECT r.source, r.id, least(r.id, 2147483647)::integer AS short_id, r.own, r.kept,
    -- wi._adopt_home, written out since the view's readers may not call it.
    i.id AS work_item_id, i.namespace_id & 4611686018427387903 AS namespace_id,
    i.iid, least(i.iid, 2147483647)::integer AS short_iid,
    i.type, i.title, i.state::text, i.confidential, i.lock_version,
    i.author_id, CASE WHEN i.author_id <= 2147483647 THEN i.author_id::integer END
        AS short_author_id,
    CASE WHEN i.updated_by_id > 0 THEN i.updated_by_id END AS updated_by_id,
    CASE WHEN i.closed_by_id > 0
        THEN i.closed_by_id END AS closed_by_id, i.created_at, i.updated_at, i.closed_at,
    d.description, d.description_html, d.cached_markdown_version, d.last_edited_at,
    CASE WHEN d.last_edited_by_id > 0 THEN d.last_edited_by_id END AS last_edited_by_id,
    i.start_date AS effective_start_date, i.due_date AS effective_due_date,
    coalesce(nullif(i.start_date, i.inherited_start_date), (h.data ->> 'start_date')::date)
        AS start_date,
    coalesce(nullif(i.due_date, i.inherited_due_date), (h.data ->> 'due_date')::date) AS due_date,
    coalesce(i.weight, (h.data ->> 'weight')::integer) AS weight,
    coalesce(i.time_estimate, (h.data ->> 'time_estimate')::integer) AS time_estimate,
    coalesce(i.health_status::text, h.data ->> 'health_status') AS health_status,
    coalesce(i.color, h.data ->> 'color') AS color,
    i.labels, i.assignee_ids,
    coalesce(i.milestone, h.data ->> 'milestone') AS milestone,
    coalesce(i.iteration, h.data ->> 'iteration') AS iteration,
    (SELECT p.source FROM wi.adopted_rows p WHERE p.work_item_id = i.parent_id AND p.own)
        AS parent_source,
    (SELECT p.id FROM wi.adopted_rows p WHERE p.work_item_id = i.parent_id AND p.own) AS parent_id,
    (SELECT p.id FROM wi.work_item_transitions t, wi.adopted_rows p
        WHERE t.work_item_id = i.id AND p.work_item_id = t.moved_to_id AND p.own
            AND p.source = r.source) AS moved_to_id,
    (SELECT p.id FROM wi.work_item_transitions t, wi.adopted_rows p
        WHERE t.work_item_id = i.id AND p.work_item_id = t.duplicated_to_id AND p.own
            AND p.source = r.source) AS duplicated_to_id,
    (SELECT p.id FROM wi.work_item_transitions t, wi.adopted_rows p
        WHERE t.work_item_id = i.id AND p.work_item_id = t.promoted_to_epic_id AND p.own)
        AS promoted_to_id
FROM wi.work_items i
JOIN wi.adopted_rows r ON r.work_item_id = i.id
JOIN wi.work_item_descriptions d
    ON d.work_item_id = i.id AND d.root_namespace_id = i.root_namespace_id
CROSS JOIN LATERAL (
    SELECT (
        SELECT jsonb_object_agg(e.key, e.value)
        FROM wi.work_item_hidden_values v, jsonb_each(v.data) e WHERE v.work_item_id = i.id)
    OFFSET 0
) h (data);

COMMENT ON VIEW wi.adopted_items IS
    'Each legacy row as pywi now has it, in legacy ids, for a mapping''s out_ views. The columns '
    'called short_ are indexed 32-bit forms of the others. Values that the type hides are shown.';
