-- What the item holds that its present type does not show, and that would return with the widget.
CREATE FUNCTION wi._exported_hidden(item wi.work_items, lacks text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_hidden wi.work_item_hidden_values;
    v_restored wi.work_items;
    v_values jsonb := '{}'::jsonb;
BEGIN
    FOR v_hidden IN SELECT h.* FROM wi.work_item_hidden_values h WHERE h.work_item_id = item.id LOOP
        v_restored := wi._restore_widget(item, v_hidden,
            (SELECT n FROM wi.namespaces n WHERE n.id = item.namespace_id));
        v_values := v_values || CASE v_hidden.widget
            WHEN 'assignees'
                THEN jsonb_build_object('assignees', wi._exported_users(v_restored.assignee_ids))
            ELSE (
                SELECT jsonb_object_agg(k, to_jsonb(v_restored) -> k)
                FROM jsonb_object_keys(v_hidden.data) k)
        END;
    END LOOP;
    IF 'progress' = ANY (lacks) THEN
        v_values := v_values || jsonb_build_object('progress_start', item.progress_start,
            'progress_current', item.progress_current, 'progress_end', item.progress_end);
    END IF;
    RETURN nullif(jsonb_strip_nulls(v_values || jsonb_build_object('custom', (
        SELECT jsonb_agg(jsonb_build_object('key', h.field_key, 'type', h.kind) || CASE h.kind
                WHEN 'user' THEN jsonb_build_object('user', wi._exported_user(h.held[1]::bigint))
                ELSE jsonb_build_object('values', h.held)
            END ORDER BY h.field_key, h.kind)
        FROM wi.work_item_hidden_custom_values h WHERE h.work_item_id = item.id))), '{}');
END
$$;
