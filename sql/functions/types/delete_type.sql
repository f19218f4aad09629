CREATE FUNCTION wi.delete_type(actor bigint, root_id bigint, name text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_name text;
    v_before jsonb;
BEGIN
    PERFORM wi._lock_configuration(actor, root_id, true);
    v_name := wi._type_name(root_id, 'name', name);
    IF (wi._find_type(root_id, v_name)).base_type IS NOT NULL THEN
        PERFORM wi._fail('type_rule',
            format('the type %s is built in, so it cannot be deleted', wi._quote(v_name)),
            'Archive it instead.');
    END IF;
    v_before := wi._configuration(root_id);

    DELETE FROM wi.work_item_types t WHERE t.root_namespace_id = root_id AND t.name = v_name;
    DELETE FROM wi.work_item_widget_definitions d
    WHERE d.root_namespace_id = root_id AND d.type = v_name;
    DELETE FROM wi.work_item_hierarchy_restrictions r
    WHERE r.root_namespace_id = root_id AND v_name IN (r.parent_type, r.child_type);
    DELETE FROM wi.work_item_related_link_restrictions r
    WHERE r.root_namespace_id = root_id AND v_name IN (r.source_type, r.target_type);
    UPDATE wi.custom_fields f SET types = array_remove(f.types, v_name)
    WHERE f.root_namespace_id = root_id AND v_name = ANY (f.types);
    PERFORM wi._enforce_configuration(actor, root_id, v_before);
END
$$;

COMMENT ON FUNCTION wi.delete_type IS
    'Deletes a custom type that no item has, with its restrictions. Needs maintainer of the root.';
