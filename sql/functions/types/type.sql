-- The type of that name as it stands in a root, with the widgets that are switched on there.
CREATE FUNCTION wi._type(root_id bigint, name text) RETURNS wi._item_type
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_type wi._item_type;
    v_key text := wi._fold(name);
    v_roots bigint[] := ARRAY[0, root_id];
    v_switched_off text[];
    v_not_rolled_up text[];
BEGIN
    SELECT t.name, t.availability, t.groups_only, coalesce(w.switched_on, '{}'), w.switched_off,
        coalesce(w.rolled_up, '{}'), w.not_rolled_up, t.default_status, EXISTS (
            SELECT FROM wi.custom_fields f
            WHERE f.root_namespace_id = root_id AND (f.required OR f.default_values IS NOT NULL))
    INTO v_type.name, v_type.availability, v_type.groups_only, v_type.widgets, v_switched_off,
        v_type.rolled_up, v_not_rolled_up, v_type.default_status, v_type.prefilled
    FROM (
        SELECT t.name, t.availability, t.groups_only, t.base_type, t.default_status
        FROM wi.work_item_types t
        WHERE t.key = v_key AND coalesce(t.root_namespace_id, 0) = ANY (v_roots)
        ORDER BY t.root_namespace_id NULLS LAST
        LIMIT 1
    ) t, LATERAL (
        SELECT array_agg(d.widget) FILTER (WHERE NOT d.disabled) AS switched_on,
            array_agg(d.widget) FILTER (WHERE d.disabled AND d.root_namespace_id IS NOT NULL)
                AS switched_off,
            array_agg(d.widget) FILTER (WHERE d.rolled_up AND NOT d.disabled) AS rolled_up,
            array_agg(d.widget) FILTER (WHERE NOT d.rolled_up AND d.root_namespace_id IS NOT NULL)
                AS not_rolled_up
        FROM wi.work_item_widget_definitions d
        WHERE d.type = t.name AND coalesce(d.root_namespace_id, 0) = ANY (v_roots)
            AND (t.base_type IS NOT NULL OR d.root_namespace_id IS NOT NULL)
    ) w;

    IF NOT FOUND THEN
        PERFORM wi._fail('invalid_argument', format('unknown type %s', wi._quote(name)), (
            SELECT 'The types are: ' || string_agg(DISTINCT t.name, ', ' ORDER BY t.name) || '.'
            FROM wi.work_item_types t
            WHERE t.root_namespace_id IS NULL OR t.root_namespace_id = root_id));
    ELSIF v_switched_off IS NOT NULL THEN
        v_type.widgets := ARRAY(
            SELECT w FROM unnest(v_type.widgets) w WHERE w <> ALL (v_switched_off));
    END IF;
    IF v_type.rolled_up <> '{}' AND coalesce(v_switched_off, v_not_rolled_up) IS NOT NULL THEN
        v_type.rolled_up := ARRAY(
            SELECT unnest(v_type.rolled_up)
            EXCEPT SELECT unnest(v_switched_off || v_not_rolled_up));
    END IF;
    RETURN v_type;
END
$$;

CREATE FUNCTION wi._require_widget(item_type wi._item_type, widget text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF widget <> ALL (item_type.widgets) THEN
        PERFORM wi._fail('missing_widget',
            format('the type %s has no %s widget', wi._quote(item_type.name), widget));
    END IF;
END
$$;
