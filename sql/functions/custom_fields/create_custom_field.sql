CREATE FUNCTION wi.create_custom_field(
    actor bigint, root_id bigint, name text, kind text, fields jsonb DEFAULT '{}'
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_key text;
    v_affects_items boolean;
    v_before jsonb;
BEGIN
    name := wi._given_name('name', name);
    fields := wi._object('fields', fields, '{options, types, required, default, description}');
    PERFORM wi._authorize_root(actor, root_id);
    v_key := wi._fold(name);
    -- Items that came from another root may have hidden values that the field brings back.
    v_affects_items := fields @> '{"required": true}' OR EXISTS (
        SELECT FROM wi.work_item_hidden_custom_values h
        JOIN wi.work_items i ON i.id = h.work_item_id
        JOIN wi.namespaces n ON n.id = i.namespace_id
        WHERE h.field_key = v_key AND n.root_id = create_custom_field.root_id);
    PERFORM wi._lock_configuration(actor, root_id, v_affects_items);
    IF (wi._find_custom_field(root_id, name)).id IS NOT NULL THEN
        PERFORM wi._name_taken('field', name);
    END IF;

    IF v_affects_items THEN
        v_before := wi._configuration(root_id);
    END IF;
    PERFORM wi._put_custom_field(root_id, name, fields || jsonb_build_object('kind', kind));
    IF v_affects_items THEN
        PERFORM wi._enforce_configuration(actor, root_id, v_before);
    END IF;
END
$$;

COMMENT ON FUNCTION wi.create_custom_field IS
    'Adds a field to a root. Its kind is text, number, date, boolean, select, multi_select or '
    'user. Fields: options (for the two selects), types (every type unless given), required, '
    'default (for new items, and for any item that lacks a required value) and description. Needs '
    'maintainer of the root.';
