CREATE FUNCTION wi._field_applies(types text[], item_type wi._item_type) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT 'custom_fields' = ANY (item_type.widgets)
        AND (types IS NULL OR item_type.name = ANY (types))
$$;

CREATE FUNCTION wi._field_required(name text, type text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail('type_rule',
        format('the field %s is required for the type %s', wi._quote(name), wi._quote(type)));
END
$$;

-- Checks the custom field of a create (the item has no id yet) or an update, and returns what to
-- write as {key: {kind, held}}. A create also gets the defaults. Null clears every value.
CREATE FUNCTION wi._custom_edits(
    actor bigint, access wi._item_access, item_type wi._item_type, custom jsonb
) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_root_id bigint := (access.namespace).root_id;
    v_creating boolean := (access.item).id IS NULL;
    v_edits jsonb := '{}'::jsonb;
    v_name text;
    v_value jsonb;
    v_field wi.custom_fields;
    v_held jsonb[];
BEGIN
    IF access.role < 'reporter' AND NOT v_creating THEN
        PERFORM wi._require_role(actor, access.role, 'reporter', 'set custom');
    END IF;
    IF custom = 'null' AND NOT v_creating THEN
        custom := (
            SELECT jsonb_object_agg(k, NULL::text)
            FROM jsonb_object_keys(wi._custom_json((access.item).id, v_root_id)) k);
    END IF;

    custom := wi._object('custom', nullif(custom, 'null'));
    FOR v_name, v_value IN SELECT * FROM jsonb_each(custom) LOOP
        v_field := wi._custom_field(v_root_id, v_name, 'unknown_key');
        v_held := wi._custom_values(v_field, v_value);
        IF v_edits ? v_field.key THEN
            PERFORM wi._fail('invalid_argument',
                format('the field %s is given twice', wi._quote(v_field.name)));
        ELSIF NOT wi._field_applies(v_field.types, item_type) THEN
            PERFORM wi._fail('type_rule', format('the type %s has no field %s',
                wi._quote(item_type.name), wi._quote(v_field.name)));
        ELSIF v_field.required AND cardinality(v_held) = 0 THEN
            PERFORM wi._field_required(v_field.name, item_type.name);
        ELSIF access.role < 'reporter' AND NOT v_field.required THEN
            -- Whoever may create an item may give what it cannot be created without.
            PERFORM wi._require_role(actor, access.role, 'reporter', 'set custom');
        END IF;
        v_edits[v_field.key] := jsonb_build_object('kind', v_field.kind, 'held', v_held);
    END LOOP;

    IF v_creating AND item_type.prefilled THEN
        FOR v_field IN
            SELECT f.* FROM wi.custom_fields f
            WHERE f.root_namespace_id = v_root_id AND (f.required OR f.default_values IS NOT NULL)
                AND wi._field_applies(f.types, item_type) AND NOT v_edits ? f.key
            ORDER BY f.key
        LOOP
            IF v_field.default_values IS NULL THEN
                PERFORM wi._field_required(v_field.name, item_type.name);
            END IF;
            v_edits[v_field.key] :=
                jsonb_build_object('kind', v_field.kind, 'held', v_field.default_values);
        END LOOP;
    END IF;
    RETURN v_edits;
END
$$;

-- edits[n], from wi._custom_edits, belongs to ids[n].
CREATE FUNCTION wi._insert_custom_values(ids bigint[], edits jsonb[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.work_item_custom_values (work_item_id, kind, field_key, value)
    SELECT i.id, (e.value ->> 'kind')::wi.field_kind, e.key, v.value
    FROM unnest(ids, edits) i (id, edits), jsonb_each(i.edits) e,
        jsonb_array_elements(e.value -> 'held') v;
END
$$;

CREATE FUNCTION wi._create_custom_values(actor bigint, items wi.work_items[], edits jsonb[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[];
    v_events jsonb[];
BEGIN
    PERFORM wi._insert_custom_values(ARRAY(SELECT i.id FROM unnest(items) i), edits);
    SELECT array_agg(i.id), array_agg(wi._change('custom', '{}', custom)) INTO v_ids, v_events
    FROM unnest(items) i, wi._custom_json(i.id, i.root_namespace_id) custom
    WHERE custom <> '{}';
    PERFORM wi._record_events(actor, v_ids, 'updated', v_events);
END
$$;

-- Applies an update's custom field to a locked item, and returns whether anything changed.
CREATE FUNCTION wi._write_custom(actor bigint, access wi._item_access, custom jsonb)
RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_id bigint := (access.item).id;
    v_root_id bigint := (access.namespace).root_id;
    v_edits jsonb :=
        wi._custom_edits(actor, access, wi._type(v_root_id, (access.item).type), custom);
    v_before jsonb := wi._custom_json(v_id, v_root_id);
    v_keys text[];
BEGIN
    SELECT array_agg(e.key), jsonb_object_agg(e.key, e.value) INTO v_keys, v_edits
    FROM jsonb_each(v_edits) e
    WHERE e.value -> 'held' <> to_jsonb(ARRAY(
        SELECT v.value FROM wi.work_item_custom_values v
        WHERE v.work_item_id = v_id AND v.field_key = e.key ORDER BY v.value));
    IF v_keys IS NULL THEN
        RETURN false;
    END IF;

    DELETE FROM wi.work_item_custom_values v
    WHERE v.work_item_id = v_id AND v.field_key = ANY (v_keys);
    -- A hidden value that was written over must not come back.
    DELETE FROM wi.work_item_hidden_custom_values h
    WHERE h.work_item_id = v_id AND h.kind::text = v_edits -> h.field_key ->> 'kind';
    PERFORM wi._insert_custom_values(ARRAY[v_id], ARRAY[v_edits]);
    PERFORM wi._record_events(actor, ARRAY[v_id], 'updated',
        ARRAY[wi._change('custom', v_before, wi._custom_json(v_id, v_root_id))]);
    RETURN true;
END
$$;

-- For a locked item that is about to get the type and namespace in `access`. It cannot hold the
-- values yet, and cannot arrive without the required ones, so they wait as hidden values, which
-- the change brings back. wi._write_custom then writes those that replace a value.
CREATE FUNCTION wi._stage_custom(actor bigint, access wi._item_access, custom jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_id bigint := (access.item).id;
    v_edits jsonb := wi._custom_edits(actor, access,
        wi._type((access.namespace).root_id, (access.item).type), nullif(custom, 'null'));
BEGIN
    INSERT INTO wi.work_item_hidden_custom_values (work_item_id, kind, field_key, held)
    SELECT v_id, e.kind, e.key, e.held
    FROM (
        SELECT e.key, (e.value ->> 'kind')::wi.field_kind AS kind,
            ARRAY(SELECT jsonb_array_elements(e.value -> 'held')) AS held
        FROM jsonb_each(v_edits) e) e
    WHERE e.held <> '{}' AND e.held <> ARRAY(
        SELECT v.value FROM wi.work_item_custom_values v
        WHERE v.work_item_id = v_id AND v.field_key = e.key AND v.kind = e.kind ORDER BY v.value)
    ON CONFLICT (work_item_id, field_key, kind) DO UPDATE SET held = excluded.held;
END
$$;

-- Asked for in the primary key's order. Otherwise a plan that was made while the table was small
-- can take the index of values, which ends in the item, and read all of it.
CREATE FUNCTION wi._custom_rows(item_id bigint) RETURNS SETOF wi.work_item_custom_values
LANGUAGE sql STABLE AS $$
    SELECT v.* FROM wi.work_item_custom_values v
    WHERE v.work_item_id BETWEEN item_id AND item_id
    ORDER BY v.work_item_id, v.field_key
    OFFSET 0
$$;

CREATE FUNCTION wi._custom_json(item_id bigint, root_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_object_agg(f.name, wi._shown_value(f.kind, f.options, v.held)), '{}')
        FROM (
            SELECT v.field_key, array_agg(v.value) AS held FROM wi._custom_rows(item_id) v
            GROUP BY v.field_key
        ) v
        JOIN wi.custom_fields f ON f.root_namespace_id = root_id AND f.key = v.field_key);
END
$$;
