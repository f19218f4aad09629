CREATE FUNCTION wi.convert_item(actor bigint, id bigint, type text, fields jsonb DEFAULT '{}')
RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    v_access wi._item_access;
    v_old_type wi._item_type;
    v_type wi._item_type;
    v_item wi.work_items;
BEGIN
    PERFORM wi._audience(actor);
    fields := wi._object('fields', fields, '{custom, lock_version, parent_id}');
    PERFORM wi._lock_items(
        id || wi._requested_parents(ARRAY[fields]), wi._linked_namespaces(ARRAY[id]));
    v_access := wi._authorize_item(actor, id, 'reporter', 'convert items');
    v_old_type := wi._type((v_access.namespace).root_id, (v_access.item).type);
    v_type := wi._type((v_access.namespace).root_id, wi._required('type', type));
    IF v_type.name = v_old_type.name THEN
        RETURN (wi._update_items(actor, ARRAY[id], ARRAY[fields]))[1];
    END IF;
    PERFORM wi._require_version(v_access.item, fields -> 'lock_version');
    PERFORM wi._require_available(v_type);

    v_item := wi._refitted(v_access.item, v_type, v_access.namespace);
    IF fields ? 'parent_id' THEN
        v_item.parent_id := wi._edited_parent_id(actor, v_item, fields -> 'parent_id');
    END IF;
    IF v_item.status IS NULL AND 'status' = ANY (v_type.widgets) THEN
        v_item.status :=
            wi._fitting_status((v_access.namespace).root_id, v_type.default_status, v_item.state);
    END IF;
    v_item := wi._edited(actor, v_item);
    v_access.item := v_item;
    PERFORM wi._stage_custom(actor, v_access, fields -> 'custom') WHERE fields ? 'custom';
    PERFORM wi._save_items(ARRAY[v_item]);
    PERFORM wi._write_custom(actor, v_access, fields -> 'custom') WHERE fields ? 'custom';
    RETURN v_item.lock_version;
END
$$;

COMMENT ON FUNCTION wi.convert_item IS
    'Changes an item''s type, keeping its id and number, and returns its lock version. It is '
    'refused if the parent, a child or a link would break a rule. Data of widgets that the new '
    'type lacks is hidden, and returns on converting back. fields may hold parent_id and custom, '
    'which change in the same step, and lock_version. Needs reporter.';
