CREATE FUNCTION wi.delete_custom_field(
    actor bigint, root_id bigint, name text, erase_values boolean DEFAULT false
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_field wi.custom_fields;
    v_before jsonb;
    v_ids bigint[];
BEGIN
    PERFORM wi._lock_configuration(actor, root_id, true);
    v_field := wi._custom_field(root_id, wi._given_name('name', name));
    v_before := wi._configuration(root_id);
    IF erase_values THEN
        v_ids := wi._items_having(wi._affected_namespaces(root_id), 'field', v_field.key);
        DELETE FROM wi.work_item_custom_values v
        WHERE v.work_item_id = ANY (v_ids) AND v.field_key = v_field.key;
        DELETE FROM wi.work_item_hidden_custom_values h
        WHERE h.work_item_id = ANY (v_ids) AND h.field_key = v_field.key;
        IF v_ids <> '{}' THEN
            PERFORM wi._record_resync(actor, root_id, 'configuration');
        END IF;
    END IF;
    DELETE FROM wi.custom_fields f WHERE f.id = v_field.id;
    PERFORM wi._enforce_configuration(actor, root_id, v_before);
END
$$;

COMMENT ON FUNCTION wi.delete_custom_field IS
    'Deletes a field. It is refused while items have values of it, hidden ones included, unless '
    'erase_values deletes those too. Needs maintainer of the root.';
