-- Readers of JSON arguments. Each takes the key's name, for its message, and the value. An absent
-- value and JSON null both give NULL; wi._required refuses those.

CREATE FUNCTION wi._bad_value(key text, value jsonb, expected text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail('invalid_argument', format('%s must be %s, not %s', key, expected,
        CASE
            WHEN jsonb_typeof(value) = 'string' THEN wi._quote(value #>> '{}')
            WHEN length(value::text) > 80 THEN left(value::text, 77) || '...'
            ELSE coalesce(value::text, 'null')
        END));
END
$$;

CREATE FUNCTION wi._required(key text, value anyelement) RETURNS anyelement
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value IS NULL THEN
        PERFORM wi._fail('invalid_argument', format('%s must not be null', key));
    END IF;
    RETURN value;
END
$$;

-- An object with none but the allowed keys; any key if `allowed` is NULL. NULL gives {}.
CREATE FUNCTION wi._object(key text, value jsonb, allowed text[] DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value IS NULL THEN
        RETURN '{}'::jsonb;
    ELSIF jsonb_typeof(value) <> 'object' THEN
        PERFORM wi._bad_value(key, value, 'a JSON object');
    ELSIF value - allowed <> '{}' THEN
        PERFORM wi._fail('unknown_key',
            format('unknown key %s in %s',
                wi._quote((SELECT min(k) FROM jsonb_object_keys(value - allowed) k)), key),
            format('The keys are: %s.', array_to_string(allowed, ', ')));
    END IF;
    RETURN value;
END
$$;

CREATE FUNCTION wi._array(key text, value jsonb, max_length integer) RETURNS jsonb[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_elements jsonb[] := '{}'::jsonb[];
BEGIN
    IF value IS NULL OR value = 'null' THEN
        RETURN v_elements;
    ELSIF jsonb_typeof(value) <> 'array' THEN
        PERFORM wi._bad_value(key, value, 'a JSON array');
    ELSIF jsonb_array_length(value) > max_length THEN
        PERFORM wi._fail('limit_exceeded', format('%s has %s elements; the limit is %s',
            key, jsonb_array_length(value), max_length));
    ELSIF jsonb_array_length(value) > 20 THEN
        RETURN ARRAY(SELECT jsonb_array_elements(value));
    END IF;
    -- Short arrays are the common case, and a few subscripts cost less than starting a query.
    FOR v_index IN 1..jsonb_array_length(value) LOOP
        v_elements[v_index] := value -> (v_index - 1);
    END LOOP;
    RETURN v_elements;
END
$$;

CREATE FUNCTION wi._text(key text, value jsonb, max_bytes integer DEFAULT 1048576) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_text text := value #>> '{}';
BEGIN
    IF jsonb_typeof(value) NOT IN ('string', 'null') THEN
        PERFORM wi._bad_value(key, value, 'a string');
    ELSIF octet_length(v_text) > max_bytes THEN
        PERFORM wi._fail('limit_exceeded',
            format('%s has %s bytes; the limit is %s', key, octet_length(v_text), max_bytes));
    END IF;
    RETURN v_text;
END
$$;

-- A name as it is stored: trimmed, composed, on one line.
CREATE FUNCTION wi._name(key text, value jsonb) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_name text := btrim(value #>> '{}');
BEGIN
    -- Normalizing can make a name longer, and is slow on one that is far too long already.
    IF length(v_name) <= 255 THEN
        v_name := normalize(v_name, NFC);
    END IF;
    IF length(v_name) > 255 THEN
        PERFORM wi._fail('limit_exceeded',
            format('%s has %s characters; the limit is 255', key, length(v_name)));
    ELSIF jsonb_typeof(value) NOT IN ('string', 'null')
        OR v_name = '' OR v_name ~ E'[\u0001-\u001f\u007f-\u009f]'
    THEN
        PERFORM wi._bad_value(key, value, 'a name: not blank, and without control characters');
    END IF;
    RETURN v_name;
END
$$;

CREATE FUNCTION wi._boolean(key text, value jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF jsonb_typeof(value) NOT IN ('boolean', 'null') THEN
        PERFORM wi._bad_value(key, value, 'true or false');
    END IF;
    RETURN nullif(value, 'null')::boolean;
END
$$;

CREATE FUNCTION wi._integer(
    key text, value jsonb, low bigint DEFAULT 0, high bigint DEFAULT 2147483647
) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF (CASE jsonb_typeof(value)
        WHEN 'number' THEN value::numeric NOT BETWEEN low AND high OR value::numeric % 1 <> 0
        ELSE value <> 'null'
    END) THEN
        PERFORM wi._bad_value(key, value, format('a whole number from %s to %s', low, high));
    END IF;
    RETURN nullif(value, 'null')::bigint;
END
$$;

-- Also takes a string of digits: JavaScript drivers return a bigint as one.
CREATE FUNCTION wi._id(key text, value jsonb) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_text text := value #>> '{}';
BEGIN
    IF (CASE WHEN v_text ~ '^-?[0-9]{1,19}$'
        THEN abs(v_text::numeric) > 9223372036854775807 ELSE v_text IS NOT NULL
    END) THEN
        PERFORM wi._bad_value(key, value, 'an id');
    END IF;
    RETURN v_text::bigint;
END
$$;

CREATE FUNCTION wi._ids(key text, value jsonb, max_length integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ids bigint[] := '{}'::bigint[];
    v_element jsonb;
BEGIN
    FOREACH v_element IN ARRAY wi._array(key, value, max_length) LOOP
        v_ids := v_ids || wi._required('each of ' || key, wi._id('each of ' || key, v_element));
    END LOOP;
    RETURN v_ids;
END
$$;

CREATE FUNCTION wi._names(key text, value jsonb, max_length integer) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_names text[] := '{}'::text[];
    v_element jsonb;
BEGIN
    FOREACH v_element IN ARRAY wi._array(key, value, max_length) LOOP
        v_names := v_names
            || wi._required('each of ' || key, wi._name('each of ' || key, v_element));
    END LOOP;
    RETURN v_names;
END
$$;

-- One of `choices`, in any letter case. Pass enum_range(NULL::an_enum)::text[] for an enum.
CREATE FUNCTION wi._choice(key text, value jsonb, choices text[]) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_choice text := lower(value #>> '{}' COLLATE "C");
BEGIN
    IF v_choice <> ALL (choices) THEN
        PERFORM wi._bad_value(key, value, 'one of ' || array_to_string(choices, ', '));
    END IF;
    RETURN v_choice;
END
$$;

-- The silent jsonpath parser tells 30 February from a real day without an EXCEPTION block.
CREATE FUNCTION wi._is_date(value text) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT value ~ '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$' AND value !~ '^0000'
        AND jsonb_path_query_first(to_jsonb(value), '$.datetime("YYYY-MM-DD")', '{}', true)
            IS NOT NULL
$$;

CREATE FUNCTION wi._date(key text, value jsonb) RETURNS date
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_text text := value #>> '{}';
BEGIN
    IF v_text IS NOT NULL AND NOT wi._is_date(v_text) THEN
        PERFORM wi._bad_value(key, value, 'a date such as "2026-01-31"');
    END IF;
    RETURN v_text::date;
END
$$;

-- ISO 8601. Without a zone it is UTC, whatever the session's TimeZone.
CREATE FUNCTION wi._timestamp(key text, value jsonb) RETURNS timestamptz
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_text text := value #>> '{}';
    v_time constant text := '^.{10}([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]{1,9})?)?';
    v_instant timestamptz;
BEGIN
    IF v_text IS NULL THEN
        RETURN NULL;
    ELSIF wi._is_date(left(v_text, 10)) THEN
        IF v_text ~ (v_time || ' ?(Z|[+-](0[0-9]|1[0-5])(:?[0-5][0-9])?))$') THEN
            v_instant := v_text::timestamptz;
        ELSIF v_text ~ (v_time || ')?$') THEN
            v_instant := v_text::timestamp AT TIME ZONE 'UTC';
        END IF;
    END IF;
    -- A zone or rounding can carry it into a year that drivers cannot read back.
    IF (v_instant BETWEEN '0001-01-01Z' AND '9999-12-31 23:59:59.999999Z') IS NOT TRUE THEN
        PERFORM wi._bad_value(key, value, 'a time such as "2026-01-31T09:30:00Z"');
    END IF;
    RETURN v_instant;
END
$$;

CREATE FUNCTION wi._color(key text, value jsonb) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value #>> '{}' !~ '^#([0-9a-fA-F]{3}){1,2}$' THEN
        PERFORM wi._bad_value(key, value, 'a colour such as "#1068bf"');
    END IF;
    RETURN lower(value #>> '{}');
END
$$;

CREATE FUNCTION wi._check_page_size(page_size integer) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF page_size > 1000 THEN
        PERFORM wi._fail('limit_exceeded', format('page_size is %s; the limit is 1000', page_size));
    ELSIF page_size IS NULL OR page_size < 1 THEN
        PERFORM wi._bad_value('page_size', to_jsonb(page_size), 'from 1 to 1000');
    END IF;
END
$$;
