-- The columns of work_items that each widget fills, as they are when it is empty.
CREATE FUNCTION wi._blank_widgets() RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT '{
        "assignees":          {"assignee_ids": []},
        "labels":             {"labels": []},
        "milestone":          {"milestone": null},
        "iteration":          {"iteration": null},
        "start_and_due_date": {"start_date": null, "due_date": null},
        "weight":             {"weight": null},
        "health_status":      {"health_status": null},
        "status":             {"status": null},
        "color":              {"color": null},
        "time_tracking":      {"time_estimate": null}
    }'::jsonb
$$;

-- The widgets in which an item of the type can hold values of its own.
CREATE FUNCTION wi._own_widgets(item_type wi._item_type) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN 'weight' = ANY (item_type.rolled_up)
        THEN array_remove(item_type.widgets, 'weight') ELSE item_type.widgets END
$$;

-- The item without the dates that it only inherits.
CREATE FUNCTION wi._own_values(item wi.work_items) RETURNS wi.work_items
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    item.start_date := nullif(item.start_date, item.inherited_start_date);
    item.due_date := nullif(item.due_date, item.inherited_due_date);
    RETURN item;
END
$$;

-- The label, milestone or iteration that a title means at the end of a path; NULL if none.
CREATE FUNCTION wi._definition(
    widget text, wanted text, traversal_ids bigint[], OUT id bigint, OUT title text
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_key text := wi._fold(wanted);
BEGIN
    SELECT d.id, d.title INTO id, title
    FROM wi._definitions d
    WHERE d.kind = wi._definition_kind(widget) AND d.namespace_id = ANY (traversal_ids)
        AND d.key = v_key
    ORDER BY array_position(traversal_ids, d.namespace_id) DESC
    LIMIT 1;
END
$$;

CREATE FUNCTION wi._definition_kind(widget text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE widget WHEN 'labels' THEN 'label' ELSE widget END
$$;

-- The titles in a widget's data: any number of labels, or one milestone or iteration.
CREATE FUNCTION wi._hidden_titles(widget text, data jsonb) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN CASE
        WHEN widget = 'labels' THEN ARRAY(SELECT jsonb_array_elements_text(data -> widget))
        WHEN widget IN ('milestone', 'iteration') THEN ARRAY[data ->> widget]
    END;
END
$$;

-- Stores what the item holds in a widget, and returns the item without it.
CREATE FUNCTION wi._hide_widget(item wi.work_items, widget text, namespace wi.namespaces)
RETURNS wi.work_items
LANGUAGE plpgsql AS $$
DECLARE
    v_blank jsonb := wi._blank_widgets() -> widget;
    v_data jsonb := (
        SELECT jsonb_object_agg(c.key, c.value)
        FROM jsonb_each(to_jsonb(wi._own_values(item))) c WHERE v_blank ? c.key);
BEGIN
    -- Plain SQL may have brought the widget back without its earlier data.
    DELETE FROM wi.work_item_hidden_values h
    WHERE h.work_item_id = item.id AND h.widget = _hide_widget.widget;
    INSERT INTO wi.work_item_hidden_values (work_item_id, widget, data, definition_ids)
    VALUES (item.id, widget, v_data, ARRAY(
        SELECT (wi._definition(widget, t, namespace.traversal_ids)).id
        FROM unnest(wi._hidden_titles(widget, v_data)) t));
    RETURN jsonb_populate_record(item, v_blank);
END
$$;

-- Hidden titles as they are now. A renamed definition gives its new title, and a deleted one none.
-- A label that the item was moved away from is kept, since a move would have carried it along.
CREATE FUNCTION wi._current_titles(hidden wi.work_item_hidden_values, traversal_ids bigint[])
RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN array_remove(ARRAY(
        SELECT coalesce(
            (wi._definition(hidden.widget,
                CASE WHEN d.namespace_id = ANY (traversal_ids) THEN d.title ELSE was.title END,
                traversal_ids)).title,
            CASE WHEN d.kind = 'label' THEN was.title END)
        FROM unnest(wi._hidden_titles(hidden.widget, hidden.data), hidden.definition_ids)
            WITH ORDINALITY AS was (title, id, place)
        LEFT JOIN wi._definitions d ON d.kind = wi._definition_kind(hidden.widget) AND d.id = was.id
        ORDER BY was.place), NULL);
END
$$;

-- The item with as much of the hidden data as is still valid.
CREATE FUNCTION wi._restore_widget(
    item wi.work_items, hidden wi.work_item_hidden_values, namespace wi.namespaces
) RETURNS wi.work_items
LANGUAGE plpgsql STABLE AS $$
BEGIN
    item := jsonb_populate_record(item, hidden.data);
    IF hidden.widget = 'assignees' THEN
        item.assignee_ids := ARRAY(
            SELECT u.id FROM wi.users u WHERE u.id = ANY (item.assignee_ids) ORDER BY u.id);
    ELSIF hidden.widget = 'labels' THEN
        item.labels := wi._edited_labels(
            wi._current_titles(hidden, namespace.traversal_ids), '{}', namespace.traversal_ids);
    ELSIF hidden.widget = 'milestone' THEN
        item.milestone := (wi._current_titles(hidden, namespace.traversal_ids))[1];
    ELSIF hidden.widget = 'iteration' THEN
        item.iteration := (wi._current_titles(hidden, namespace.traversal_ids))[1];
    ELSIF hidden.widget = 'status' THEN
        item.status := wi._fitting_status(namespace.root_id, item.status, item.state);
    END IF;
    RETURN item;
END
$$;

-- The item as one of that type: without the data of widgets that the type lacks, which is stored,
-- and with the stored data of those that it has. `target` is where it is moving to, if anywhere.
-- The caller saves it.
CREATE FUNCTION wi._refitted(
    item wi.work_items, item_type wi._item_type, namespace wi.namespaces,
    target wi.namespaces DEFAULT NULL
) RETURNS wi.work_items
LANGUAGE plpgsql AS $$
DECLARE
    v_kept text[] := wi._own_widgets(item_type);
    v_in_use text[] := wi._widgets_in_use(item);
    v_widget text;
    v_hidden wi.work_item_hidden_values;
BEGIN
    item.type := item_type.name;
    FOREACH v_widget IN ARRAY v_in_use LOOP
        IF v_widget <> ALL (v_kept) THEN
            item := wi._hide_widget(item, v_widget, namespace);
        END IF;
    END LOOP;
    FOR v_hidden IN
        DELETE FROM wi.work_item_hidden_values h
        WHERE h.work_item_id = item.id AND h.widget = ANY (v_kept)
        RETURNING h.*
    LOOP
        CONTINUE WHEN v_hidden.widget = ANY (v_in_use);
        item := wi._restore_widget(item, v_hidden, coalesce(target, namespace));
    END LOOP;
    RETURN item;
END
$$;
