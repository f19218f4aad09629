CREATE FUNCTION wi._rename_type(actor bigint, root_id bigint, old_name text, new_name text)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_type wi.work_item_types := wi._find_type(root_id, old_name);
    v_ids bigint[];
BEGIN
    IF new_name = old_name OR v_type.base_type IS NOT NULL AND wi._fold(new_name) = v_type.key THEN
        RETURN;
    ELSIF v_type.base_type IS NOT NULL THEN
        PERFORM wi._fail('type_rule',
            format('the type %s is built in, so it cannot be renamed', wi._quote(old_name)));
    ELSIF (wi._find_type(root_id, new_name)).id <> v_type.id THEN
        PERFORM wi._name_taken('type', new_name);
    END IF;
    v_ids := wi._items_having(wi._affected_namespaces(root_id), 'type', old_name);

    UPDATE wi.work_item_types t SET name = new_name WHERE t.id = v_type.id;
    UPDATE wi.work_item_widget_definitions d SET type = new_name
    WHERE d.root_namespace_id = root_id AND d.type = old_name;
    UPDATE wi.work_item_hierarchy_restrictions r
    SET parent_type = coalesce(nullif(r.parent_type, old_name), new_name),
        child_type = coalesce(nullif(r.child_type, old_name), new_name),
        revision = r.revision + 1
    WHERE r.root_namespace_id = root_id AND old_name IN (r.parent_type, r.child_type);
    UPDATE wi.work_item_related_link_restrictions r
    SET source_type = coalesce(nullif(r.source_type, old_name), new_name),
        target_type = coalesce(nullif(r.target_type, old_name), new_name),
        revision = r.revision + 1
    WHERE r.root_namespace_id = root_id AND old_name IN (r.source_type, r.target_type);
    UPDATE wi.custom_fields f SET types = array_replace(f.types, old_name, new_name)
    WHERE f.root_namespace_id = root_id AND old_name = ANY (f.types);
    PERFORM wi._adopt_configure_vaults(root_id);
    -- One statement, so that the items' triggers never see a pair with one end renamed.
    UPDATE wi.work_items i SET type = new_name WHERE i.id = ANY (v_ids);
    -- A child or a link's target in another root keeps the old name, which no restriction has now.
    PERFORM wi._require_allowed_pairs(actor, root_id,
        ARRAY(
            SELECT r.parent_type FROM unnest(wi._hierarchy_restrictions(root_id)) r
            WHERE r.child_type = new_name),
        ARRAY(
            SELECT CASE r.target_type WHEN new_name THEN r.source_type ELSE r.target_type END
            FROM unnest(wi._link_restrictions(root_id)) r
            WHERE r.target_type = new_name
                OR r.link_type = 'relates_to' AND r.source_type = new_name));
END
$$;

CREATE FUNCTION wi.update_type(actor bigint, root_id bigint, name text, fields jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_before jsonb;
BEGIN
    fields := wi._object('fields', fields);
    PERFORM wi._lock_configuration(actor, root_id, true);
    name := wi._type_name(root_id, 'name', name);
    IF fields ? 'name' THEN
        PERFORM wi._rename_type(actor, root_id, name, wi._new_name(fields));
        name := wi._new_name(fields);
    END IF;
    v_before := wi._configuration(root_id);
    PERFORM wi._put_type(root_id, name, fields - 'name');
    PERFORM wi._enforce_configuration(actor, root_id, v_before);
END
$$;

COMMENT ON FUNCTION wi.update_type IS
    'Changes a type, built in or not, for one root. It takes the fields of create_type, and name, '
    'which renames a custom type on all its items. The data of a widget that is switched off is '
    'hidden, and returns with the widget. Needs maintainer of the root.';
