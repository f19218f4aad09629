-- The item's custom values that an item of that type can hold in that root.
CREATE FUNCTION wi._copied_custom(id bigint, root_id bigint, item_type wi._item_type) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_object_agg(f.name, wi._shown_value(f.kind, f.options, fitted))
        FROM (
            SELECT v.field_key, v.kind, array_agg(v.value) AS held
            FROM wi.work_item_custom_values v
            WHERE v.work_item_id = _copied_custom.id
            GROUP BY v.field_key, v.kind
        ) v
        JOIN wi.custom_fields f ON f.root_namespace_id = root_id AND f.key = v.field_key
        CROSS JOIN wi._fitted_values(f.kind, f.options, v.kind, v.held) fitted
        WHERE wi._field_applies(f.types, item_type) AND fitted IS NOT NULL);
END
$$;

-- The item's parent, if the actor may read it and it may have the copy as a child too.
CREATE FUNCTION wi._copied_parent_id(
    actor bigint, item wi.work_items, namespace_id bigint, type text
) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_parent wi._item_access := (wi._readable_items(actor, ARRAY[item.parent_id]))[1];
BEGIN
    IF (v_parent.item).id IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN CASE wi._may_cross((v_parent.namespace).root_id, (v_parent.item).type, type)
        WHEN true THEN item.parent_id
        WHEN false THEN
            CASE WHEN (v_parent.item).namespace_id = namespace_id THEN item.parent_id END
    END;
END
$$;

-- The element of create_items that makes an open copy of the item.
CREATE FUNCTION wi._copy_request(
    actor bigint, item wi.work_items, target wi.namespaces, item_type wi._item_type
) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_fields jsonb := wi._carried_fields(wi._with_titles_of(item, target)) - 'status'
        || jsonb_build_object(
            'description', wi._description_json(item) -> 'description',
            'parent_id', wi._copied_parent_id(actor, item, target.id, item_type.name),
            'custom', wi._copied_custom(item.id, target.root_id, item_type),
            'progress_start', item.progress_start, 'progress_end', item.progress_end);
BEGIN
    RETURN jsonb_build_object('namespace_id', target.id, 'type', item_type.name,
        'title', item.title, 'confidential', item.confidential) || (
        SELECT coalesce(jsonb_object_agg(f.key, f.value), '{}') FROM jsonb_each(v_fields) f
        WHERE f.value <> 'null'
            AND wi._field_rules() -> f.key ->> 0 = ANY (wi._own_widgets(item_type)));
END
$$;

-- `fields` take the place of the copied values; custom values one by one.
CREATE FUNCTION wi._create_copy(
    actor bigint, source wi._item_access, target wi.namespaces, item_type wi._item_type,
    fields jsonb
) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_request jsonb := wi._copy_request(actor, source.item, target, item_type);
    v_new_labels text[] := wi._missing_labels((source.item).labels, target);
    v_id bigint;
BEGIN
    IF fields ?| '{namespace_id, type}' THEN
        PERFORM wi._fail('unknown_key', 'namespace_id and type are not fields');
    ELSIF jsonb_typeof(fields -> 'custom') = 'object' THEN
        fields['custom'] := fields -> 'custom' || (
            SELECT coalesce(jsonb_object_agg(c.key, c.value), '{}')
            FROM jsonb_each(v_request -> 'custom') c
            WHERE wi._fold(c.key) NOT IN (
                SELECT wi._fold(k) FROM jsonb_object_keys(fields -> 'custom') k));
    END IF;
    v_id := (wi._create_items(actor, ARRAY[v_request || fields]))[1];
    PERFORM wi._copy_label_looks(v_new_labels, source.namespace, target.id);
    RETURN v_id;
END
$$;

CREATE FUNCTION wi.clone_item(
    actor bigint, id bigint, namespace_id bigint DEFAULT NULL, fields jsonb DEFAULT '{}'
) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_source wi._item_access := wi._authorize_item(actor, id, 'reporter', 'clone items');
    v_target wi.namespaces := wi._authorize_namespace(actor,
        coalesce(namespace_id, (v_source.namespace).id), 'reporter', 'clone items');
BEGIN
    RETURN wi._create_copy(actor, v_source, v_target,
        wi._type_on_arrival((v_source.item).type, (v_source.namespace).root_id, v_target.root_id),
        wi._object('fields', fields));
END
$$;

COMMENT ON FUNCTION wi.clone_item IS
    'Makes an open copy of an item, by the actor, and returns its id. The copy has no children, '
    'links or notes. It is made in the item''s namespace unless another is given; fields, as for '
    'create_item, replace copied values. Needs reporter in both namespaces.';
