-- Candidates are SQL for the ids of some items, among which are all of a filter's matches. A plan
-- that starts from them needs no statistics to find the filter's index.

-- The items that one key names outright, such as an item's children.
CREATE FUNCTION wi._pinned_sql(scan wi._scan, key text, value jsonb) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE key WHEN 'descendant_of' THEN wi._descendants_sql(scan, value)
        ELSE format($sql$SELECT i.id FROM wi.work_items i WHERE %s %s$sql$,
            wi._condition_sql(scan, key, value, 0),
            CASE key WHEN 'iids' THEN 'AND i.namespace_id = ($1).only_namespace_id' END) END
$$;

CREATE FUNCTION wi._lead_candidates(scan wi._scan) RETURNS text[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(
        SELECT 'SELECT i.id FROM ' || wi._in_facets_sql(
            format($sql$string_to_array(($1).leads[%s], E'\n')$sql$, n),
            scan.source_keys IS NOT NULL)
        FROM generate_series(1, least(3, coalesce(cardinality(scan.leads), 0))) n)
$$;

-- Those of the other keys, from the likeliest to be few.
CREATE FUNCTION wi._candidates(scan wi._scan) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_filter jsonb := scan.other_keys;
    v_found text[] := '{}'::text[];
    v_key text;
BEGIN
    IF scan.words IS NOT NULL OR v_filter ? 'substring' THEN
        v_found := v_found || format(
            $sql$SELECT d.work_item_id FROM wi.work_item_descriptions d WHERE %s$sql$,
            wi._text_sql(scan));
    END IF;
    IF v_filter -> 'subscribed' = 'true' THEN
        v_found := v_found || $sql$SELECT * FROM wi._items_with('author_id', ($1).actor::text)
            UNION ALL SELECT * FROM wi._items_with('assignees', ($1).actor::text)
            UNION ALL SELECT s.work_item_id FROM wi.work_item_subscriptions s
                WHERE s.user_id = ($1).actor$sql$::text;
    END IF;
    IF v_filter ? 'custom' THEN
        v_found := v_found || ARRAY(
            SELECT $sql$SELECT v.work_item_id FROM wi.work_item_custom_values v WHERE $sql$ || test
            FROM jsonb_each(v_filter -> 'custom') f,
                unnest(wi._custom_value_tests(scan, f.key, f.value)) test
            WHERE f.value <> '"none"');
    END IF;
    FOREACH v_key IN ARRAY
        '{closed_at, updated_at, created_at, due_date, start_date, weight}'::text[]
    LOOP
        CONTINUE WHEN coalesce(v_filter -> v_key, '"none"') = '"none"'
            OR scan.root_id IS NULL OR scan.former_roots IS NOT NULL;
        v_found := v_found || format($sql$SELECT i.id FROM wi.work_items i
            WHERE i.root_namespace_id = ($1).root_id AND %s AND %s$sql$,
            wi._any_state_sql(), wi._condition_sql(scan, v_key, v_filter -> v_key, 0));
    END LOOP;
    IF 'true' IN (v_filter -> 'blocked', v_filter -> 'blocking') THEN
        v_found := v_found || format(
            $sql$SELECT l.%I FROM wi.work_item_links l WHERE l.link_type = 'blocks'$sql$,
            CASE WHEN v_filter -> 'blocked' = 'true' THEN 'target_id' ELSE 'source_id' END);
    END IF;
    IF scan.facet_prefix IS NOT NULL THEN
        v_found := v_found || $sql$SELECT f.work_item_id FROM wi.work_item_facets f
            WHERE f.facet >= ($1).facet_prefix AND f.facet < left(($1).facet_prefix, -1) || ';'
        $sql$::text;
    END IF;
    RETURN v_found[:4];
END
$$;
