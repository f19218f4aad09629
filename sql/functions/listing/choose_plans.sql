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

-- The plan for a filter's keys that are not facets. It is dear when it fails.
CREATE FUNCTION wi._filter_plan(scan wi._scan) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN scan.words IS NOT NULL AND scan.root_id IS NOT NULL
        AND scan.former_roots IS NULL AND scan.condition IS NULL AND scan.text_condition IS NULL
        AND (scan.ordering).join_sql IS NULL THEN 'by_words' ELSE 'by_candidates' END
$$;

-- The plans that fail cheaply, by counting in an index, and so go first. NULL if there is none.
CREATE FUNCTION wi._indexed_plan(scan wi._scan) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN scan.pinned IS NOT NULL OR (scan.ordering).join_sql IS NOT NULL THEN NULL
        WHEN scan.leads IS NOT NULL THEN 'facets'
        WHEN scan.due_from IS NOT NULL AND scan.root_id IS NOT NULL AND scan.former_roots IS NULL
            THEN 'due_dates'
        WHEN scan.other_keys ?| '{custom, blocked, blocking, subscribed}' AND scan.words IS NULL
            AND scan.text_condition IS NULL THEN 'candidates'
    END
$$;
