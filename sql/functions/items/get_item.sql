-- The keys that one widget adds to get_item.
CREATE FUNCTION wi._widget_json(actor bigint, access wi._item_access, widget text, widgets text[])
RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_item wi.work_items := access.item;
BEGIN
    RETURN CASE widget
        WHEN 'description' THEN wi._description_json(v_item)
        WHEN 'linked_items' THEN wi._linked_items_json(actor, v_item.id)
        WHEN 'assignees' THEN jsonb_build_object('assignees', v_item.assignee_ids)
        WHEN 'labels' THEN jsonb_build_object('labels', v_item.labels)
        WHEN 'milestone' THEN jsonb_build_object('milestone', v_item.milestone)
        WHEN 'iteration' THEN jsonb_build_object('iteration', v_item.iteration)
        WHEN 'start_and_due_date' THEN
            jsonb_build_object('start_date', v_item.start_date, 'due_date', v_item.due_date)
        WHEN 'hierarchy' THEN jsonb_build_object('parent_id', wi._visible_parent_id(actor, v_item))
        WHEN 'progress' THEN wi._progress_json(v_item)
        WHEN 'weight' THEN jsonb_build_object('weight', v_item.weight)
        WHEN 'health_status' THEN jsonb_build_object('health_status', v_item.health_status)
        WHEN 'status' THEN jsonb_build_object('status', v_item.status)
        WHEN 'custom_fields' THEN
            jsonb_build_object('custom', wi._custom_json(v_item.id, (access.namespace).root_id))
        WHEN 'color' THEN jsonb_build_object('color', v_item.color)
        WHEN 'time_tracking' THEN jsonb_build_object(
            'time_estimate', v_item.time_estimate, 'time_spent', wi._time_spent(v_item.id))
        WHEN 'notes' THEN wi._notes_json(access)
        WHEN 'notifications' THEN jsonb_build_object('subscribed', wi._subscribed(actor, v_item))
        WHEN 'current_user_todos' THEN wi._todos_json(actor, v_item.id)
        WHEN 'award_emoji' THEN
            jsonb_build_object('award_emoji', wi._reaction_counts(v_item.id, NULL))
        WHEN 'participants' THEN wi._participants_json(access, widgets)
        WHEN 'verification_status' THEN
            jsonb_build_object('verification_status', wi._verification_status(v_item.id))
        WHEN 'test_reports' THEN wi._test_reports_json(v_item.id)
        ELSE '{}'
    END;
END
$$;

CREATE FUNCTION wi.get_item(actor bigint, id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE SET timezone = 'UTC' AS $$
DECLARE
    v_access wi._item_access := wi._authorize_item(actor, id);
    v_item wi.work_items := v_access.item;
    v_type wi._item_type := wi._type((v_access.namespace).root_id, v_item.type);
    v_widgets text[] := ARRAY(SELECT w FROM unnest(v_type.widgets) w GROUP BY w ORDER BY w);
    v_widget text;
    v_json jsonb := jsonb_build_object(
        'id', v_item.id,
        'reference', wi._reference((v_access.namespace).path, v_item.iid),
        'namespace_id', v_item.namespace_id,
        'iid', v_item.iid,
        'type', v_item.type,
        'widgets', v_widgets,
        'title', v_item.title,
        'state', v_item.state,
        'confidential', v_item.confidential,
        'author_id', v_item.author_id,
        'created_at', v_item.created_at,
        'updated_at', v_item.updated_at,
        'updated_by_id', v_item.updated_by_id,
        'closed_at', v_item.closed_at,
        'closed_by_id', v_item.closed_by_id,
        'lock_version', v_item.lock_version) || wi._transitions_json(actor, id);
BEGIN
    FOREACH v_widget IN ARRAY v_widgets LOOP
        v_json := v_json || wi._widget_json(actor, v_access, v_widget, v_widgets);
    END LOOP;
    RETURN v_json || wi._rollups_json(actor, v_access, v_type);
END
$$;

COMMENT ON FUNCTION wi.get_item IS
    'An item as one flat JSON object: the keys that every item has, "widgets" with the names of '
    'its type''s widgets, and exactly those widgets'' keys. Times are in UTC.';
