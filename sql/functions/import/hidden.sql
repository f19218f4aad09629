-- Puts back what wi._exported_hidden wrote, on an item that has just been created.
CREATE FUNCTION wi._import_hidden(run wi.imports, item_id bigint, hidden jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_users jsonb := wi._import_users(run, ARRAY(
        SELECT jsonb_path_query(hidden, p) #>> '{}'
        FROM unnest('{$.assignees[*], $.custom[*].user}'::jsonpath[]) p));
    v_item wi.work_items;
    v_namespace wi.namespaces;
    v_whole wi.work_items;
BEGIN
    SELECT i.* INTO v_item FROM wi.work_items i WHERE i.id = item_id;
    SELECT n.* INTO v_namespace FROM wi.namespaces n WHERE n.id = v_item.namespace_id;
    v_whole := jsonb_populate_record(v_item,
        wi._object('hidden', hidden - '{assignees, custom}'::text[],
        '{labels, milestone, iteration, start_date, due_date, weight, health_status, status, color,
          time_estimate, progress_start, progress_current, progress_end}'));
    IF hidden ? 'assignees' THEN
        v_whole.assignee_ids := wi._imported_user_ids(v_users, 'assignees', hidden -> 'assignees');
    END IF;
    v_whole := wi._refitted(v_whole, wi._type(run.root_id, v_item.type), v_namespace);
    IF v_whole <> v_item THEN
        PERFORM wi._save_items(ARRAY[v_whole]);
    END IF;

    INSERT INTO wi.work_item_hidden_custom_values (work_item_id, kind, field_key, held)
    SELECT item_id, (c ->> 'type')::wi.field_kind, c ->> 'key', h.held
    FROM unnest(wi._array('custom', hidden -> 'custom', 1000)) c, LATERAL (
        SELECT array_remove(
            wi._array('values', c -> 'values', 1000) || nullif(v_users -> (c ->> 'user'), 'null'),
                NULL)
    ) h (held)
    WHERE h.held <> '{}'
    ON CONFLICT DO NOTHING;
END
$$;
