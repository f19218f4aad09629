CREATE TYPE wi.custom_field_row AS (
    name text,
    kind text,
    options text[],
    types text[],
    required boolean,
    default_value jsonb,
    description text
);

COMMENT ON TYPE wi.custom_field_row IS 'A custom field. types is NULL if every type has it.';

CREATE FUNCTION wi._custom_fields(root_id bigint) RETURNS wi.custom_field_row[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT (f.name, f.kind, f.options,
            CASE WHEN f.types IS NOT NULL
                THEN ARRAY(SELECT DISTINCT unnest(f.types) COLLATE "C" ORDER BY 1) END,
            f.required, wi._shown_value(f.kind, f.options, f.default_values), f.description
        )::wi.custom_field_row
        FROM wi.custom_fields f WHERE f.root_namespace_id = root_id ORDER BY f.key);
END
$$;

CREATE FUNCTION wi.list_custom_fields(actor bigint, namespace_id bigint, type text DEFAULT NULL)
RETURNS SETOF wi.custom_field_row
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_root_id bigint := wi._readable_root_id(actor, namespace_id);
    v_fields wi.custom_field_row[] := wi._custom_fields(v_root_id);
    v_type wi._item_type;
BEGIN
    IF type IS NOT NULL THEN
        v_type := wi._type(v_root_id, wi._given_name('type', type));
    END IF;
    RETURN QUERY
    SELECT f.* FROM unnest(v_fields) f WHERE type IS NULL OR wi._field_applies(f.types, v_type);
END
$$;

COMMENT ON FUNCTION wi.list_custom_fields IS
    'The custom fields of the namespace''s root by name, or only those that one type has. For '
    'anyone who can see the namespace.';
