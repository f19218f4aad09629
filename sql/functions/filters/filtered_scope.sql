-- It reads the filter as text, since walking deeply nested JSON is slow and can exhaust the stack.
CREATE FUNCTION wi._check_filter_size(filter jsonb) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_text text := filter::text;
BEGIN
    IF octet_length(v_text) > 65536 THEN
        PERFORM wi._fail('limit_exceeded',
            format('the filter has %s bytes; the limit is 65536', octet_length(v_text)));
    END IF;
    -- Outside strings, each colon is a key and each bracket a list, which only a key may have.
    v_text := regexp_replace(replace(replace(v_text, '\\', ''), '\"', ''), '"[^"]*"', '', 'g');
    IF length(v_text) - length(replace(v_text, ':', '')) > 100 THEN
        PERFORM wi._fail('limit_exceeded', 'the filter has more than 100 keys');
    ELSIF length(v_text) - length(replace(v_text, '[', '')) > 100 THEN
        PERFORM wi._fail('limit_exceeded', 'the filter has more than 100 lists');
    END IF;
END
$$;

-- Leaves out the items of unreleased and archived types.
CREATE FUNCTION wi._without_hidden_types(scan wi._scan) RETURNS wi._scan
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_hidden tsquery;
BEGIN
    scan.exact := false;
    IF scan.root_id IS NOT NULL THEN
        SELECT string_agg(wi._facet_query(wi._facet('types', t.key)), ' | ')::tsquery INTO v_hidden
        FROM (
            SELECT DISTINCT ON (t.key) t.key, t.availability FROM wi.work_item_types t
            WHERE t.root_namespace_id IS NULL OR t.root_namespace_id = scan.root_id
            ORDER BY t.key, t.root_namespace_id NULLS LAST
        ) t WHERE t.availability <> 'available';
        scan.facets := coalesce(scan.facets && !!v_hidden, scan.facets, !!v_hidden);
    ELSE
        scan.condition := concat_ws(' AND ', scan.condition, format($sql$(i.type <> ALL (%L) OR (
            SELECT t.availability = 'available' FROM wi.namespaces n JOIN wi.work_item_types t
                ON t.key = wi._fold(i.type) AND coalesce(t.root_namespace_id, 0) IN (0, n.root_id)
            WHERE n.id = i.namespace_id ORDER BY t.root_namespace_id NULLS LAST LIMIT 1))$sql$,
            ARRAY(
                SELECT DISTINCT t.name FROM wi.work_item_types t
                WHERE t.availability <> 'available')));
    END IF;
    RETURN scan;
END
$$;

-- The keys that are not facets. The commonest ranges and the search go into the scan's fields, for
-- cached plans, and the others into SQL.
CREATE FUNCTION wi._with_other_keys(scan wi._scan, filter jsonb) RETURNS wi._scan
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_wildcards constant jsonb[] := ARRAY['"any"', '"none"', '[]']::jsonb[];
    v_pin text := CASE
        WHEN filter ? 'ids' THEN 'ids'
        WHEN filter ? 'iids' AND scan.only_namespace_id IS NOT NULL THEN 'iids'
        WHEN filter -> 'parent_id' <> ALL (v_wildcards) THEN 'parent_id'
        WHEN filter ? 'descendant_of' THEN 'descendant_of' END;
    v_search wi._search;
    v_range record;
BEGIN
    scan.exact := false;
    scan.other_keys := filter;
    IF v_pin IS NOT NULL THEN
        scan.pinned := wi._pinned_sql(scan, v_pin, filter -> v_pin);
        filter := filter - v_pin;
    END IF;
    IF filter ?| '{created_at, updated_at, due_date}' THEN
        IF filter ? 'created_at' THEN
            v_range := wi._range('created_at', filter -> 'created_at', 'timestamptz');
            scan.created_from := v_range.low::timestamptz;
            scan.created_to := v_range.high::timestamptz;
        END IF;
        IF filter ? 'updated_at' THEN
            v_range := wi._range('updated_at', filter -> 'updated_at', 'timestamptz');
            scan.updated_from := v_range.low::timestamptz;
            scan.updated_to := v_range.high::timestamptz;
        END IF;
        IF filter -> 'due_date' <> ALL (v_wildcards) THEN
            v_range := wi._range('due_date', filter -> 'due_date', 'date');
            scan.due_from := v_range.low::date;
            scan.due_to := v_range.high::date;
            filter := filter - 'due_date';
        END IF;
        filter := filter - '{created_at, updated_at}'::text[];
    END IF;
    IF filter ?| '{search, substring, search_in}' THEN
        v_search := wi._search(filter);
        scan.words := v_search.words;
        scan.ranked_words := v_search.ranked_words;
        scan.text_condition := v_search.condition;
        filter := filter - '{search, substring, search_in}'::text[];
    END IF;
    IF filter <> '{}' THEN
        scan.condition := wi._conditions_sql(scan, filter, 0);
    END IF;
    RETURN scan;
END
$$;

-- The scan for an actor, a namespace and a filter, which lists, counts and boards all start from.
CREATE FUNCTION wi._filtered_scope(actor bigint, namespace_id bigint, filter jsonb) RETURNS wi._scan
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_filter jsonb;
    v_scan wi._scan;
    v_states text[];
    v_rest jsonb;
    v_facets wi._facet_filter;
BEGIN
    -- A key or a list takes at least 8 bytes, so a small filter needs no check.
    IF pg_column_size(filter) > 800 OR pg_column_compression(filter) IS NOT NULL THEN
        PERFORM wi._check_filter_size(filter);
    END IF;
    v_filter := wi._object('filter', filter,
        wi._filter_key_names() || '{descendants, hidden_types}'::text[]);
    v_scan := wi._scope(actor, namespace_id, NOT v_filter ? 'descendants'
        OR wi._required('descendants', wi._boolean('descendants', v_filter -> 'descendants')));
    v_rest := v_filter - '{state, descendants, hidden_types}'::text[];
    v_states := CASE
        WHEN NOT v_filter ? 'state' THEN '{opened, closed}'::text[]
        WHEN v_filter -> 'state' IN ('"opened"', '"closed"') THEN ARRAY[v_filter ->> 'state']
    END;
    IF v_states IS NULL THEN
        v_states := wi._filter_choices('state', v_filter -> 'state', '{opened, closed}');
        v_scan.sources := CASE WHEN v_states = '{}' THEN '{}' ELSE v_scan.sources END;
    END IF;
    v_scan.opened := 'opened' = ANY (v_states);
    v_scan.closed := 'closed' = ANY (v_states);
    v_scan.filtered := v_rest <> '{}';
    IF v_scan.filtered THEN
        v_facets := wi._facet_filter(v_scan.root_id, v_rest, 0);
        v_scan.facets := v_facets.query::tsquery;
        v_scan.leads := v_facets.leads;
        v_scan.exact := v_facets.exact;
        v_scan.facet_prefix := v_facets.prefix;
        IF v_facets.rest <> '{}' THEN
            v_scan := wi._with_other_keys(v_scan, v_facets.rest);
        END IF;
    END IF;

    IF NOT (CASE WHEN v_filter ? 'hidden_types'
        THEN wi._required('hidden_types', wi._boolean('hidden_types', v_filter -> 'hidden_types'))
        ELSE v_filter ? 'types' END)
    THEN
        PERFORM FROM wi.work_item_types t
        WHERE t.availability <> 'available'
            AND coalesce(t.root_namespace_id, 0) IN (0, v_scan.root_id)
        LIMIT 1;
        IF FOUND OR v_scan.root_id IS NULL
            AND EXISTS (SELECT FROM wi.work_item_types t WHERE t.availability <> 'available')
        THEN
            v_scan := wi._without_hidden_types(v_scan);
        END IF;
    END IF;
    v_scan.plain := v_scan.sees_all AND NOT v_scan.filtered AND v_scan.facets IS NULL
        AND v_scan.condition IS NULL AND v_scan.tree_from IS NULL;
    RETURN v_scan;
END
$$;
