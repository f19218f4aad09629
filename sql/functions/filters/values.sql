-- Readers of a filter's values. A value is one thing or a list of things.

CREATE FUNCTION wi._as_list(key text, value jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value = 'null' THEN
        PERFORM wi._fail('invalid_argument', format('%s must not be null', key),
            'Leave the key out, or pass "none" for the items without a value.');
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

CREATE FUNCTION wi._filter_health(value jsonb) RETURNS wi.health_status[]
LANGUAGE sql STABLE AS $$
    SELECT wi._filter_choices('health_status', value,
        enum_range(NULL::wi.health_status)::text[])::wi.health_status[]
$$;

CREATE FUNCTION wi._filter_weights(value jsonb) RETURNS integer[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT wi._required('weight', wi._integer('weight', v))::integer
        FROM unnest(wi._array('weight', wi._as_list('weight', value), 1000)) v);
END
$$;

-- Items hold a name as its definition spells it, so these find the spellings of the names given.
-- Without a root an unknown name is no error, since that would tell of other roots' definitions.

CREATE FUNCTION wi._filter_types(root_id bigint, value jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_keys text[] := wi._filter_keys('types', value);
    v_names text[];
    v_known text[];
BEGIN
    IF root_id IS NULL THEN
        RETURN ARRAY(SELECT DISTINCT t.name FROM wi.work_item_types t WHERE t.key = ANY (v_keys));
    END IF;
    SELECT coalesce(array_agg(t.name), '{}'), coalesce(array_agg(t.key), '{}') INTO v_names, v_known
    FROM wi.work_item_types t
    WHERE t.key = ANY (v_keys) AND coalesce(t.root_namespace_id, 0) IN (0, root_id);
    IF NOT v_keys <@ v_known THEN
        PERFORM wi._type(root_id, (SELECT min(k) FROM unnest(v_keys) k WHERE k <> ALL (v_known)));
    END IF;
    RETURN v_names;
END
$$;

CREATE FUNCTION wi._filter_statuses(root_id bigint, value jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_keys text[] := wi._filter_keys('status', value);
BEGIN
    IF root_id IS NULL THEN
        RETURN ARRAY(
            SELECT DISTINCT s.name FROM wi.work_item_statuses s WHERE s.key = ANY (v_keys));
    END IF;
    RETURN ARRAY(SELECT (wi._status(root_id, k)).name FROM unnest(v_keys) k);
END
$$;

CREATE FUNCTION wi._filter_timeboxes(kind wi.timebox_kind, value jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_keys text[] := wi._filter_keys(kind::text, value);
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT t.title FROM wi.timeboxes t
        WHERE t.key = ANY (v_keys) AND t.kind = _filter_timeboxes.kind);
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
