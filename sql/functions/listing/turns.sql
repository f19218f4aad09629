-- The plans that need more than wi._try_plan before or after their statement.

-- One plan's turn, on the scan's budget.
CREATE FUNCTION wi._take_turn(steps wi.list_step[], plan text, scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
BEGIN
    CASE plan
    WHEN 'facets' THEN RETURN wi._try_facets(steps, scan);
    WHEN 'due_dates' THEN RETURN wi._try_due_dates(steps, scan);
    WHEN 'by_candidates' THEN RETURN wi._try_candidates(steps, scan);
    WHEN 'find_words' THEN RETURN wi._try_words(steps, scan);
    WHEN 'merge_namespaces', 'merge_roots' THEN RETURN wi._try_merge(steps, plan, scan);
    WHEN 'by_words', 'all_matches' THEN RETURN wi._try_plan(steps, plan, scan);
    ELSE RETURN wi._try_walk(steps, plan, scan);
    END CASE;
END
$$;

-- A walk goes again if, at the rate seen so far, the page would soon be full.
CREATE FUNCTION wi._try_walk(steps wi.list_step[], plan text, scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_page wi._page := wi._try_plan(steps, plan, scan);
BEGIN
    IF NOT v_page.complete AND cardinality(v_page.ids) >= 3
        AND scan.budget * scan.wanted / (cardinality(v_page.ids) - 1) < scan.budget + 3000
    THEN
        -- A calendar that has seen a page's worth still has its fortnight to finish. A probe may be
        -- quicker.
        IF plan = 'calendar' AND cardinality(v_page.ids) = scan.wanted AND scan.root_id IS NOT NULL
        THEN
            v_page := wi._try_plan(v_page.steps, 'probe_root', scan);
        END IF;
        IF NOT v_page.complete THEN
            scan.budget := 2 * scan.budget + 6000;
            v_page := wi._try_plan(v_page.steps, plan, scan);
        END IF;
    END IF;
    IF v_page.complete AND plan = 'probe_root' AND scan.former_roots IS NOT NULL THEN
        RETURN wi._with_arrivals(v_page, scan);
    END IF;
    RETURN v_page;
END
$$;

-- Once all of a search's matches are known, no plan need read a description again.
CREATE FUNCTION wi._try_words(steps wi.list_step[], scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_page wi._page := wi._try_plan(steps, 'find_words', scan);
BEGIN
    IF NOT v_page.complete OR v_page.ids = '{}' THEN
        RETURN v_page;
    END IF;
    scan.word_ids := v_page.ids;
    scan.words := NULL;
    scan.words_are_common := NULL;
    RETURN wi._find_page(v_page.steps, scan);
END
$$;

-- A custom field's index knows neither scope nor facets, so those offer candidates too.
CREATE FUNCTION wi._try_candidates(steps wi.list_step[], scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_candidates text[] := coalesce(scan.candidates, wi._candidates(scan));
BEGIN
    IF (scan.ordering).name = 'custom' THEN
        v_candidates := wi._lead_candidates(scan) || v_candidates
            || ('SELECT i.id FROM ' || wi._in_scope_sql(scan));
    END IF;
    scan.given_candidates := v_candidates[wi._first_within(scan, v_candidates, scan.budget)];
    IF scan.given_candidates IS NULL THEN
        RETURN ('{NULL}', false, NULL, steps)::wi._page;
    END IF;
    RETURN wi._try_plan(steps, 'by_candidates', scan);
END
$$;

-- The scan for a merge, whose sources are all in the scope, and may settle access too.
CREATE FUNCTION wi._in_sources(scan wi._scan) RETURNS wi._scan
LANGUAGE plpgsql STABLE AS $$
BEGIN
    scan.tree_from := NULL;
    scan.plain := NOT scan.filtered AND scan.facets IS NULL AND scan.condition IS NULL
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
    IF NOT page.complete THEN
        RETURN page;
    END IF;
    scan.given_ids := v_stored || page.ids;
    RETURN wi._try_plan(page.steps, 'by_id', scan);
END
$$;

-- A merge visits every source, so it runs only if they are few enough for the budget, which they
-- then share. A source costs about six rows; with a filter, also the rows before its first match.
CREATE FUNCTION wi._try_merge(steps wi.list_step[], plan text, scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_rows bigint := scan.budget * 16;
BEGIN
    IF plan = 'merge_namespaces' THEN
        scan.given_ids := wi._sources(scan, v_rows / CASE WHEN scan.filtered THEN 24 ELSE 6 END);
    ELSIF NOT scan.filtered OR scan.budget > 5000 THEN
        scan.given_ids := wi._readable_roots(scan);
    END IF;
    IF scan.given_ids IS NULL THEN
        RETURN ('{NULL}', false, NULL, steps)::wi._page;
    END IF;
    scan.budget := greatest(scan.budget, v_rows / (1 + cardinality(scan.given_ids)));
    RETURN wi._try_plan(steps, plan, wi._in_sources(scan));
END
$$;

CREATE FUNCTION wi._try_due_dates(steps wi.list_step[], scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
BEGIN
    scan.given_ids := coalesce(scan.sources, nullif(ARRAY[scan.only_namespace_id], '{NULL}'));
    RETURN wi._try_plan(steps,
        CASE WHEN scan.given_ids IS NULL THEN 'by_due_date' ELSE 'by_due_date_namespaces' END,
        scan);
END
$$;
