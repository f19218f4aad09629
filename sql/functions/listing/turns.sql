-- The plans that need more than wi._try_plan before or after their statement.

-- A custom field's index knows neither scope nor facets, so those offer candidates too.
CREATE FUNCTION wi._try_candidates(steps wi.list_step[], scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_candidates text[] := wi._candidates(scan);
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

-- Whether the search alone is common at the head of the root's order, whoever may read the items.
CREATE FUNCTION wi._sample(steps wi.list_step[], scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
BEGIN
    scan.key_from := '';
    scan.key_to := '~';
    scan.tree_from := NULL;
    scan.sees_all := true;
    scan.wanted := 2;
    scan.budget := 60;
    RETURN wi._try_plan(steps, 'probe_root', scan);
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
