-- A filter as SQL on an item `i`. Values reach it only through %L, after a reader has checked them.

CREATE FUNCTION wi._filter_key_names() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT '{ids, iids, types, state, status, status_category, confidential, author_id, assignees,
        labels, milestone, iteration, weight, health_status, created_at, updated_at, closed_at,
        start_date, due_date, parent_id, descendant_of, blocked, blocking, subscribed, custom,
        search, substring, search_in, not, any}'::text[]
$$;

-- The actor may read the item called `alias`. Filters on relations see only such items.
CREATE FUNCTION wi._readable_sql(alias text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN format($sql$(($1).audience = 'private' OR (
        SELECT wi._may_read(
            wi._effective_role(($1).audience, m.role, n.visibility, n.items_members_only),
            %1$I.confidential, wi._involved(($1).actor, %1$I.author_id, %1$I.assignee_ids))
        FROM wi.namespaces n, LATERAL (
            SELECT max(m.role) AS role FROM wi.members m
            WHERE m.user_id = ($1).actor AND m.namespace_id = ANY (n.traversal_ids)
                AND m.expires_at > %2$L) m
        WHERE n.id = %1$I.namespace_id))$sql$, alias, to_jsonb(statement_timestamp()) #>> '{}');
END
$$;

-- "Has a value", for the keys that take "any" and "none"; NULL for the others.
CREATE FUNCTION wi._has_value_sql(key text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE
        WHEN key = 'parent_id' THEN format(
            $sql$EXISTS (SELECT FROM wi.work_items p WHERE p.id = i.parent_id AND %s OFFSET 0)$sql$,
            wi._readable_sql('p'))
        WHEN key IN ('closed_at', 'start_date', 'due_date') THEN format('i.%I IS NOT NULL', key)
    END;
END
$$;

CREATE FUNCTION wi._range_sql(key text, value jsonb, key_type text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_range record := wi._range(key, value, key_type);
BEGIN
    RETURN format('i.%I BETWEEN %L::%4$s AND %3$L::%4$s', key, v_range.low, v_range.high, key_type);
END
$$;

-- Conditions on a custom value `v`. Each must hold for one of the item's values.
CREATE FUNCTION wi._custom_value_tests(scan wi._scan, name text, value jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_field wi.custom_fields := wi._filter_field(scan, name);
    v_key text := 'custom.' || v_field.name;
    v_tests text[];
    v_values jsonb[];
BEGIN
    IF value IN ('"any"', '"none"') THEN
        v_tests := ARRAY['true'];
    ELSIF jsonb_typeof(value) = 'object' AND v_field.kind IN ('number', 'date') THEN
        SELECT ARRAY[coalesce(string_agg(format('v.value %s %L',
            '{"gte": ">=", "gt": ">", "lte": "<=", "lt": "<"}'::jsonb ->> b.key,
            wi._required(v_key, wi._custom_value(v_field, nullif(b.value, 'null')))
        ), ' AND '), 'true')]
        INTO v_tests
        FROM jsonb_each(wi._object(v_key, value, '{gte, gt, lte, lt}')) b;
    ELSE
        v_values := ARRAY(
            SELECT wi._required(v_key, wi._custom_value(v_field, nullif(v, 'null')))
            FROM unnest(wi._array(v_key, wi._as_list(v_key, value), 100)) v);
        -- Like labels, a multi-select must have all of the values.
        v_tests := CASE v_field.kind
            WHEN 'multi_select' THEN ARRAY(SELECT format('v.value = %L', v) FROM unnest(v_values) v)
            ELSE ARRAY[format('v.value = ANY (%L)', v_values)] END;
    END IF;
    RETURN ARRAY(SELECT format('v.field_key = %L AND %s', v_field.key, t) FROM unnest(v_tests) t);
END
$$;

CREATE FUNCTION wi._custom_field_sql(scan wi._scan, name text, value jsonb) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT coalesce(string_agg(format($sql$%sEXISTS (
        SELECT FROM wi.work_item_custom_values v WHERE v.work_item_id = i.id AND %s OFFSET 0)$sql$,
        CASE WHEN value = '"none"' THEN 'NOT ' END, test), ' AND '), 'true')
    FROM unnest(wi._custom_value_tests(scan, name, value)) test
$$;

CREATE FUNCTION wi._blocks_sql(key text, value jsonb) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format($sql$%sEXISTS (
        SELECT FROM wi.work_item_links l JOIN wi.work_items o ON o.id = l.%I
        WHERE l.%I = i.id AND l.link_type = 'blocks' AND o.state = 'opened' AND %s
        OFFSET 0)$sql$,
        CASE WHEN NOT wi._required(key, wi._boolean(key, value)) THEN 'NOT ' END,
        CASE key WHEN 'blocked' THEN 'source_id' ELSE 'target_id' END,
        CASE key WHEN 'blocked' THEN 'target_id' ELSE 'source_id' END, wi._readable_sql('o'))
$$;

-- A hidden item has no descendants, like one that does not exist. A row is a whole level: item by
-- item, the estimates multiply to millions, and the plan sizes its hash tables for those.
CREATE FUNCTION wi._descendants_sql(scan wi._scan, value jsonb) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format($sql$WITH RECURSIVE level (ids, is_below) AS (
            SELECT %L::bigint[], false
            UNION
            SELECT ARRAY(
                SELECT c.id FROM wi.work_items c WHERE c.parent_id = ANY (level.ids) AND %s), true
            FROM level WHERE level.ids <> '{}'
        )
        SELECT unnest(level.ids) FROM level WHERE level.is_below$sql$,
        wi._readable_ids(scan.actor, wi._filter_ids('descendant_of', value)), wi._readable_sql('c'))
$$;

-- A status's category is its root's to define, and the whole install has many roots.
CREATE FUNCTION wi._status_category_sql(value jsonb) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format($sql$i.status IS NOT NULL AND (
        SELECT s.category FROM wi.namespaces n JOIN wi.work_item_statuses s
            ON s.key = wi._fold(i.status) AND coalesce(s.root_namespace_id, 0) IN (0, n.root_id)
        WHERE n.id = i.namespace_id
        ORDER BY s.root_namespace_id NULLS LAST LIMIT 1) = ANY (%L)$sql$,
        wi._filter_categories(value))
$$;

CREATE FUNCTION wi._subscribed_sql(value jsonb) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN wi._required('subscribed', wi._boolean('subscribed', value))
        THEN '' ELSE 'NOT ' END || $sql$coalesce(
            (SELECT s.subscribed FROM wi.work_item_subscriptions s
                WHERE s.work_item_id = i.id AND s.user_id = ($1).actor),
            wi._involved(($1).actor, i.author_id, i.assignee_ids))$sql$
$$;

CREATE FUNCTION wi._condition_sql(scan wi._scan, key text, value jsonb, depth integer) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_parts text[] := '{}'::text[];
    v_part record;
    v_filter jsonb;
BEGIN
    IF value IN ('"any"', '"none"') AND wi._has_value_sql(key) IS NOT NULL THEN
        RETURN CASE WHEN value = '"none"' THEN 'NOT ' ELSE '' END || wi._has_value_sql(key);
    END IF;
    CASE key
    WHEN 'ids', 'iids' THEN
        RETURN format('i.%I = ANY (%L)', left(key, -1), wi._filter_ids(key, value));
    WHEN 'state' THEN
        RETURN format('i.state = ANY (%L)', wi._filter_choices(key, value, '{opened, closed}'));
    WHEN 'status_category' THEN
        RETURN wi._status_category_sql(value);
    WHEN 'weight' THEN
        RETURN wi._range_sql(key, value, 'bigint');
    WHEN 'created_at', 'updated_at', 'closed_at' THEN
        RETURN wi._range_sql(key, value, 'timestamptz');
    WHEN 'start_date', 'due_date' THEN
        RETURN wi._range_sql(key, value, 'date');
    WHEN 'parent_id' THEN
        RETURN format('i.parent_id = ANY (%L)',
            wi._readable_ids(scan.actor, wi._filter_ids(key, value)));
    WHEN 'descendant_of' THEN
        RETURN format('i.id IN (%s)', wi._descendants_sql(scan, value));
    WHEN 'blocked', 'blocking' THEN
        RETURN wi._blocks_sql(key, value);
    WHEN 'subscribed' THEN
        RETURN wi._subscribed_sql(value);
    WHEN 'custom' THEN
        FOR v_part IN SELECT * FROM jsonb_each(wi._object(key, value)) LOOP
            v_parts := v_parts || wi._custom_field_sql(scan, v_part.key, v_part.value);
        END LOOP;
        RETURN array_to_string(v_parts || 'true'::text, ' AND ');
    WHEN 'not' THEN
        RETURN format('(%s) IS NOT TRUE', wi._nested_filter_sql(scan, key, value, depth + 1));
    ELSE
        FOREACH v_filter IN ARRAY wi._array(key, wi._as_list(key, value), 100) LOOP
            v_parts := v_parts || wi._nested_filter_sql(scan, key, v_filter, depth + 1);
        END LOOP;
        RETURN '(' || array_to_string(v_parts || 'false'::text, ' OR ') || ')';
    END CASE;
END
$$;

-- The conditions of a filter without facets, but for its search; NULL if there is none.
CREATE FUNCTION wi._conditions_sql(scan wi._scan, filter jsonb, depth integer) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_sql text;
    v_key text;
BEGIN
    FOREACH v_key IN ARRAY
        ARRAY(SELECT jsonb_object_keys(filter - '{search, substring, search_in}'::text[]))
    LOOP
        v_sql := concat_ws(' AND ', v_sql, wi._condition_sql(scan, v_key, filter -> v_key, depth));
    END LOOP;
    RETURN v_sql;
END
$$;

CREATE FUNCTION wi._nested_filter_sql(scan wi._scan, key text, filter jsonb, depth integer)
RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_search wi._search;
    v_facets wi._facet_filter;
BEGIN
    IF depth > 5 THEN
        PERFORM wi._fail('limit_exceeded', 'the filter nests "not" and "any" more than 5 deep');
    END IF;
    v_search := wi._search(wi._object(format('"%s"', key), filter, wi._filter_key_names()));
    v_facets := wi._facet_filter(scan.root_id, filter, depth);
    RETURN '(' || concat_ws(' AND ', 'true',
        'i.facets @@ ' || quote_literal(v_facets.query) || '::tsquery',
        wi._conditions_sql(scan, v_facets.rest, depth),
        wi._description_exists_sql(nullif(concat_ws(' AND ',
            'd.search_vector @@ ' || quote_literal(v_search.words), v_search.condition), ''))
    ) || ')';
END
$$;
