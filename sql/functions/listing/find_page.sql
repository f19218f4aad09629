-- The plans that go by the scope and the sort, from the likeliest to be cheap.
CREATE FUNCTION wi._scope_plans(scan wi._scan) RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN scan.pinned OR (scan.ordering).name = 'relevance' THEN '{}'::text[]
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

-- The plan that reads a filter's own index, likeliest to be selective first.
CREATE FUNCTION wi._filter_plan(scan wi._scan) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN scan.pinned OR (scan.ordering).join_sql IS NOT NULL THEN 'planner'
        WHEN scan.condition IS NOT NULL OR scan.text_condition IS NOT NULL THEN 'planner'
        WHEN scan.words IS NOT NULL THEN CASE
            WHEN scan.root_id IS NOT NULL AND scan.former_roots IS NULL THEN 'by_words'
            ELSE 'planner' END
        WHEN scan.assignee_ids IS NOT NULL THEN 'by_assignee'
        WHEN scan.author_ids IS NOT NULL THEN 'by_author'
        WHEN scan.label_keys IS NOT NULL THEN 'by_label'
        WHEN scan.root_id IS NULL OR scan.former_roots IS NOT NULL THEN 'planner'
        WHEN scan.milestones IS NOT NULL THEN 'by_milestone'
        WHEN 'issue' <> ALL (scan.types) THEN 'by_type'
        WHEN scan.health_statuses IS NOT NULL THEN 'by_health'
        WHEN scan.statuses IS NOT NULL THEN 'by_status'
        WHEN scan.due_from IS NOT NULL THEN 'by_due_date'
        WHEN scan.weights IS NOT NULL THEN 'by_weight'
        ELSE 'planner'
    END
$$;

-- Whether the filter alone is common at the head of the root's order, whoever may read the items.
CREATE FUNCTION wi._sample(steps wi.list_step[], scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
BEGIN
    scan.key_from := '';
    scan.key_to := '~';
    scan.tree_from := NULL;
    scan.sees_all := true;
    scan.wanted := 2;
    scan.budget := CASE
        WHEN scan.words IS NOT NULL THEN 60
        -- A GIN index finds all its matches before it gives one, so a wrong answer is dearer.
        WHEN scan.label_keys IS NOT NULL OR scan.assignee_ids IS NOT NULL THEN 400
        ELSE 150
    END;
    RETURN wi._try_plan(steps, 'probe_root', scan);
END
$$;

-- The scan for a merge, whose sources are all in the scope, and may settle access too.
CREATE FUNCTION wi._in_sources(scan wi._scan) RETURNS wi._scan
LANGUAGE plpgsql STABLE AS $$
BEGIN
    scan.tree_from := NULL;
    scan.plain := NOT scan.filtered AND scan.hidden_types IS NULL AND scan.condition IS NULL
        AND (scan.ordering).condition IS NULL
        AND (scan.sees_all
            OR scan.given_ids = scan.sources AND scan.sees_projects = scan.reads_projects);
    RETURN scan;
END
$$;

-- probe_root reads what is stored under the root. This adds the items that moved in, and are not.
CREATE FUNCTION wi._with_arrivals(page wi._page, scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_stored bigint[] := page.ids;
BEGIN
    scan.given_ids := wi._arrivals(scan);
    scan.tree_from := NULL;
    page := wi._try_plan(page.steps, 'merge_namespaces', wi._in_sources(scan));
    scan.given_ids := v_stored || page.ids;
    scan.budget := cardinality(scan.given_ids);
    RETURN wi._try_plan(page.steps, 'by_id', scan);
END
$$;

-- A merge cannot stop early, so it runs only if its sources are few enough for the budget. A source
-- costs about six rows; with a filter, also the rows before its first match.
CREATE FUNCTION wi._try_merge(steps wi.list_step[], plan text, scan wi._scan, common boolean)
RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_most bigint := scan.budget * 16
        / CASE WHEN NOT scan.filtered THEN 6 WHEN common THEN 24 ELSE 200 END;
BEGIN
    IF plan = 'merge_namespaces' THEN
        scan.given_ids := wi._sources(scan, v_most);
    ELSIF NOT scan.filtered OR scan.budget > 100000 THEN
        scan.given_ids := wi._readable_roots(scan);
    END IF;
    IF scan.given_ids IS NULL THEN
        RETURN ('{NULL}', false, NULL, steps)::wi._page;
    END IF;
    RETURN wi._try_plan(steps, plan, wi._in_sources(scan));
END
$$;

-- Finds the next rows of one ordering. No estimate is trusted: the plans take turns on a budget of
-- rows, which grows until one completes, so the waste stays in proportion to the best plan's cost.
CREATE FUNCTION wi._find_page(steps wi.list_step[], scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_plans text[] := wi._scope_plans(scan);
    -- A statement that has to be planned is worth more rows, and a test of a row's text fewer.
    v_budget bigint := (200 + 4 * scan.wanted)
        * CASE WHEN scan.condition IS NULL AND scan.text_condition IS NULL THEN 4 ELSE 16 END
        / CASE WHEN scan.words IS NULL AND scan.text_condition IS NULL THEN 4 ELSE 16 END;
    v_page wi._page := (NULL, NULL, NULL, steps)::wi._page;
    v_common boolean := true;
    v_dense boolean := false;
    v_filter_plan text;
    v_plan text;
BEGIN
    IF v_plans = '{}' THEN
        scan.budget := 1000000000000;
        RETURN wi._try_plan(steps, 'planner', scan);
    ELSIF scan.filtered OR v_plans = '{probe_field}' THEN
        v_filter_plan := wi._filter_plan(scan);
        IF scan.root_id IS NULL THEN
            v_common := false;
        ELSIF cardinality(v_plans) > 1 AND v_filter_plan <> 'planner' THEN
            v_page := wi._sample(steps, scan);
            v_common := v_page.complete AND cardinality(v_page.ids) = 2;
        END IF;
        v_plans :=
            CASE WHEN v_common THEN v_plans || v_filter_plan ELSE v_filter_plan || v_plans END;
    END IF;

    LOOP
        FOREACH v_plan IN ARRAY v_plans LOOP
            CONTINUE WHEN v_dense AND v_plan = v_filter_plan;
            scan.budget := v_budget
                + CASE v_plan WHEN 'by_words' THEN 1000 WHEN v_filter_plan THEN 4000 ELSE 0 END;
            IF v_plan LIKE 'merge%' THEN
                v_page := wi._try_merge(v_page.steps, v_plan, scan, v_common);
            ELSE
                v_page := wi._try_plan(v_page.steps, v_plan, scan);
                -- A calendar that has seen a page's worth has only its fortnight to finish. A probe
                -- may be quicker, but the filter's index will not be.
                IF v_plan = 'calendar' AND cardinality(v_page.ids) = scan.wanted THEN
                    v_dense := scan.wanted > 1;
                -- At the rate seen so far, the page would soon be full.
                ELSIF NOT v_page.complete AND v_plan IS DISTINCT FROM v_filter_plan
                    AND cardinality(v_page.ids) >= 3
                    AND v_budget * scan.wanted / (cardinality(v_page.ids) - 1) < v_budget + 3000
                THEN
                    scan.budget := 2 * v_budget + 6000;
                    v_page := wi._try_plan(v_page.steps, v_plan, scan);
                END IF;
            END IF;
            IF v_page.complete THEN
                RETURN CASE WHEN v_plan = 'probe_root' AND scan.former_roots IS NOT NULL
                    THEN wi._with_arrivals(v_page, scan) ELSE v_page END;
            END IF;
        END LOOP;

        v_budget := 5 * v_budget;
        v_dense := false;
        -- One filter's index was not enough: the planner can combine it with others.
        IF v_budget > 10000 AND v_filter_plan IS NOT NULL THEN
            v_plans := array_replace(v_plans, v_filter_plan, 'planner');
            v_filter_plan := 'planner';
        END IF;
    END LOOP;
END
$$;
