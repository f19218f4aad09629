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

CREATE FUNCTION wi._sort_names() RETURNS text[]
LANGUAGE sql STABLE AS $$
    SELECT array_agg(k || d ORDER BY k, d) || 'rank'::text
    FROM jsonb_object_keys(wi._sort_columns() - 'rank') k, unnest('{_asc, _desc}'::text[]) d
$$;

-- The stretch of a sort in which items have a value. A custom field's is completed by
-- wi._custom_ordering, which needs the root.
CREATE FUNCTION wi._ordering(sort text) RETURNS wi._ordering
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_descending boolean := right(sort, 5) = '_desc';
    v_column text := CASE
        WHEN v_descending THEN left(sort, -5) WHEN right(sort, 4) = '_asc' THEN left(sort, -4)
    END;
    v_ordering wi._ordering := jsonb_populate_record(NULL::wi._ordering,
        wi._sort_columns() -> CASE WHEN sort = 'rank' THEN sort ELSE nullif(v_column, 'rank') END);
BEGIN
    v_ordering.name := sort;
    v_ordering.descending := v_descending;
    IF sort = 'relevance' THEN
        v_ordering.descending := true;
        v_ordering.key_sql := '(ts_rank(d.search_vector, ($1).ranked_words) * 1000000)::bigint';
        v_ordering.key_type := 'bigint';
        v_ordering.join_sql := $sql$JOIN wi.work_item_descriptions d
            ON d.work_item_id = i.id AND d.root_namespace_id = i.root_namespace_id$sql$;
    ELSIF starts_with(v_column, 'custom.') THEN
        v_ordering.name := 'custom';
        v_ordering.field := wi._fold(left(substr(v_column, 8), 1024));
        v_ordering.key_sql := 'v.value';
        v_ordering.key_type := 'jsonb';
        v_ordering.nullable := true;
        v_ordering.join_sql := $sql$JOIN wi.work_item_custom_values v
            ON v.work_item_id = i.id AND v.field_key = (($1).ordering).field$sql$;
    ELSIF v_ordering.key_sql IS NULL THEN
        PERFORM wi._fail('invalid_argument', format('unknown sort %s', wi._quote(sort)),
            format('The sorts are: %s, relevance, custom.FIELD_asc and custom.FIELD_desc.',
                array_to_string(wi._sort_names(), ', ')));
    END IF;

    v_ordering.lowest := CASE v_ordering.key_type
        WHEN 'bigint' THEN '-9223372036854775808' WHEN 'text' THEN '' WHEN 'jsonb' THEN 'null'
        ELSE '-infinity' END;
    v_ordering.highest := CASE v_ordering.key_type
        WHEN 'bigint' THEN '9223372036854775807' WHEN 'text' THEN repeat(chr(1114111), 65)
        WHEN 'jsonb' THEN '{}' ELSE 'infinity' END;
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
            WHERE v.work_item_id = i.id AND v.field_key = (($1).ordering).field)$sql$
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
