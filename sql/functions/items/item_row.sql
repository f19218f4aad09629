-- An item as lists show it. `path` is its namespace's, and `parent_id` is its parent if readable.
CREATE FUNCTION wi._item_row(i wi.work_items, path text, parent_id bigint, cursor text)
RETURNS wi.item_row
LANGUAGE sql STABLE AS $$
    SELECT (i.id, wi._reference(path, i.iid), i.namespace_id, i.iid, i.type, i.title, i.state,
        i.created_at, i.updated_at, i.closed_at, i.due_date, i.labels, i.assignee_ids, i.author_id,
        i.confidential, i.status, i.milestone, i.iteration, i.start_date, i.weight,
        i.health_status, i.lock_version, _item_row.parent_id, cursor)::wi.item_row
$$;
