CREATE FUNCTION wi._find_type(root_id bigint, name text) RETURNS wi.work_item_types
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_key text := wi._fold(name);
BEGIN
    RETURN (
        SELECT t FROM wi.work_item_types t
        WHERE t.key = v_key AND coalesce(t.root_namespace_id, 0) IN (0, root_id)
        ORDER BY t.root_namespace_id NULLS LAST
        LIMIT 1);
END
$$;

-- The name of an existing type, as it is spelled.
CREATE FUNCTION wi._type_name(root_id bigint, key text, name text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (wi._type(root_id, wi._given_name(key, name))).name;
END
$$;

CREATE FUNCTION wi._widget_names(key text, value jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_pool text[] := ARRAY(SELECT w.name FROM wi.work_item_widgets w ORDER BY w.name);
BEGIN
    RETURN ARRAY(
        SELECT wi._choice('each of ' || key, to_jsonb(w), v_pool)
        FROM unnest(wi._names(key, value, 100)) w);
END
$$;

CREATE FUNCTION wi._edited_widgets(widgets text[], fields jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_removed text[] := wi._widget_names('remove_widgets', fields -> 'remove_widgets');
BEGIN
    IF fields ? 'widgets' THEN
        widgets := wi._widget_names('widgets', fields -> 'widgets')
            || ARRAY(SELECT w.name FROM wi._built_in_widgets w WHERE w.on_every_type);
    END IF;
    widgets := widgets || wi._widget_names('add_widgets', fields -> 'add_widgets');
    IF 'description' = ANY (v_removed) THEN
        PERFORM wi._fail('invalid_argument', 'the description widget cannot be switched off');
    END IF;
    RETURN ARRAY(SELECT DISTINCT w FROM unnest(widgets) w WHERE w <> ALL (v_removed));
END
$$;

-- Which of the widgets take their value from the children. One that is switched on again is as
-- it was built in.
CREATE FUNCTION wi._edited_rolled_up(
    was wi._item_type, built_in wi._item_type, widgets text[], fields jsonb
) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_given text[] := wi._widget_names('rolled_up', fields -> 'rolled_up');
BEGIN
    IF NOT fields ? 'rolled_up' THEN
        RETURN was.rolled_up
            || ARRAY(SELECT w FROM unnest(built_in.rolled_up) w WHERE w <> ALL (was.widgets));
    ELSIF NOT (v_given <@ '{weight, start_and_due_date}' AND v_given <@ widgets) THEN
        PERFORM wi._bad_value('rolled_up', fields -> 'rolled_up',
            'those of weight and start_and_due_date that the type has');
    END IF;
    RETURN v_given;
END
$$;

-- A root stores only where it differs from a built-in type, so it gets what an upgrade adds.
CREATE FUNCTION wi._store_type(
    root_id bigint, definition wi.work_item_types, was wi._item_type, fields jsonb
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_built_in wi._item_type :=
        CASE WHEN definition.base_type IS NOT NULL THEN wi._type(0, definition.name) END;
    v_widgets text[] := wi._edited_widgets(was.widgets, fields);
    v_rolled_up text[] := wi._edited_rolled_up(was, v_built_in, v_widgets, fields);
BEGIN
    INSERT INTO wi.work_item_types (root_namespace_id, name, base_type, availability, groups_only,
        description, default_status)
    VALUES (root_id, definition.name, definition.base_type, definition.availability,
        definition.groups_only, definition.description, definition.default_status)
    ON CONFLICT (key, coalesce(root_namespace_id, 0)) DO UPDATE
    SET availability = excluded.availability, groups_only = excluded.groups_only,
        description = excluded.description, default_status = excluded.default_status;

    DELETE FROM wi.work_item_widget_definitions d
    WHERE d.root_namespace_id = root_id AND d.type = definition.name;
    INSERT INTO wi.work_item_widget_definitions
        (root_namespace_id, type, widget, disabled, rolled_up)
    SELECT DISTINCT root_id, definition.name, w, w <> ALL (v_widgets), w = ANY (v_rolled_up)
    FROM unnest(v_widgets || v_built_in.widgets) w
    WHERE (w = ANY (v_widgets), w = ANY (v_rolled_up))
        IS DISTINCT FROM (w = ANY (v_built_in.widgets), w = ANY (v_built_in.rolled_up));
END
$$;

-- Defines a type or edits its definition. No item is looked at.
CREATE FUNCTION wi._put_type(root_id bigint, name text, fields jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_type wi.work_item_types := wi._find_type(root_id, name);
    v_was wi._item_type;
BEGIN
    fields := wi._object('the fields of the type ' || wi._quote(name), fields,
        '{availability, groups_only, description, default_status, widgets, add_widgets,
          remove_widgets, rolled_up}');
    IF v_type.id IS NULL THEN
        PERFORM wi._check_definition_count('types',
            cardinality(wi._type_definitions(root_id)) + 1, 500);
        v_type.name := name;
        v_type.availability := 'available'::wi.availability;
        v_type.groups_only := false;
        v_was := wi._type(0, 'issue');
    ELSE
        v_was := wi._type(root_id, name);
    END IF;

    IF fields ? 'availability' THEN
        v_type.availability := wi._required('availability', wi._choice('availability',
            fields -> 'availability', enum_range(NULL::wi.availability)::text[])::wi.availability);
    END IF;
    IF fields ? 'groups_only' THEN
        v_type.groups_only := coalesce(wi._boolean('groups_only', fields -> 'groups_only'), false);
    END IF;
    IF fields ? 'description' THEN
        v_type.description := nullif(wi._text('description', fields -> 'description', 4096), '');
    END IF;
    IF fields ? 'default_status' THEN
        v_type.default_status :=
            (wi._status(root_id, wi._name('default_status', fields -> 'default_status'))).name;
    END IF;
    PERFORM wi._store_type(root_id, v_type, v_was, fields);
END
$$;
