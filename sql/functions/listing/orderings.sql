-- The sorts on columns of work_items. Their indexes are in migration 0006.
CREATE FUNCTION wi._sort_columns() RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT '{
        "created": {"key_sql": "i.created_at", "key_type": "timestamptz", "field": "created_at"},
        "updated": {"key_sql": "i.updated_at", "key_type": "timestamptz", "field": "updated_at"},
        "closed": {"key_sql": "i.closed_at", "key_type": "timestamptz", "field": "closed_at",
            "nullable": true},
        "due_date": {"key_sql": "i.due_date", "key_type": "date", "field": "due_date",
            "nullable": true},
        "start_date": {"key_sql": "i.start_date", "key_type": "date", "field": "start_date",
            "nullable": true},
        "weight": {"key_sql": "i.weight", "key_type": "bigint", "field": "weight",
            "nullable": true},
        "title": {"key_sql": "lower(left(i.title, 64) COLLATE \"C\")", "key_type": "text"},
        "rank": {"key_sql": "i.rank", "key_type": "bigint"}
    }'::jsonb
$$;

CREATE FUNCTION wi._blank_ordering(name text, facts jsonb) RETURNS wi._ordering
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    v_ordering wi._ordering := jsonb_populate_record(NULL::wi._ordering, facts);
BEGIN
    v_ordering.name := name;
    v_ordering.descending := right(name, 5) = '_desc' OR name = 'relevance';
    v_ordering.lowest := CASE v_ordering.key_type
        WHEN 'bigint' THEN '-9223372036854775808' WHEN 'text' THEN '' WHEN 'jsonb' THEN 'null'
        ELSE '-infinity' END;
    v_ordering.highest := CASE v_ordering.key_type
        WHEN 'bigint' THEN '9223372036854775807' WHEN 'text' THEN repeat(chr(1114111), 65)
        WHEN 'jsonb' THEN '{}' ELSE 'infinity' END;
    RETURN v_ordering;
END
$$;

-- The commonest first. This and the next are IMMUTABLE, so a cached plan holds them as constants.
CREATE FUNCTION wi._sort_names() RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT '{created_desc, updated_desc, rank, created_asc, updated_asc, closed_desc, closed_asc,
        due_date_asc, due_date_desc, start_date_asc, start_date_desc, weight_asc, weight_desc,
        title_asc, title_desc}'::text[]
$$;

CREATE FUNCTION wi._column_orderings() RETURNS wi._ordering[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT ARRAY(
        SELECT wi._blank_ordering(s, wi._sort_columns() -> regexp_replace(s, '_(asc|desc)$', ''))
        FROM unnest(wi._sort_names()) s)
$$;

CREATE FUNCTION wi._relevance(vector tsvector, words tsquery) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$ SELECT (ts_rank(vector, words) * 1000000)::bigint $$;

-- The stretch of a sort in which items have a value.
CREATE FUNCTION wi._ordering(sort text) RETURNS wi._ordering
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ordering wi._ordering := (wi._column_orderings())[array_position(wi._sort_names(), sort)];
BEGIN
    IF v_ordering.name IS NOT NULL THEN
        RETURN v_ordering;
    ELSIF sort = 'relevance' THEN
        v_ordering := wi._blank_ordering(sort, '{"key_type": "bigint"}');
        v_ordering.key_sql := $sql$wi._relevance(d.search_vector, ($1).ranked_words)$sql$;
        v_ordering.join_sql := $sql$, LATERAL (
            SELECT d.search_vector FROM wi.work_item_descriptions d
            WHERE d.work_item_id = i.id AND d.root_namespace_id = i.root_namespace_id
            OFFSET 0) d$sql$;
    ELSIF length(sort) < 1000 AND sort ~ '^custom\..+_(asc|desc)$' THEN
        v_ordering := wi._blank_ordering(sort,
            '{"key_sql": "v.value", "key_type": "jsonb", "nullable": true}');
        v_ordering.name := 'custom';
        v_ordering.field := wi._fold(substring(sort FROM '^custom\.(.+)_'));
        v_ordering.join_sql := $sql$, LATERAL (
            SELECT v.value FROM wi.work_item_custom_values v
            WHERE v.work_item_id = i.id AND v.field_key = (($1).ordering).field OFFSET 0) v$sql$;
    ELSE
        PERFORM wi._fail('invalid_argument', format('unknown sort %s', wi._quote(sort)),
            format('The sorts are: %s, relevance, custom.FIELD_asc and custom.FIELD_desc.',
                array_to_string(wi._sort_names(), ', ')));
    END IF;
    RETURN v_ordering;
END
$$;

-- The stretch that follows: the items without a value, by id.
CREATE FUNCTION wi._nulls_ordering(ordering wi._ordering) RETURNS wi._ordering
LANGUAGE plpgsql STABLE AS $$
BEGIN
    ordering.condition := CASE ordering.name
        WHEN 'custom' THEN $sql$NOT EXISTS (
            SELECT FROM wi.work_item_custom_values v
            WHERE v.work_item_id = i.id AND v.field_key = (($1).ordering).field OFFSET 0)$sql$
        ELSE ordering.key_sql || ' IS NULL' END;
    ordering.name := ordering.name || '_nulls';
    ordering.key_sql := NULL;
    ordering.key_type := NULL;
    ordering.join_sql := NULL;
    RETURN ordering;
END
$$;

-- The expression of the calendar indexes. Times outside this century fall in its first or last.
CREATE FUNCTION wi._fortnight(instant timestamptz) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT date_part('epoch', least(greatest(instant, '2000-01-01Z'), '2100-01-01Z')
        - timestamptz '2000-01-01Z')::bigint / 1209600
$$;
