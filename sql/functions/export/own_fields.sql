-- An item's own values, as fields of create_item, without what it inherits from its children.
CREATE FUNCTION wi._own_fields(item wi.work_items, root_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    item := wi._own_values(item);
    RETURN jsonb_build_object(
        'type', item.type,
        'title', item.title,
        'description', wi._description_json(item) -> 'description',
        'state', item.state,
        'status', item.status,
        'confidential', item.confidential,
        'author_id', item.author_id,
        'created_at', item.created_at,
        'updated_at', item.updated_at,
        'closed_at', item.closed_at,
        'assignees', item.assignee_ids,
        'labels', item.labels,
        'milestone', item.milestone,
        'iteration', item.iteration,
        'start_date', item.start_date,
        'due_date', item.due_date,
        'weight', item.weight,
        'health_status', item.health_status,
        'color', item.color,
        'time_estimate', item.time_estimate,
        'progress_start', item.progress_start,
        'progress_current', item.progress_current,
        'progress_end', item.progress_end,
        'custom', wi._custom_json(item.id, root_id));
END
$$;
