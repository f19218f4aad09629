-- No foreign key can reach into a JSON value, so a deleted user's values are removed here.
CREATE FUNCTION wi._forget_user_values() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    v_value jsonb := to_jsonb(OLD.id);
    v_use record;
    v_before jsonb;
BEGIN
    FOR v_use IN
        SELECT v.work_item_id, v.field_key, n.root_id, f.name, f.required
        FROM wi.work_item_custom_values v
        JOIN wi.work_items i ON i.id = v.work_item_id
        JOIN wi.namespaces n ON n.id = i.namespace_id
        JOIN wi.custom_fields f ON f.root_namespace_id = n.root_id AND f.key = v.field_key
        WHERE v.kind = 'user' AND v.value = v_value
        ORDER BY f.required DESC, v.work_item_id
    LOOP
        IF v_use.required THEN
            PERFORM wi._refuse_items(wi.system_actor(), ARRAY[v_use.work_item_id],
                format('user %s is the value of the required field %s', OLD.id,
                    wi._quote(v_use.name)),
                'Give the field another value first.');
        END IF;
        v_before := wi._custom_json(v_use.work_item_id, v_use.root_id);
        DELETE FROM wi.work_item_custom_values v
        WHERE v.work_item_id = v_use.work_item_id AND v.field_key = v_use.field_key;
        PERFORM wi._record_events(NULL, ARRAY[v_use.work_item_id], 'updated',
            ARRAY[wi._change('custom', v_before, v_before - v_use.name)]);
    END LOOP;
    DELETE FROM wi.work_item_hidden_custom_values h
    WHERE h.kind = 'user' AND h.held = ARRAY[v_value];
    RETURN NULL;
END
$$;

CREATE TRIGGER forget_custom_values AFTER DELETE ON wi.users
FOR EACH ROW EXECUTE FUNCTION wi._forget_user_values();
