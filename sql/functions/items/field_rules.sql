-- Every writable field: [the widget that it belongs to or "core", who may write it].
-- An editor is a reporter, or the item's author or an assignee. Whoever creates an item is its
-- editor, and may also create it confidential.
CREATE FUNCTION wi._field_rules() RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT '{
        "title":            ["core", "editor"],
        "state":            ["core", "editor"],
        "confidential":     ["core", "reporter"],
        "iid":              ["origin", "system"],
        "author_id":        ["origin", "system"],
        "created_at":       ["origin", "system"],
        "updated_at":       ["origin", "system"],
        "closed_at":        ["origin", "system"],
        "closed_by_id":     ["origin", "system"],
        "description":      ["description", "editor"],
        "assignees":        ["assignees", "reporter"],
        "add_assignees":    ["assignees", "reporter"],
        "remove_assignees": ["assignees", "reporter"],
        "labels":           ["labels", "reporter"],
        "add_labels":       ["labels", "reporter"],
        "remove_labels":    ["labels", "reporter"],
        "milestone":        ["milestone", "reporter"],
        "iteration":        ["iteration", "reporter"],
        "start_date":       ["start_and_due_date", "reporter"],
        "due_date":         ["start_and_due_date", "reporter"],
        "weight":           ["weight", "reporter"],
        "health_status":    ["health_status", "reporter"],
        "parent_id":        ["hierarchy", "reporter"],
        "progress":         ["progress", "reporter"],
        "progress_start":   ["progress", "reporter"],
        "progress_current": ["progress", "reporter"],
        "progress_end":     ["progress", "reporter"],
        "status":           ["status", "reporter"],
        "custom":           ["custom_fields", "editor"],
        "color":            ["color", "reporter"],
        "time_estimate":    ["time_tracking", "reporter"]
    }'::jsonb
$$;

-- Checks that each field exists, that the type has its widget and that the actor may write it.
-- Returns the widgets that the fields touch.
CREATE FUNCTION wi._check_fields(
    actor bigint, access wi._item_access, item_type wi._item_type, fields jsonb
) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_touched text[] := '{}'::text[];
    v_key text;
    v_widget text;
    v_writer text;
BEGIN
    FOREACH v_key IN ARRAY ARRAY(SELECT jsonb_object_keys(fields)) LOOP
        v_widget := wi._field_rules() -> v_key ->> 0;
        v_writer := wi._field_rules() -> v_key ->> 1;
        v_touched := v_touched || v_widget;
        CONTINUE WHEN access.role >= 'reporter' AND v_writer <> 'system'
            AND (v_widget = 'core' OR v_widget = ANY (item_type.widgets));

        IF v_widget IS NULL THEN
            PERFORM wi._object('fields', fields,
                ARRAY(SELECT k FROM jsonb_object_keys(wi._field_rules()) k ORDER BY k));
        ELSIF v_widget NOT IN ('core', 'origin') THEN
            PERFORM wi._require_widget(item_type, v_widget);
        END IF;
        IF v_writer = 'system' THEN
            IF actor <> wi.system_actor() THEN
                PERFORM wi._require_system(actor, 'set ' || v_key);
            END IF;
        ELSIF NOT (v_writer = 'editor' AND access.involved
            OR v_key = 'confidential' AND (access.item).id IS NULL)
        THEN
            PERFORM wi._require_role(actor, access.role, 'reporter', 'set ' || v_key);
        END IF;
    END LOOP;
    RETURN v_touched;
END
$$;
