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

-- Stores what the item holds in a widget, and returns the item without it.
CREATE FUNCTION wi._hide_widget(item wi.work_items, widget text) RETURNS wi.work_items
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
    INSERT INTO wi.work_item_hidden_values (work_item_id, widget, data)
    VALUES (item.id, widget, v_data);
    RETURN jsonb_populate_record(item, v_blank);
END
$$;

-- Does to hidden values what a definition's new title, or with NULL its deletion, does to items.
-- The caller holds the definition's subtree.
CREATE FUNCTION wi._retitle_hidden(definition wi._definitions, title text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_widget text := CASE definition.kind WHEN 'label' THEN 'labels' ELSE definition.kind END;
    v_reach bigint[] := wi._definition_reach(definition);
    v_rows wi.work_item_hidden_values[] := ARRAY(
        SELECT (h.work_item_id, h.widget, jsonb_build_object(v_widget, CASE v_widget
            WHEN 'labels' THEN to_jsonb(wi._retitled_labels(held.titles, definition.key,
                _retitle_hidden.title))
            ELSE to_jsonb(_retitle_hidden.title) END))::wi.work_item_hidden_values
        FROM wi.work_item_hidden_values h, LATERAL (
            SELECT array_agg(t #>> '{}') FROM jsonb_path_query(h.data -> v_widget, 'lax $[*]') t
        ) held (titles)
        WHERE h.widget = v_widget AND h.work_item_id IN (
                SELECT i.id FROM wi.work_items i WHERE i.namespace_id = ANY (v_reach))
            AND definition.key IN (SELECT wi._fold(t) COLLATE "C" FROM unnest(held.titles) t));
BEGIN
    UPDATE wi.work_item_hidden_values h SET data = r.data FROM unnest(v_rows) r
    WHERE h.work_item_id = r.work_item_id AND h.widget = r.widget;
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
    ELSIF hidden.widget IN ('labels', 'milestone', 'iteration') THEN
        item := wi._with_titles_of(item, namespace);
    ELSIF hidden.widget = 'status' THEN
        item.status := wi._fitting_status(namespace.root_id, item.status, item.state);
    END IF;
    RETURN item;
END
$$;

-- The item as one of that type: without the data of widgets that the type lacks, which is stored,
-- and with the stored data of those that it has. `namespace` is where it is to be. The caller
-- saves it.
CREATE FUNCTION wi._refitted(item wi.work_items, item_type wi._item_type, namespace wi.namespaces)
RETURNS wi.work_items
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
            item := wi._hide_widget(item, v_widget);
        END IF;
    END LOOP;
    FOR v_hidden IN
        DELETE FROM wi.work_item_hidden_values h
        WHERE h.work_item_id = item.id AND h.widget = ANY (v_kept)
        RETURNING h.*
    LOOP
        CONTINUE WHEN v_hidden.widget = ANY (v_in_use);
        item := wi._restore_widget(item, v_hidden, namespace);
    END LOOP;
    RETURN item;
END
$$;
