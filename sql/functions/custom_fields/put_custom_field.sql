CREATE FUNCTION wi._find_custom_field(root_id bigint, name text) RETURNS wi.custom_fields
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_key text := wi._fold(left(name, 1024));
BEGIN
    RETURN (SELECT f FROM wi.custom_fields f WHERE f.root_namespace_id = root_id AND f.key = v_key);
END
$$;

CREATE FUNCTION wi._custom_field(root_id bigint, name text, error text DEFAULT 'invalid_argument')
RETURNS wi.custom_fields
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_field wi.custom_fields := wi._find_custom_field(root_id, name);
BEGIN
    IF v_field.id IS NULL THEN
        PERFORM wi._fail(error, format('unknown custom field %s', wi._quote(name)), (
            SELECT 'The fields are: ' || string_agg(f.name, ', ' ORDER BY f.key) || '.'
            FROM wi.custom_fields f WHERE f.root_namespace_id = root_id));
    END IF;
    RETURN v_field;
END
$$;

CREATE FUNCTION wi._edited_options(field wi.custom_fields, fields jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_options text[] := field.options;
BEGIN
    IF field.kind NOT IN ('select', 'multi_select') THEN
        IF fields -> 'options' <> 'null' OR fields -> 'add_options' <> 'null' THEN
            PERFORM wi._fail('invalid_argument', format('%s is a %s field, so it has no options',
                wi._quote(field.name), field.kind));
        END IF;
        RETURN NULL;
    ELSIF fields ? 'options' THEN
        v_options := wi._names('options', fields -> 'options', 1000);
    END IF;
    v_options := v_options || wi._names('add_options', fields -> 'add_options', 1000);
    v_options := ARRAY(
        SELECT (array_agg(o.name ORDER BY o.place))[1]
        FROM unnest(v_options) WITH ORDINALITY AS o (name, place)
        GROUP BY wi._fold(o.name) ORDER BY min(o.place));
    PERFORM wi._check_definition_count('options', cardinality(v_options), 1000);
    RETURN v_options;
END
$$;

-- Defines a field or edits its definition. No item is looked at.
CREATE FUNCTION wi._put_custom_field(root_id bigint, name text, fields jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi.custom_fields := wi._find_custom_field(root_id, name);
    v_field wi.custom_fields := v_old;
    v_types text[];
BEGIN
    fields := wi._object('the definition of the field ' || wi._quote(name), fields,
        '{kind, options, add_options, types, required, default, description}');
    IF v_old.id IS NULL THEN
        PERFORM wi._check_definition_count('custom fields', count(*) + 1, 1000)
        FROM wi.custom_fields f WHERE f.root_namespace_id = root_id;
        v_field.name := name;
    END IF;
    IF v_old.id IS NULL OR fields ? 'kind' THEN
        v_field.kind := wi._required('kind', wi._choice('kind', fields -> 'kind',
            enum_range(NULL::wi.field_kind)::text[])::wi.field_kind);
    END IF;
    v_field.options := wi._edited_options(v_field, fields);

    IF fields -> 'types' = 'null' THEN
        v_field.types := NULL;
    ELSIF fields ? 'types' THEN
        v_types := wi._names('types', fields -> 'types', 500);
        v_field.types := ARRAY(SELECT DISTINCT (wi._type(root_id, t)).name FROM unnest(v_types) t);
    END IF;
    IF fields ? 'required' THEN
        v_field.required := wi._boolean('required', fields -> 'required');
    END IF;
    IF fields ? 'description' THEN
        v_field.description := nullif(wi._text('description', fields -> 'description', 4096), '');
    END IF;

    IF fields ? 'default' THEN
        v_field.default_values := nullif(wi._custom_values(v_field, fields -> 'default'), '{}');
    ELSIF v_old.default_values IS NOT NULL THEN
        v_field.default_values :=
            wi._fitted_values(v_field.kind, v_field.options, v_old.kind, v_old.default_values);
        IF v_field.default_values IS NULL THEN
            PERFORM wi._fail('invalid_argument',
                format('the field %s could no longer hold its default', wi._quote(name)),
                'Give it another default, or null.');
        END IF;
    END IF;
    IF v_field.kind = 'user' AND v_field.default_values IS NOT NULL THEN
        PERFORM wi._fail('invalid_argument', 'a user field cannot have a default');
    END IF;

    INSERT INTO wi.custom_fields
        (root_namespace_id, name, kind, options, types, required, default_values, description)
    VALUES (root_id, v_field.name, v_field.kind, v_field.options, v_field.types,
        coalesce(v_field.required, false), v_field.default_values, v_field.description)
    ON CONFLICT (root_namespace_id, key) DO UPDATE
    SET kind = excluded.kind, options = excluded.options, types = excluded.types,
        required = excluded.required, default_values = excluded.default_values,
        description = excluded.description;
END
$$;
