-- The custom field here that takes a record's values: {name, kind}, made or widened as needed.
-- A field of that name and another kind is left alone, and the values get one beside it.
CREATE FUNCTION wi._import_custom_field(run wi.imports, name text, sample jsonb, options text[])
RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    v_declared text := wi._import_record(run, 'field', '', name) ->> 'type';
    v_kind text := coalesce(v_declared, CASE jsonb_typeof(sample)
        WHEN 'string' THEN 'text' WHEN 'array' THEN 'multi_select' ELSE jsonb_typeof(sample) END);
    v_field wi.custom_fields;
    v_name text;
BEGIN
    FOREACH v_name IN ARRAY ARRAY[name, format('%s (%s)', name, replace(v_kind, '_', '-'))] LOOP
        SELECT f.* INTO v_field FROM wi.custom_fields f
        WHERE f.root_namespace_id = run.root_id AND f.key = wi._fold(v_name);
        EXIT WHEN NOT FOUND OR v_field.kind::text IN (v_kind, 'text')
            OR v_kind = 'text' AND v_field.kind IN ('select', 'multi_select')
                AND cardinality(options) <= 200
            OR v_declared IS NULL AND v_kind = 'text' AND v_field.kind IN ('date', 'user');
    END LOOP;

    IF v_field.id IS NULL THEN
        PERFORM wi.create_custom_field(wi.system_actor(), run.root_id, v_name, v_kind,
            CASE WHEN v_kind LIKE '%select' THEN jsonb_build_object('options', options)
                ELSE '{}' END);
        PERFORM wi._import_notice(run, 'custom fields were added', v_name);
    ELSIF v_field.kind IN ('select', 'multi_select') THEN
        options := ARRAY(
            SELECT o FROM unnest(options) o
            WHERE wi._fold(o) <> ALL (ARRAY(SELECT wi._fold(k) FROM unnest(v_field.options) k)));
        IF options <> '{}' THEN
            PERFORM wi.update_custom_field(wi.system_actor(), run.root_id, v_name,
                jsonb_build_object('add_options', options));
        END IF;
    END IF;
    RETURN jsonb_build_object('name', v_name, 'kind', coalesce(v_field.kind::text, v_kind));
END
$$;

-- One item's fields, with each custom value as its field takes it.
CREATE FUNCTION wi._fitted_custom(run wi.imports, at text, fields jsonb, targets jsonb)
RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    v_name text;
    v_value jsonb;
    v_kind text;
    v_custom jsonb := '{}'::jsonb;
BEGIN
    FOR v_name, v_value IN SELECT c.key, c.value FROM jsonb_each(fields -> 'custom') c LOOP
        CONTINUE WHEN wi._is_empty(v_value);
        v_kind := targets -> v_name ->> 'kind';
        v_value := CASE
            WHEN v_kind = 'user'
                THEN wi._import_users(run, ARRAY[v_value #>> '{}']) -> (v_value #>> '{}')
            WHEN v_kind = 'text' AND jsonb_typeof(v_value) = 'array'
                THEN to_jsonb(
                    array_to_string(ARRAY(SELECT jsonb_array_elements_text(v_value)), ', '))
            WHEN v_kind = 'text' THEN to_jsonb(v_value #>> '{}')
            WHEN v_kind = 'multi_select' AND jsonb_typeof(v_value) = 'string'
                THEN jsonb_build_array(v_value)
            ELSE v_value
        END;
        IF v_kind = 'text' AND octet_length(v_value #>> '{}') > 1024 THEN
            fields := fields || jsonb_build_object('description',
                concat_ws(E'\n\n', fields ->> 'description', v_name || ':', v_value #>> '{}'));
            PERFORM wi._import_notice(run,
                'values too long for a custom field were added to the description',
                    at || ', ' || v_name);
        ELSE
            v_custom := v_custom || jsonb_build_object(targets -> v_name ->> 'name', v_value);
        END IF;
    END LOOP;
    RETURN fields || jsonb_build_object('custom', v_custom);
END
$$;

-- The items' fields, after defining the custom fields and options that they use.
CREATE FUNCTION wi._import_custom(run wi.imports, items wi._imported_item[], fields jsonb[])
RETURNS jsonb[]
LANGUAGE plpgsql AS $$
DECLARE
    v_used record;
    v_target jsonb;
    v_targets jsonb := '{}'::jsonb;
    v_unfit text[] := '{}'::text[];
BEGIN
    FOR v_used IN
        SELECT c.key AS name, array_agg(DISTINCT c.value) AS values
        FROM unnest(fields) f, jsonb_each(wi._object('custom', nullif(f -> 'custom', 'null'))) c
        WHERE f ? 'custom'
        GROUP BY c.key ORDER BY c.key
    LOOP
        v_used.values := ARRAY(SELECT v FROM unnest(v_used.values) v WHERE NOT wi._is_empty(v));
        v_target := NULL;
        IF v_used.values <> '{}' THEN
            v_target := wi._import_custom_field(run, v_used.name, v_used.values[1], ARRAY(
                SELECT DISTINCT ON (wi._fold(o #>> '{}')) o #>> '{}'
                FROM unnest(v_used.values) v, jsonb_path_query(v, 'lax $[*]') o
                ORDER BY wi._fold(o #>> '{}'), o #>> '{}' COLLATE "C"));
            v_targets := v_targets || jsonb_build_object(v_used.name, v_target);
        END IF;
        IF v_target IS NULL OR v_target ->> 'name' <> v_used.name OR v_target ->> 'kind' = 'user'
            OR EXISTS (
                SELECT FROM unnest(v_used.values) v
                WHERE CASE v_target ->> 'kind'
                    WHEN 'text' THEN jsonb_typeof(v) <> 'string' OR octet_length(v #>> '{}') > 1024
                    WHEN 'multi_select' THEN jsonb_typeof(v) <> 'array'
                END)
        THEN
            v_unfit := v_unfit || v_used.name;
        END IF;
    END LOOP;

    FOR v_index IN 1..CASE WHEN v_unfit = '{}' THEN 0 ELSE cardinality(fields) END LOOP
        IF fields[v_index] -> 'custom' ?| v_unfit THEN
            fields[v_index] :=
                wi._fitted_custom(run, (items[v_index]).at, fields[v_index], v_targets);
        END IF;
    END LOOP;
    RETURN fields;
END
$$;

-- A record leaves out its empty values, so one is cleared if the import declares its field.
CREATE FUNCTION wi._with_cleared_custom(run wi.imports, base jsonb, fields jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN fields || jsonb_build_object('custom', (
        SELECT coalesce(jsonb_object_agg(k, 'null'::jsonb), '{}')
        FROM jsonb_object_keys(base -> 'custom') k
        WHERE wi._import_record(run, 'field', '', k) IS NOT NULL
            OR k = 'Points' AND fields ? 'weight'
    ) || coalesce(nullif(fields -> 'custom', 'null'), '{}'));
END
$$;

CREATE FUNCTION wi._merge_custom(run wi.imports, item wi._imported_item, incoming jsonb, here jsonb)
RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    v_merged record := wi._merge_values((item.origin).fields -> 'custom', incoming, here);
BEGIN
    PERFORM wi._note_local_edits(run, item.at, v_merged.edited);
    RETURN CASE WHEN v_merged.changes = '{}' THEN '{}'::jsonb
        ELSE jsonb_build_object('custom', v_merged.changes) END;
END
$$;
