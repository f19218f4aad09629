-- Checks one scalar for a field, and returns it as it is stored; NULL for null.
CREATE FUNCTION wi._custom_value(field wi.custom_fields, value jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_key text := 'the field ' || wi._quote(field.name);
    v_option text;
BEGIN
    IF value IS NULL OR value = 'null' THEN
        RETURN NULL;
    END IF;
    CASE field.kind
    WHEN 'text' THEN
        -- A value is part of a B-tree key, beside the field's name.
        RETURN to_jsonb(wi._text(v_key, value, 1024));
    WHEN 'number' THEN
        IF jsonb_typeof(value) <> 'number' OR length(value::text) > 400 THEN
            PERFORM wi._bad_value(v_key, value, 'a number of at most 400 digits');
        END IF;
        RETURN to_jsonb(trim_scale(value::numeric));
    WHEN 'date' THEN
        RETURN to_jsonb(wi._date(v_key, value));
    WHEN 'boolean' THEN
        RETURN to_jsonb(wi._boolean(v_key, value));
    WHEN 'user' THEN
        RETURN to_jsonb(wi._id(v_key, value));
    ELSE
        v_option := wi._option(field.options, wi._name(v_key, value));
        IF v_option IS NULL THEN
            PERFORM wi._bad_value(v_key, value, concat('one of its options (',
                array_to_string(field.options[:20], ', '),
                CASE WHEN cardinality(field.options) > 20 THEN ', ...' END, ')'));
        END IF;
        RETURN to_jsonb(v_option);
    END CASE;
END
$$;

CREATE FUNCTION wi._option(options text[], name text) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    IF name = ANY (options) THEN
        RETURN name;
    END IF;
    RETURN (SELECT o FROM unnest(options) o WHERE wi._fold(o) = wi._fold(name) LIMIT 1);
END
$$;

-- A field's whole value as the rows that hold it, ascending. Null, "" and [] give none.
CREATE FUNCTION wi._custom_values(field wi.custom_fields, value jsonb) RETURNS jsonb[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_key text := 'the field ' || wi._quote(field.name);
BEGIN
    IF field.kind <> 'multi_select' THEN
        RETURN array_remove(ARRAY[nullif(wi._custom_value(field, value), '""')], NULL);
    END IF;
    RETURN ARRAY(
        SELECT DISTINCT wi._required('each of ' || v_key, wi._custom_value(field, element))
        FROM unnest(wi._array(v_key, value, 1000)) element
        ORDER BY 1);
END
$$;

-- The reverse: rows as callers see them, a multi-select's in the order of its options.
CREATE FUNCTION wi._shown_value(kind wi.field_kind, options text[], held jsonb[]) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    IF kind <> 'multi_select' THEN
        RETURN held[1];
    END IF;
    RETURN (SELECT jsonb_agg(v ORDER BY array_position(options, v #>> '{}')) FROM unnest(held) v);
END
$$;

-- Values that were stored as `held_kind`, as a field with that kind and those options holds them;
-- NULL if it cannot. Only text and options convert into each other.
CREATE FUNCTION wi._fitted_values(
    kind wi.field_kind, options text[], held_kind wi.field_kind, held jsonb[]
) RETURNS jsonb[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    v_fitted jsonb[] := '{}'::jsonb[];
    v_value jsonb;
BEGIN
    IF kind IS NULL OR cardinality(held) > 1 AND kind <> 'multi_select'
        OR kind <> held_kind AND NOT ARRAY[kind, held_kind] <@ '{text, select, multi_select}'
    THEN
        RETURN NULL;
    ELSIF kind NOT IN ('select', 'multi_select') THEN
        RETURN held;
    END IF;
    FOREACH v_value IN ARRAY held LOOP
        v_value := to_jsonb(wi._option(options, v_value #>> '{}'));
        IF v_value IS NULL THEN
            RETURN NULL;
        END IF;
        v_fitted := v_fitted || v_value;
    END LOOP;
    RETURN v_fitted;
END
$$;

-- Whether a stored row is one that the field can hold for that type. `together` counts the item's
-- rows of the field. That a user exists is checked apart.
CREATE FUNCTION wi._holds_value(
    field wi.custom_fields, item_type wi._item_type, kind wi.field_kind, value jsonb,
    together bigint
) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT (field.kind = kind AND wi._field_applies(field.types, item_type)
        AND (together = 1 OR kind = 'multi_select')
        AND CASE
            WHEN kind IN ('select', 'multi_select') THEN value #>> '{}' = ANY (field.options)
            WHEN kind = 'date' THEN wi._is_date(value #>> '{}')
            WHEN kind = 'user' THEN value::text ~ '^[0-9]{1,18}$'
            ELSE true
        END) IS TRUE
$$;
