CREATE FUNCTION wi._rename_custom_field(actor bigint, root_id bigint, old_name text, new_name text)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_old_key text := wi._fold(old_name);
    v_new_key text := wi._fold(new_name);
    v_ids bigint[];
BEGIN
    IF new_name = old_name THEN
        RETURN;
    ELSIF (wi._find_custom_field(root_id, new_name)).name <> old_name THEN
        PERFORM wi._name_taken('field', new_name);
    END IF;
    UPDATE wi.custom_fields f SET name = new_name
    WHERE f.root_namespace_id = root_id AND f.key = v_old_key;
    PERFORM wi._adopt_configure_vaults(root_id);

    IF v_new_key <> v_old_key THEN
        v_ids := wi._items_having(wi._affected_namespaces(root_id), 'field', v_old_key);
        PERFORM wi._refuse_items(actor,
            ARRAY(
                SELECT h.work_item_id FROM wi.work_item_hidden_custom_values h
                WHERE h.work_item_id = ANY (v_ids) AND h.field_key = v_new_key),
            format('items have hidden values of another field called %s', wi._quote(new_name)),
            'Create that field to see them, or choose another name.');
        UPDATE wi.work_item_custom_values v SET field_key = v_new_key
        WHERE v.work_item_id = ANY (v_ids) AND v.field_key = v_old_key;
        UPDATE wi.work_item_hidden_custom_values h SET field_key = v_new_key
        WHERE h.work_item_id = ANY (v_ids) AND h.field_key = v_old_key;
    END IF;
    PERFORM wi._record_resync(actor, root_id, 'configuration');
END
$$;

-- `renames` is {old: new}, with the old options spelled exactly.
CREATE FUNCTION wi._renamed_values(held jsonb[], renames jsonb) RETURNS jsonb[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT ARRAY(
        SELECT DISTINCT coalesce(renames -> (v #>> '{}'), v) FROM unnest(held) v ORDER BY 1)
$$;

-- Renames options all at once, so two can swap names. One that takes another's name joins it.
CREATE FUNCTION wi._rename_options(actor bigint, root_id bigint, name text, given jsonb)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_field wi.custom_fields := wi._custom_field(root_id, name);
    v_renames jsonb;
    v_options text[];
    v_ids bigint[];
    v_rows wi.work_item_custom_values[];
BEGIN
    IF v_field.options IS NULL THEN
        PERFORM wi._edited_options(v_field, jsonb_build_object('options', given));
    END IF;
    SELECT jsonb_object_agg(wi._custom_value(v_field, to_jsonb(r.key)) #>> '{}',
        wi._required('each of rename_options', wi._name('each of rename_options', r.value)))
    INTO v_renames FROM jsonb_each(wi._object('rename_options', given)) r;
    v_options := wi._edited_options(v_field, jsonb_build_object('options',
        ARRAY(SELECT coalesce(v_renames ->> o, o) FROM unnest(v_field.options) o)));
    SELECT jsonb_object_agg(o, spelled) INTO v_renames
    FROM unnest(v_field.options) o, wi._option(v_options, coalesce(v_renames ->> o, o)) spelled
    WHERE spelled <> o;
    IF v_renames IS NULL THEN
        RETURN;
    END IF;

    v_ids := wi._items_having(wi._affected_namespaces(root_id), 'field', v_field.key);
    UPDATE wi.custom_fields f
    SET options = v_options, default_values = wi._renamed_values(f.default_values, v_renames)
    WHERE f.id = v_field.id;
    PERFORM wi._adopt_configure_vaults(root_id);
    UPDATE wi.work_item_hidden_custom_values h SET held = wi._renamed_values(h.held, v_renames)
    WHERE h.work_item_id = ANY (v_ids) AND h.field_key = v_field.key
        AND h.kind IN ('select', 'multi_select');
    WITH renamed AS (
        DELETE FROM wi.work_item_custom_values v
        WHERE v.work_item_id = ANY (v_ids) AND v.field_key = v_field.key
            AND v_renames ? (v.value #>> '{}')
        RETURNING v.*
    )
    SELECT array_agg((r.work_item_id, r.kind, r.field_key, v_renames -> (r.value #>> '{}'))
        ::wi.work_item_custom_values)
    INTO v_rows FROM renamed r;
    INSERT INTO wi.work_item_custom_values SELECT * FROM unnest(v_rows) ON CONFLICT DO NOTHING;
    PERFORM wi._record_resync(actor, root_id, 'configuration');
END
$$;

-- Whether items of the root hide a value that the field lacks the option for.
CREATE FUNCTION wi._awaits_options(root_id bigint, name text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_field wi.custom_fields := wi._find_custom_field(root_id, name);
BEGIN
    RETURN EXISTS (
        SELECT FROM wi.work_item_hidden_custom_values h
        JOIN wi.work_items i ON i.id = h.work_item_id
        JOIN wi.namespaces n ON n.id = i.namespace_id
        WHERE h.field_key = v_field.key AND n.root_id = _awaits_options.root_id
            AND wi._fitted_values(v_field.kind, v_field.options, h.kind, h.held) IS NULL);
END
$$;

CREATE FUNCTION wi.update_custom_field(actor bigint, root_id bigint, name text, fields jsonb)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_only_adds boolean;
    v_before jsonb;
BEGIN
    fields := wi._object('fields', fields, '{name, kind, options, add_options, rename_options,
        types, required, default, description}');
    v_only_adds := fields - '{add_options, description}'::text[] = '{}'
        AND NOT (fields ? 'add_options' AND wi._awaits_options(root_id, btrim(name)));
    PERFORM wi._lock_configuration(actor, root_id, NOT v_only_adds);
    name := (wi._custom_field(root_id, wi._given_name('name', name))).name;
    IF v_only_adds THEN
        PERFORM wi._put_custom_field(root_id, name, fields);
        RETURN;
    END IF;

    IF fields ? 'name' THEN
        PERFORM wi._rename_custom_field(actor, root_id, name, wi._new_name(fields));
        name := wi._new_name(fields);
    END IF;
    IF fields -> 'rename_options' <> 'null' THEN
        PERFORM wi._rename_options(actor, root_id, name, fields -> 'rename_options');
    END IF;
    v_before := wi._configuration(root_id);
    PERFORM wi._put_custom_field(root_id, name, fields - '{name, rename_options}'::text[]);
    PERFORM wi._enforce_configuration(actor, root_id, v_before);
END
$$;

COMMENT ON FUNCTION wi.update_custom_field IS
    'Changes a field. It takes the fields of create_custom_field, and name, kind, add_options and '
    'rename_options ({"old": "new"}). A change of kind or options must suit every value that items '
    'have. Values on a type that loses the field are hidden, not erased. Needs maintainer of the '
    'root.';
