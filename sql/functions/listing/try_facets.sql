-- The facets of the lead that has the fewest rows in the scope, counting no further than `most`.
-- It spells out the range of wi._in_facets_sql, so that its plan is cached.
CREATE FUNCTION wi._best_lead(scan wi._scan, most bigint) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT lead.facets
        FROM unnest(scan.leads[:8]) WITH ORDINALITY AS given (facets, place),
            string_to_array(given.facets, E'\n') lead (facets)
        ORDER BY (
            SELECT count(*) FROM (
                SELECT FROM wi.work_item_facets f
                WHERE f.facet = ANY (lead.facets) AND f.state = ANY (ARRAY[
                        CASE WHEN scan.opened THEN 'opened'::wi.state ELSE 'closed' END,
                        CASE WHEN scan.closed THEN 'closed'::wi.state ELSE 'opened' END])
                    AND f.traversal_key >= scan.key_from AND f.traversal_key < scan.key_to
                LIMIT most) f), given.place
        LIMIT 1);
END
$$;

-- Whether the rows of the scan's one lead are its items, so that none need be looked up.
CREATE FUNCTION wi._lead_decides(scan wi._scan) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT (scan.exact AND scan.tree_from IS NULL AND CASE
        WHEN scan.source_keys IS NULL THEN scan.sees_all AND scan.only_namespace_id IS NULL
        ELSE scan.sees_all OR scan.sees_projects = scan.reads_projects END) IS TRUE
$$;

-- One turn of the plans that read wi.work_item_facets. By creation they read little but an index,
-- whose entries cost a fraction of a row.
CREATE FUNCTION wi._try_facets(steps wi.list_step[], scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_page wi._page;
BEGIN
    scan.given_facets := CASE WHEN cardinality(scan.leads) = 1
        THEN string_to_array(scan.leads[1], E'\n') ELSE wi._best_lead(scan, 2 * scan.budget) END;
    IF (scan.ordering).name NOT IN ('created_desc', 'created_asc') THEN
        RETURN wi._try_plan(steps,
            CASE WHEN scan.source_keys IS NULL THEN 'by_facet' ELSE 'by_facet_namespaces' END,
            scan);
    END IF;

    scan.plain := wi._lead_decides(scan);
    -- No walk is cheap across roots.
    scan.budget := scan.budget * CASE WHEN scan.root_id IS NULL THEN 15 ELSE 3 END;
    IF scan.source_keys IS NOT NULL THEN
        RETURN wi._try_plan(steps,
            CASE WHEN cardinality(scan.source_keys) = 1 AND cardinality(scan.given_facets) = 1
                THEN 'probe_facet_namespace' ELSE 'by_facet_namespaces' END, scan);
    ELSIF cardinality(scan.given_facets) <> 1 OR scan.root_id IS NULL
        OR scan.former_roots IS NOT NULL OR scan.only_namespace_id IS NOT NULL
    THEN
        RETURN wi._try_plan(steps, 'by_facet', scan);
    ELSIF scan.whole_root THEN
        RETURN wi._try_plan(steps, 'probe_facet', scan);
    END IF;

    -- A subgroup has few such items, or a fair share of the root's newest, or is dormant.
    v_page := wi._try_plan(steps, 'by_facet', scan);
    IF NOT v_page.complete THEN
        scan.budget := scan.budget / CASE WHEN scan.exact THEN 4 ELSE 1 END;
        v_page := wi._try_plan(v_page.steps, 'probe_facet', scan);
    END IF;
    IF NOT v_page.complete THEN
        scan.budget := scan.budget * CASE WHEN scan.exact THEN 20 ELSE 5 END;
        v_page := wi._try_plan(v_page.steps, 'by_facet', scan);
    END IF;
    RETURN v_page;
END
$$;
