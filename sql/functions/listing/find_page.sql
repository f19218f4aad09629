-- The plans that read rows in the sort's order, from the likeliest to be cheap.
CREATE FUNCTION wi._ordered_plans(scan wi._scan) RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN scan.pinned OR (scan.ordering).name = 'relevance' THEN '{}'::text[]
        WHEN (scan.ordering).name = 'custom' THEN '{probe_field}'
        WHEN scan.only_namespace_id IS NOT NULL THEN '{probe_namespace}'
        WHEN cardinality(scan.sources) <= 16 AND NOT scan.filtered THEN '{}'
        WHEN scan.root_id IS NULL THEN
            CASE WHEN (scan.ordering).key_type = 'timestamptz' THEN '{calendar}'::text[] ELSE '{}' END
        WHEN (scan.ordering).key_type = 'timestamptz' AND NOT scan.whole_root
            AND scan.tree_from IS NULL AND scan.sources IS NULL THEN '{probe_root, calendar}'
        ELSE '{probe_root}'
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
        ELSE 'planner'
    END
$$;

-- Whether the filter alone is common at the head of the root's order, whoever may read the items.
CREATE FUNCTION wi._sample(page wi._page, scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
BEGIN
    scan.key_from := '';
    scan.key_to := '~';
    scan.tree_from := NULL;
    scan.sees_all := true;
    scan.wanted := 2;
    scan.budget := 80;
    RETURN wi._try_plan(page, 'probe_root', scan);
END
$$;

-- probe_root reads what is stored under the root. This adds the items that moved in, and are not.
CREATE FUNCTION wi._with_arrivals(page wi._page, scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_stored wi._hit[] := page.hits;
BEGIN
    scan.ids := wi._arrivals(scan);
    scan.tree_from := NULL;
    page := wi._try_plan(page, 'merge_namespaces', scan);
    scan.ids := ARRAY(SELECT h.id FROM unnest(v_stored || page.hits) h);
    scan.budget := cardinality(scan.ids);
    RETURN wi._try_plan(page, 'by_id', scan);
END
$$;

-- Finds the next rows of one ordering. No estimate is trusted: each plan runs on a budget of rows,
-- and the budgets grow until one completes, so the waste stays in proportion to the best plan's cost.
CREATE FUNCTION wi._find_page(page wi._page, scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_plans text[] := wi._ordered_plans(scan);
    -- The rows that a plan may read at first, and at most, in this round. Testing a row's text
    -- costs about ten times as much as testing its columns.
    v_start bigint := 60 + 3 * scan.wanted;
    v_most bigint := 2000 + 20 * scan.wanted;
    v_round integer := 1;
    v_plan text;
    v_found integer := 0;
    v_sources bigint[];
BEGIN
    IF scan.words IS NOT NULL OR scan.text_condition IS NOT NULL THEN
        v_start := v_start / 2;
    END IF;
    LOOP
        FOREACH v_plan IN ARRAY v_plans LOOP
            scan.budget := CASE
                WHEN v_plan <> 'calendar' THEN v_start WHEN scan.filtered THEN 2 * v_start
                ELSE 4 * v_most END;
            LOOP
                page := wi._try_plan(page, v_plan, scan);
                IF page.complete THEN
                    RETURN CASE WHEN v_plan = 'probe_root' AND scan.former_roots IS NOT NULL
                        THEN wi._with_arrivals(page, scan) ELSE page END;
                END IF;
                -- At the rate seen so far, would the page fill in time?
                v_found := cardinality(page.hits) - 1;
                EXIT WHEN v_found = 0 OR scan.budget >= v_most;
                EXIT WHEN scan.budget * scan.wanted / v_found > CASE
                    WHEN v_plan = v_plans[cardinality(v_plans)] AND scan.sources IS NULL THEN 2 * v_most
                    ELSE v_most / 4 END;
                scan.budget := 4 * v_most;
            END LOOP;
        END LOOP;

        v_sources := NULL;
        IF scan.only_namespace_id IS NULL AND (scan.ordering).join_sql IS NULL
            AND NOT scan.pinned AND NOT (scan.whole_root AND scan.reads_all) IS TRUE
        THEN
            IF scan.filtered AND v_plans = '{probe_root}' AND v_found < 2 THEN
                page := wi._sample(page, scan);
                v_found := cardinality(array_remove(page.hits, NULL));
            END IF;
            IF NOT scan.filtered OR v_found >= 2 OR v_round > 1 THEN
                v_sources := wi._sources(scan, v_most);
            END IF;
        END IF;
        IF v_sources IS NOT NULL THEN
            scan.ids := v_sources;
            scan.tree_from := NULL;
            RETURN wi._try_plan(page, 'merge_namespaces', scan);
        ELSIF scan.root_id IS NULL AND (scan.ordering).join_sql IS NULL
            AND (NOT scan.filtered OR v_round > 2 AND NOT scan.pinned)
        THEN
            scan.ids := wi._readable_roots(scan);
            RETURN wi._try_plan(page, 'merge_roots', scan);
        END IF;

        IF scan.filtered OR (scan.ordering).join_sql IS NOT NULL
            OR (scan.ordering).condition IS NOT NULL AND v_round > 1
        THEN
            scan.budget := CASE WHEN v_plans = '{}' AND (scan.pinned OR scan.root_id IS NOT NULL
                OR (scan.ordering).join_sql IS NOT NULL) THEN 1e15::bigint ELSE 2 * v_most END;
            page := wi._try_plan(page,
                CASE v_round WHEN 1 THEN wi._filter_plan(scan) ELSE 'planner' END, scan);
            IF page.complete THEN
                RETURN page;
            END IF;
        END IF;

        v_round := v_round + 1;
        v_start := 4 * v_most;
        v_most := 8 * v_most;
    END LOOP;
END
$$;
