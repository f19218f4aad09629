CREATE FUNCTION wi._hide_custom_values(ids bigint[], fields wi.custom_fields[]) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_hidden wi.work_item_hidden_custom_values[] := ARRAY(
        SELECT v::wi.work_item_hidden_custom_values
        FROM (
            SELECT v.work_item_id, v.kind, v.field_key, array_agg(v.value) AS held
            FROM wi.work_item_custom_values v
            WHERE v.work_item_id = ANY (ids)
            GROUP BY v.work_item_id, v.field_key, v.kind
        ) v
        LEFT JOIN unnest(fields) f ON f.key = v.field_key AND f.kind = v.kind
        WHERE wi._fitted_values(f.kind, f.options, v.kind, v.held) IS DISTINCT FROM v.held);
BEGIN
    INSERT INTO wi.work_item_hidden_custom_values SELECT * FROM unnest(v_hidden)
    ON CONFLICT DO NOTHING;
    DELETE FROM wi.work_item_custom_values v USING unnest(v_hidden) h
    WHERE v.work_item_id = h.work_item_id AND v.field_key = h.field_key;
    RETURN FOUND;
END
$$;

CREATE FUNCTION wi._restore_custom_values(ids bigint[], fields wi.custom_fields[]) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_restored wi.work_item_hidden_custom_values[] := ARRAY(
        SELECT DISTINCT ON (h.work_item_id, h.field_key) h
        FROM wi.work_item_hidden_custom_values h
        JOIN unnest(fields) f ON f.key = h.field_key
        WHERE h.work_item_id = ANY (ids)
            AND wi._fitted_values(f.kind, f.options, h.kind, h.held) IS NOT NULL
            AND NOT EXISTS (
                SELECT FROM wi.work_item_custom_values v
                WHERE v.work_item_id = h.work_item_id AND v.field_key = h.field_key)
        ORDER BY h.work_item_id, h.field_key, h.kind <> f.kind, h.kind);
BEGIN
    INSERT INTO wi.work_item_custom_values (work_item_id, kind, field_key, value)
    SELECT r.work_item_id, f.kind, f.key,
        unnest(wi._fitted_values(f.kind, f.options, r.kind, r.held))
    FROM unnest(v_restored) r JOIN unnest(fields) f ON f.key = r.field_key;
    DELETE FROM wi.work_item_hidden_custom_values h USING unnest(v_restored) r
    WHERE h.work_item_id = r.work_item_id AND h.field_key = r.field_key AND h.kind = r.kind;
    RETURN FOUND;
END
$$;

CREATE FUNCTION wi._items_without_field(ids bigint[], key text) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT id FROM unnest(ids) id
        WHERE NOT EXISTS (
            SELECT FROM wi.work_item_custom_values v
            WHERE v.work_item_id = id AND v.field_key = key));
END
$$;

-- Makes the values of items of one type match the fields that it has in a root: hides those that
-- no field can hold, brings back those that one can, and gives required fields their defaults.
-- Returns whether anything changed. `configurer` is the actor who is changing the fields, or NULL
-- when it is the items that changed.
CREATE FUNCTION wi._settle_custom_values(configurer bigint, root_id bigint, type text, ids bigint[])
RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_type wi._item_type := wi._type(root_id, type);
    v_fields wi.custom_fields[] := ARRAY(
        SELECT f FROM wi.custom_fields f
        WHERE f.root_namespace_id = root_id AND wi._field_applies(f.types, v_type) ORDER BY f.key);
    v_changed boolean := wi._hide_custom_values(ids, v_fields);
    v_field wi.custom_fields;
    v_lacking bigint[];
BEGIN
    v_changed := wi._restore_custom_values(ids, v_fields) OR v_changed;
    FOREACH v_field IN ARRAY v_fields LOOP
        CONTINUE WHEN NOT v_field.required;
        v_lacking := wi._items_without_field(ids, v_field.key);
        CONTINUE WHEN cardinality(v_lacking) = 0;
        IF v_field.default_values IS NOT NULL THEN
            INSERT INTO wi.work_item_custom_values (work_item_id, kind, field_key, value)
            SELECT id, v_field.kind, v_field.key, value
            FROM unnest(v_lacking) id, unnest(v_field.default_values) value;
            v_changed := true;
        ELSIF configurer IS NULL THEN
            PERFORM wi._field_required(v_field.name, type);
        ELSE
            PERFORM wi._refuse_items(configurer, v_lacking,
                format('the field %s would be required, but items have no value of it',
                    wi._quote(v_field.name)),
                'Give them values first, or give the field a default.');
        END IF;
    END LOOP;
    RETURN v_changed;
END
$$;

-- Settles the values of the items that changed type or namespace, and records what that changed.
CREATE FUNCTION wi._follow_custom_values(old_items wi.work_items[], new_items wi.work_items[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := '{}'::bigint[];
    v_old wi.work_items;
    v_new wi.work_items;
    v_group record;
    v_before jsonb[] := '{}'::jsonb[];
    v_root_ids bigint[] := '{}'::bigint[];
    v_actors bigint[] := '{}'::bigint[];
    v_after jsonb;
BEGIN
    FOR v_index IN 1..cardinality(new_items) LOOP
        v_old := old_items[v_index];
        v_new := new_items[v_index];
        IF v_old.type <> v_new.type OR v_old.namespace_id <> v_new.namespace_id THEN
            v_ids := v_ids || v_new.id;
            v_before := v_before || wi._custom_json(v_new.id, wi._root_of(v_old.namespace_id));
            v_root_ids := v_root_ids || wi._root_of(v_new.namespace_id);
            v_actors := v_actors
                || CASE WHEN v_new.lock_version > v_old.lock_version THEN v_new.updated_by_id END;
        END IF;
    END LOOP;
    IF v_ids = '{}' THEN
        RETURN;
    END IF;
    FOR v_group IN
        SELECT n.root_id, i.type, array_agg(i.id) AS ids
        FROM wi.work_items i JOIN wi.namespaces n ON n.id = i.namespace_id
        WHERE i.id = ANY (v_ids)
        GROUP BY n.root_id, i.type
    LOOP
        PERFORM wi._settle_custom_values(NULL, v_group.root_id, v_group.type, v_group.ids);
    END LOOP;

    FOR v_index IN 1..cardinality(v_ids) LOOP
        v_after := wi._custom_json(v_ids[v_index], v_root_ids[v_index]);
        IF v_after <> v_before[v_index] THEN
            PERFORM wi._record_events(v_actors[v_index], ARRAY[v_ids[v_index]], 'updated',
                ARRAY[wi._change('custom', v_before[v_index], v_after)]);
        END IF;
    END LOOP;
END
$$;
