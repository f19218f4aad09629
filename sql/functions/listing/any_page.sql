-- The ranges of sort keys to read, in order, each as {first, last}. A filter on the sort's own
-- column narrows the range, and a select field sorts in the order of its options.
CREATE FUNCTION wi._key_ranges(scan wi._scan, filter jsonb) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ordering wi._ordering := scan.ordering;
    v_value jsonb := filter -> v_ordering.field;
    v_low text := v_ordering.lowest;
    v_high text := v_ordering.highest;
    v_field wi.custom_fields;
    v_bounds record;
BEGIN
    IF v_ordering.name = 'custom' THEN
        v_field := wi._filter_field(scan, v_ordering.field);
        IF v_field.kind = 'multi_select' THEN
            PERFORM wi._fail('invalid_argument',
                format('cannot sort by %s, which holds several values', wi._quote(v_field.name)));
        ELSIF v_field.kind = 'select' THEN
            RETURN ARRAY(
                SELECT ARRAY[to_jsonb(o.name)::text, to_jsonb(o.name)::text]
                FROM unnest(v_field.options) WITH ORDINALITY AS o (name, place)
                ORDER BY CASE WHEN v_ordering.descending THEN -o.place ELSE o.place END);
        END IF;
    ELSIF v_value = '"none"' OR v_ordering.field = 'closed_at' AND NOT scan.closed THEN
        RETURN '{}'::text[];
    ELSIF v_value <> '"any"' AND jsonb_typeof(v_value) <> 'array' THEN
        v_bounds := wi._range(v_ordering.field, v_value, v_ordering.key_type);
        v_low := v_bounds.low;
        v_high := v_bounds.high;
    END IF;
    RETURN CASE WHEN v_ordering.descending
        THEN ARRAY[[v_high, v_low]] ELSE ARRAY[[v_low, v_high]] END;
END
$$;

CREATE FUNCTION wi._computed_keys(scan wi._scan, ordering wi._ordering, ids bigint[]) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_keys text[];
BEGIN
    EXECUTE format($sql$SELECT ARRAY(
        SELECT (SELECT to_json(%s)::text FROM wi.work_items i %s WHERE i.id = page.id)
        FROM unnest($2) page (id))$sql$, ordering.key_sql, ordering.join_sql)
    INTO v_keys USING scan, ids;
    RETURN v_keys;
END
$$;

-- Any list's page: the items that have a value for the sort, then those that have none.
CREATE FUNCTION wi._any_page(
    actor bigint, namespace_id bigint, filter jsonb, sort text, page_size integer, after text,
    explain boolean, steps wi.list_step[]
) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_scan wi._scan := wi._filtered_scope(actor, namespace_id, filter);
    v_ordering wi._ordering := wi._ordering(sort);
    v_ranges text[];
    v_first_range integer := 1;
    v_page wi._page;
    v_ids bigint[] := '{}'::bigint[];
BEGIN
    IF (page_size BETWEEN 1 AND 1000) IS NOT TRUE THEN
        PERFORM wi._check_page_size(page_size);
    ELSIF sort = 'relevance' AND v_scan.ranked_words IS NULL THEN
        PERFORM wi._fail('invalid_argument', 'the sort "relevance" needs a search in the filter');
    END IF;
    v_scan.ordering := v_ordering;
    v_scan.explain := explain;
    v_page.steps := steps;
    v_ranges := CASE
        WHEN v_ordering.nullable OR filter ? v_ordering.field THEN wi._key_ranges(v_scan, filter)
        WHEN v_ordering.descending THEN ARRAY[[v_ordering.highest, v_ordering.lowest]]
        ELSE ARRAY[[v_ordering.lowest, v_ordering.highest]] END;
    IF after IS NOT NULL THEN
        v_scan := wi._at_cursor(v_scan, sort, after);
        IF v_scan.after_key IS NULL THEN
            v_ranges := '{}'::text[];
        ELSIF array_length(v_ranges, 1) > 1 THEN
            v_first_range :=
                array_position(ARRAY(SELECT unnest(v_ranges[:][1:1])), v_scan.after_key);
            IF v_first_range IS NULL THEN
                PERFORM wi._bad_cursor(after);
            END IF;
        END IF;
    END IF;
    IF v_scan.sources = '{}' THEN
        RETURN v_page;
    END IF;

    FOR v_index IN v_first_range..coalesce(array_length(v_ranges, 1), 0) LOOP
        IF v_scan.after_id IS NULL THEN
            v_scan.after_key := v_ranges[v_index][1];
            v_scan.after_id := wi._first_id(v_ordering.descending);
        END IF;
        v_scan.until_key := v_ranges[v_index][2];
        v_scan.wanted := page_size - cardinality(v_ids);
        v_page := wi._find_page(v_page.steps, v_scan);
        v_ids := v_ids || v_page.ids;
        v_scan.after_id := NULL;
        EXIT WHEN cardinality(v_ids) = page_size;
    END LOOP;

    IF v_ordering.nullable AND cardinality(v_ids) < page_size
        AND (v_ordering.name = 'custom'
            OR coalesce(filter -> v_ordering.field, '"none"') = '"none"')
        AND (v_ordering.field <> 'closed_at' OR v_ordering.name = 'custom' OR v_scan.opened)
    THEN
        v_scan.closed := v_scan.closed AND sort NOT IN ('closed_asc', 'closed_desc');
        v_scan.ordering := wi._nulls_ordering(v_ordering);
        v_scan.plain := false;
        IF v_scan.after_id IS NULL OR v_scan.after_key IS NOT NULL THEN
            v_scan.after_id := wi._first_id(v_ordering.descending);
        END IF;
        v_scan.wanted := page_size - cardinality(v_ids);
        v_page := wi._find_page(v_page.steps, v_scan);
        v_ids := v_ids || v_page.ids;
    END IF;
    v_page.ids := v_ids;
    IF v_ordering.join_sql IS NOT NULL THEN
        v_page.keys := wi._computed_keys(v_scan, v_ordering, v_ids);
    END IF;
    RETURN v_page;
END
$$;
