-- Checks the values that any writer stores, against their fields and their items' types.
CREATE FUNCTION wi._custom_values_written() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    v_rows wi.work_item_custom_values[] :=
        ARRAY(SELECT n::wi.work_item_custom_values FROM new_rows n);
    v_alike record;
    v_type wi._item_type;
    v_field wi.custom_fields;
    v_bad record;
BEGIN
    IF cardinality(v_rows) = 0 THEN
        RETURN NULL;
    END IF;
    -- Waits out a change of the fields.
    PERFORM wi._lock_namespaces(
        wi._namespaces_of(ARRAY(SELECT r.work_item_id FROM unnest(v_rows) r)));
    FOR v_alike IN
        SELECT i.root_id, i.type, r.field_key, array_agg(r::wi.work_item_custom_values) AS written
        FROM unnest(v_rows) r, LATERAL (
            SELECT i.type, (SELECT n.root_id FROM wi.namespaces n WHERE n.id = i.namespace_id)
            FROM wi.work_items i WHERE i.id = r.work_item_id LIMIT 1) i
        GROUP BY 1, 2, 3
    LOOP
        v_type := wi._type(v_alike.root_id, v_alike.type);
        SELECT f.* INTO v_field FROM wi.custom_fields f
        WHERE f.root_namespace_id = v_alike.root_id AND f.key = v_alike.field_key;
        SELECT r.work_item_id, r.value INTO v_bad
        FROM unnest(v_alike.written::wi.work_item_custom_values[]) r
        WHERE NOT wi._holds_value(v_field, v_type, r.kind, r.value, (
            SELECT count(*) FROM wi._custom_rows(r.work_item_id) v WHERE v.field_key = r.field_key))
        LIMIT 1;
        IF FOUND THEN
            PERFORM wi._fail('type_rule',
                format('item %s has no field %s that can hold %s', v_bad.work_item_id,
                    wi._quote(v_alike.field_key), wi._quote(v_bad.value #>> '{}')),
                'update_item takes custom values by name, and says what a field can hold.');
        ELSIF v_field.kind = 'user' THEN
            PERFORM wi._hold_users(ARRAY(
                SELECT DISTINCT r.value::bigint
                FROM unnest(v_alike.written::wi.work_item_custom_values[]) r));
        END IF;
    END LOOP;
    RETURN NULL;
END
$$;

CREATE TRIGGER inserted AFTER INSERT ON wi.work_item_custom_values
REFERENCING NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._custom_values_written();

CREATE TRIGGER updated AFTER UPDATE ON wi.work_item_custom_values
REFERENCING NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._custom_values_written();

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
