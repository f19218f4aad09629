-- Readers of a filter's values. A value is one thing or a list of things.

CREATE FUNCTION wi._as_list(key text, value jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value = 'null' THEN
        PERFORM wi._fail('invalid_argument', format('%s must not be null', key),
            'Leave the key out. Where an item can lack a value, "none" finds those that do.');
    END IF;
    RETURN CASE WHEN jsonb_typeof(value) = 'array' THEN value ELSE jsonb_build_array(value) END;
END
$$;

CREATE FUNCTION wi._filter_ids(key text, value jsonb) RETURNS bigint[]
LANGUAGE sql STABLE AS $$ SELECT wi._ids(key, wi._as_list(key, value), 1000) $$;

CREATE FUNCTION wi._filter_keys(key text, value jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_keys text[] := wi._names(key, wi._as_list(key, value), 1000);
BEGIN
    FOR v_index IN 1..cardinality(v_keys) LOOP
        v_keys[v_index] := wi._fold(v_keys[v_index]);
    END LOOP;
    RETURN v_keys;
END
$$;

CREATE FUNCTION wi._filter_choices(key text, value jsonb, choices text[]) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT wi._required(key, wi._choice(key, v, choices))
        FROM unnest(wi._array(key, wi._as_list(key, value), 1000)) v);
END
$$;

CREATE FUNCTION wi._filter_weights(value jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT wi._required('weight', wi._integer('weight', v))::text
        FROM unnest(wi._array('weight', wi._as_list('weight', value), 1000)) v);
END
$$;

-- The keys of types and of statuses. Without a root an unknown name is no error, since that would
-- tell of other roots' definitions.

CREATE FUNCTION wi._filter_types(root_id bigint, value jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_keys text[] := wi._filter_keys('types', value);
    v_key text;
BEGIN
    FOREACH v_key IN ARRAY CASE WHEN root_id IS NULL THEN '{}' ELSE v_keys END LOOP
        PERFORM FROM wi.work_item_types t
        WHERE t.key = v_key AND coalesce(t.root_namespace_id, 0) IN (0, root_id);
        IF NOT FOUND THEN
            PERFORM wi._type(root_id, v_key);
        END IF;
    END LOOP;
    RETURN v_keys;
END
$$;

CREATE FUNCTION wi._filter_statuses(root_id bigint, value jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_keys text[] := wi._filter_keys('status', value);
BEGIN
    PERFORM wi._status(root_id, k) FROM unnest(v_keys) k WHERE root_id IS NOT NULL;
    RETURN v_keys;
END
$$;

CREATE FUNCTION wi._filter_categories(value jsonb) RETURNS wi.status_category[]
LANGUAGE sql STABLE AS $$
    SELECT wi._filter_choices('status_category', value,
        enum_range(NULL::wi.status_category)::text[])::wi.status_category[]
$$;

CREATE FUNCTION wi._category_statuses(root_id bigint, value jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_categories wi.status_category[] := wi._filter_categories(value);
BEGIN
    RETURN ARRAY(
        SELECT s.key FROM unnest(wi._statuses(root_id)) s WHERE s.category = ANY (v_categories));
END
$$;

CREATE FUNCTION wi._filter_field(scan wi._scan, name text) RETURNS wi.custom_fields
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_key text := wi._fold(name);
    v_field wi.custom_fields;
BEGIN
    SELECT f.* INTO v_field FROM wi.custom_fields f
    WHERE f.root_namespace_id = scan.root_id AND f.key = v_key;
    IF NOT FOUND THEN
        PERFORM wi._fail('invalid_argument', format('unknown custom field %s', wi._quote(name)),
            CASE WHEN scan.root_id IS NULL
                THEN 'Fields belong to a root, so give a namespace.' END);
    END IF;
    RETURN v_field;
END
$$;

-- One value, or an object of gte, gt, lte and lt, as the lowest and highest value that it admits,
-- in text that reads the same in any session. On a time, a bare date stands for that whole UTC day.
CREATE FUNCTION wi._range(key text, value jsonb, key_type text, OUT low text, OUT high text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_bounds jsonb := CASE WHEN jsonb_typeof(value) = 'object'
        THEN wi._object(key, value, '{gte, gt, lte, lt}')
        ELSE jsonb_build_object('gte', value, 'lte', value) END;
    v_bound text;
    v_value jsonb;
    v_step integer;
    v_edge jsonb;
BEGIN
    IF v_bounds = '{}' OR v_bounds ?& '{gt, gte}' OR v_bounds ?& '{lt, lte}' THEN
        PERFORM wi._bad_value(key, value, 'a range with one lower end, one upper end, or both');
    END IF;
    low := CASE key_type WHEN 'bigint' THEN '0' ELSE '-infinity' END;
    high := CASE key_type WHEN 'bigint' THEN '2147483647' ELSE 'infinity' END;
    FOREACH v_bound IN ARRAY '{gte, gt, lte, lt}'::text[] LOOP
        CONTINUE WHEN NOT v_bounds ? v_bound;
        v_value := wi._required(key, nullif(v_bounds -> v_bound, 'null'));
        v_step := CASE v_bound WHEN 'gt' THEN 1 WHEN 'lt' THEN -1 ELSE 0 END;
        v_edge := CASE key_type
            WHEN 'bigint' THEN to_jsonb(wi._integer(key, v_value) + v_step)
            WHEN 'date' THEN to_jsonb(wi._date(key, v_value) + v_step)
            ELSE to_jsonb(wi._timestamp(key, v_value) + v_step * interval '1 microsecond' + CASE
                WHEN v_bound IN ('gt', 'lte') AND length(v_value #>> '{}') = 10
                THEN interval '23:59:59.999999' ELSE interval '0' END)
        END;
        IF v_bound LIKE 'g%' THEN
            low := v_edge #>> '{}';
        ELSE
            high := v_edge #>> '{}';
        END IF;
    END LOOP;
END
$$;
