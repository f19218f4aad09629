-- Three-way merges of plain values.

CREATE FUNCTION wi._text_digest(value text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT encode(substr(sha256(convert_to(nullif(value, ''), 'UTF8')), 1, 12), 'base64')
$$;

-- Fields as wi.import_origins keeps them. Of the description, a digest will do.
CREATE FUNCTION wi._import_snapshot(fields jsonb) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN fields ->> 'description' IS NULL THEN fields
        ELSE fields || jsonb_build_object('description', wi._text_digest(fields ->> 'description'))
    END
$$;

-- A value without the differences that the engine makes when it stores it.
CREATE FUNCTION wi._comparable(key text, value jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE
        WHEN wi._is_empty(value)
            OR (key, value) IN (('state', '"opened"'), ('confidential', 'false'))
            THEN 'null'
        WHEN jsonb_typeof(value) = 'array' THEN to_jsonb(ARRAY(
            SELECT DISTINCT wi._fold(e) COLLATE "C" FROM jsonb_array_elements_text(value) e
            ORDER BY 1))
        WHEN jsonb_typeof(value) = 'string' AND key NOT IN ('title', 'description')
            THEN to_jsonb(wi._fold(value #>> '{}'))
        ELSE value
    END;
END
$$;

-- Of `incoming`, the keys to write. `edited` are those that changed on both sides, which stay.
CREATE FUNCTION wi._merge_values(
    base jsonb, incoming jsonb, here jsonb, OUT changes jsonb, OUT edited text[]
)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT coalesce(jsonb_object_agg(v.key, v.value) FILTER (WHERE v.here = v.base), '{}'),
        coalesce(array_agg(v.key) FILTER (WHERE v.here <> v.base), '{}')
    INTO changes, edited
    FROM (
        SELECT n.key, n.value, wi._comparable(n.key, n.value) AS incoming,
            wi._comparable(n.key, base -> n.key) AS base,
            wi._comparable(n.key, here -> n.key) AS here
        FROM jsonb_each(incoming) n
        WHERE n.value <> coalesce(base -> n.key, 'null')) v
    WHERE v.incoming <> v.base AND v.incoming <> v.here;
END
$$;

-- The add_ and remove_ fields that do to a list here what was done to it in the source.
CREATE FUNCTION wi._merge_list(key text, base jsonb, incoming jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_base jsonb[] := wi._array(key, base -> key, 200);
    v_incoming jsonb[] := wi._array(key, incoming -> key, 200);
BEGIN
    IF NOT incoming ? key OR v_base = v_incoming THEN
        RETURN '{}'::jsonb;
    END IF;
    RETURN jsonb_build_object(
        'add_' || key, ARRAY(SELECT e FROM unnest(v_incoming) e WHERE e <> ALL (v_base)),
        'remove_' || key, ARRAY(
            SELECT e FROM unnest(v_base) e
            WHERE NOT wi._comparable(key, incoming -> key) ? wi._fold(e #>> '{}')));
END
$$;
