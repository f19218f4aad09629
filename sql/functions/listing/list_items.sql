-- Puts the scan at the cursor, or at the start. A NULL after_key means among the items without one.
CREATE FUNCTION wi._at_cursor(scan wi._scan, sort text, after text) RETURNS wi._scan
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_parts text[] := wi._cursor_parts(sort, after, '^[0-9]{1,19}\.[0-9a-f]*$');
    v_key jsonb;
BEGIN
    v_key := nullif(convert_from(decode(v_parts[2], 'hex'), 'UTF8'), '')::jsonb;
    scan.after_id := v_parts[1]::bigint;
    scan.after_key := CASE (scan.ordering).key_type
        WHEN 'jsonb' THEN v_key::text
        WHEN 'text' THEN v_key #>> '{}'
        WHEN 'bigint' THEN (v_key #>> '{}')::bigint::text
        WHEN 'date' THEN to_jsonb((v_key #>> '{}')::date) #>> '{}'
        ELSE to_jsonb((v_key #>> '{}')::timestamptz) #>> '{}'
    END;
    IF scan.after_key IS NULL AND (scan.ordering).nullable IS NOT TRUE THEN
        PERFORM wi._bad_cursor(after);
    END IF;
    RETURN scan;
EXCEPTION WHEN data_exception THEN
    PERFORM wi._bad_cursor(after);
    RETURN NULL;
END
$$;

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
        v_low := coalesce(v_bounds.low, v_low);
        v_high := coalesce(v_bounds.high, v_high);
    END IF;
    RETURN CASE WHEN v_ordering.descending THEN ARRAY[[v_high, v_low]] ELSE ARRAY[[v_low, v_high]] END;
END
$$;

CREATE FUNCTION wi._list(
    actor bigint, namespace_id bigint, filter jsonb, sort text, page_size integer, after text,
    explain boolean
) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_scan wi._scan := wi._filtered_scope(actor, namespace_id, filter);
    v_ordering wi._ordering := wi._ordering(sort);
    v_first_id bigint :=
        CASE WHEN v_ordering.descending THEN 9223372036854775807 ELSE -9223372036854775807 END;
    v_ranges text[];
    v_first_range integer := 1;
    v_page wi._page;
    v_hits wi._hit[] := '{}'::wi._hit[];
BEGIN
    IF (page_size BETWEEN 1 AND 1000) IS NOT TRUE THEN
        PERFORM wi._check_page_size(page_size);
    ELSIF sort = 'relevance' AND v_scan.ranked_words IS NULL THEN
        PERFORM wi._fail('invalid_argument', 'the sort "relevance" needs a search in the filter');
    END IF;
    v_scan.ordering := v_ordering;
    v_scan.explain := explain;
    v_ranges := wi._key_ranges(v_scan, filter);
    IF after IS NOT NULL THEN
        v_scan := wi._at_cursor(v_scan, sort, after);
        IF v_scan.after_key IS NULL THEN
            v_ranges := '{}'::text[];
        ELSIF array_length(v_ranges, 1) > 1 THEN
            v_first_range := array_position(ARRAY(SELECT unnest(v_ranges[:][1:1])), v_scan.after_key);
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
            v_scan.after_id := v_first_id;
        END IF;
        v_scan.until_key := v_ranges[v_index][2];
        v_scan.wanted := page_size - cardinality(v_hits);
        v_page := wi._find_page(v_page, v_scan);
        v_hits := v_hits || v_page.hits;
        v_scan.after_id := NULL;
        EXIT WHEN cardinality(v_hits) = page_size;
    END LOOP;

    IF v_ordering.nullable AND cardinality(v_hits) < page_size
        AND (v_ordering.name = 'custom' OR coalesce(filter -> v_ordering.field, '"none"') = '"none"')
        AND (v_ordering.field <> 'closed_at' OR v_ordering.name = 'custom' OR v_scan.opened)
    THEN
        v_scan.closed := v_scan.closed AND sort NOT IN ('closed_asc', 'closed_desc');
        v_scan.ordering := wi._nulls_ordering(v_ordering);
        IF v_scan.after_id IS NULL OR v_scan.after_key IS NOT NULL THEN
            v_scan.after_id := v_first_id;
        END IF;
        v_scan.wanted := page_size - cardinality(v_hits);
        v_page := wi._find_page(v_page, v_scan);
        v_hits := v_hits || v_page.hits;
    END IF;
    v_page.hits := v_hits;
    RETURN v_page;
END
$$;

CREATE FUNCTION wi.list_items(
    actor bigint, namespace_id bigint, filter jsonb DEFAULT '{}', sort text DEFAULT 'created_desc',
    page_size integer DEFAULT 20, after text DEFAULT NULL
) RETURNS SETOF wi.item_row
LANGUAGE plpgsql STABLE ROWS 20 AS $$
DECLARE
    v_hits wi._hit[] := (wi._list(actor, namespace_id, filter, sort, page_size, after, false)).hits;
BEGIN
    RETURN QUERY
    SELECT i.id,
        wi._reference((SELECT n.path FROM wi.namespaces n WHERE n.id = i.namespace_id), i.iid)
            COLLATE "default",
        i.namespace_id, i.iid, i.type, i.title, i.state::text, i.created_at, i.updated_at,
        i.closed_at, i.due_date, i.labels, i.assignee_ids, i.author_id, i.confidential, i.status,
        i.milestone, i.iteration, i.start_date, i.weight, i.health_status::text, i.lock_version,
        wi._cursor(sort, h.place)
    FROM (
        SELECT h.id, h.id || '.' || encode(convert_to(coalesce(h.key, ''), 'UTF8'), 'hex') AS place
        FROM unnest(v_hits) h OFFSET 0
    ) h,
    -- OFFSET 0 holds the plan to a nested loop, which keeps the hits' order.
    LATERAL (SELECT * FROM wi.work_items i WHERE i.id = h.id OFFSET 0) i;
END
$$;

COMMENT ON FUNCTION wi.list_items IS
    'A page of the items in a namespace and below it that the actor may read; with a NULL '
    'namespace, of all that it may read. Sorts: created, updated, closed, due_date, start_date, '
    'weight, title and custom.FIELD, each with _asc or _desc; rank; relevance. Pass the last '
    'row''s cursor as after for the next page. The filter''s keys are in docs/listing.md.';

CREATE FUNCTION wi.explain_list(
    actor bigint, namespace_id bigint, filter jsonb DEFAULT '{}', sort text DEFAULT 'created_desc',
    page_size integer DEFAULT 20, after text DEFAULT NULL
) RETURNS SETOF wi.list_step
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_steps wi.list_step[] :=
        (wi._list(actor, namespace_id, filter, sort, page_size, after, true)).steps;
BEGIN
    RETURN QUERY SELECT * FROM unnest(v_steps);
END
$$;

COMMENT ON FUNCTION wi.explain_list IS
    'Runs list_items with the same arguments and returns the plans that it tried, with the budget, '
    'result, time and SQL of each. It is for DBAs: what a plan read depends on hidden items too.';
