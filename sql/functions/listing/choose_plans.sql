-- The plans that go by the scope and the sort, from the likeliest to be cheap.
CREATE FUNCTION wi._scope_plans(scan wi._scan) RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN scan.pinned IS NOT NULL OR (scan.ordering).name = 'relevance' THEN '{}'::text[]
        WHEN (scan.ordering).name = 'custom' THEN '{probe_field}'
        WHEN scan.only_namespace_id IS NOT NULL THEN
            CASE WHEN scan.plain THEN '{read_namespace}'::text[] ELSE '{probe_namespace}' END
        WHEN scan.whole_root AND scan.reads_all THEN
            CASE WHEN scan.plain THEN '{read_root}'::text[] ELSE '{probe_root}' END
        WHEN scan.root_id IS NULL THEN CASE WHEN (scan.ordering).key_type = 'timestamptz'
            THEN '{merge_namespaces, calendar, merge_roots}'::text[]
            ELSE '{merge_namespaces, merge_roots}' END
        WHEN scan.whole_root AND scan.sources IS NULL THEN '{probe_root, merge_namespaces}'
        WHEN (scan.ordering).key_type = 'timestamptz' AND scan.tree_from IS NULL
            AND scan.sources IS NULL THEN '{calendar, probe_root, merge_namespaces}'
        ELSE '{merge_namespaces, probe_root}'
    END
$$;

-- Whether one root's index of words decides the search, for a list that could also walk.
CREATE FUNCTION wi._can_find_words(scan wi._scan) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT scan.words IS NOT NULL AND scan.text_condition IS NULL AND scan.root_id IS NOT NULL
        AND scan.former_roots IS NULL AND scan.condition IS NULL AND scan.pinned IS NULL
        AND (scan.ordering).join_sql IS NULL
$$;

-- The plan for a filter's keys that are not facets, or NULL. It is dear when it fails.
CREATE FUNCTION wi._filter_plan(scan wi._scan) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN scan.pinned IS NOT NULL OR (scan.ordering).name = 'relevance' THEN 'all_matches'
        WHEN (scan.ordering).name = 'custom' THEN 'by_candidates'
        WHEN scan.word_ids IS NOT NULL THEN 'by_words'
        WHEN scan.words_are_common IS NOT NULL THEN 'find_words'
        WHEN scan.other_keys IS NOT NULL OR scan.facet_prefix IS NOT NULL THEN 'by_candidates'
    END
$$;

-- The plan that fails cheaply, by counting in an index, and so has a turn before all the others.
-- NULL if there is none.
CREATE FUNCTION wi._indexed_plan(scan wi._scan) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN scan.pinned IS NOT NULL OR (scan.ordering).join_sql IS NOT NULL THEN NULL
        WHEN scan.word_ids IS NOT NULL THEN
            CASE WHEN cardinality(scan.word_ids) <= 200 + 50 * scan.wanted THEN 'by_words' END
        WHEN scan.leads IS NOT NULL THEN 'facets'
        WHEN scan.root_id IS NULL THEN NULL
        WHEN scan.due_from IS NOT NULL AND scan.former_roots IS NULL THEN 'due_dates'
        WHEN scan.other_keys ?| '{custom, blocked, blocking, subscribed}' AND scan.words IS NULL
            AND scan.text_condition IS NULL THEN 'by_candidates'
    END
$$;

-- The plans that take turns after that one, in order.
CREATE FUNCTION wi._turn_plans(scan wi._scan, indexed_plan text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    v_walks text[] := wi._scope_plans(scan);
    v_filter text;
BEGIN
    IF NOT scan.filtered AND (scan.ordering).join_sql IS NULL THEN
        RETURN v_walks;
    END IF;
    v_filter := wi._filter_plan(scan);
    indexed_plan := nullif(indexed_plan, v_filter);
    -- A merge would read text in each namespace as far as its first match.
    IF v_filter = 'find_words' AND cardinality(scan.sources) > scan.wanted THEN
        v_walks := 'by_namespaces'::text || v_walks;
    END IF;
    RETURN array_remove(CASE
        -- by_words cannot fail, and costs about two walks that do.
        WHEN v_filter = 'by_words' THEN ARRAY[v_walks[1], v_filter]
        WHEN scan.words_are_common THEN indexed_plan || v_walks || v_filter
        WHEN v_filter = 'find_words' THEN ARRAY[v_filter, indexed_plan] || v_walks
        -- No walk is cheap across roots.
        WHEN scan.root_id IS NULL THEN v_filter || v_walks || indexed_plan
        ELSE v_walks || v_filter || indexed_plan
    END, NULL);
END
$$;

-- A statement that has to be planned is worth more rows, and a test of a row's text fewer. Known
-- matches are worth a walk that costs half as much as looking them up.
CREATE FUNCTION wi._first_budget(scan wi._scan) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(2 * cardinality(scan.word_ids), (200 + 4 * scan.wanted)
        * CASE WHEN scan.condition IS NULL AND scan.text_condition IS NULL THEN 4 ELSE 16 END
        / CASE WHEN scan.words IS NULL AND scan.text_condition IS NULL THEN 4 ELSE 16 END)
$$;

-- A plan's rows in a turn whose budget is `budget`.
CREATE FUNCTION wi._plan_budget(plan text, scan wi._scan, budget bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        -- These are a turn ahead.
        WHEN plan IN ('facets', 'due_dates') THEN 5 * budget
        WHEN plan = 'by_candidates' THEN budget + 2000
        -- The index of words gathers every match before it gives one, so that turns must be few.
        -- Its rows cost a third of a walk's.
        WHEN plan = 'find_words' THEN 45 * budget
        WHEN plan = 'by_namespaces' THEN 150 * budget
        WHEN scan.words_are_common IS NOT NULL THEN 15 * budget
        ELSE budget
    END
$$;
