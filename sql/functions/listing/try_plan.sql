-- Without sorting allowed, a plan keeps to its sort index whatever the statistics say.
CREATE FUNCTION wi._execute_in_order(statement text, scan wi._scan) RETURNS wi._hit[]
LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
    v_hits wi._hit[];
BEGIN
    EXECUTE statement INTO v_hits USING scan;
    RETURN v_hits;
END
$$;

-- Runs one plan. `page` carries the steps so far.
CREATE FUNCTION wi._try_plan(page wi._page, plan text, scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_started timestamptz := clock_timestamp();
    v_hits wi._hit[];
    v_cached boolean;
BEGIN
    IF plan <> 'planner' AND scan.condition IS NULL AND scan.text_condition IS NULL
        AND (scan.words IS NULL OR scan.root_id IS NOT NULL AND scan.former_roots IS NULL)
    THEN
        v_hits := wi._run_cached(scan, plan,
            (scan.ordering).name || CASE WHEN scan.words IS NULL THEN '' ELSE '_search' END);
    END IF;
    v_cached := v_hits IS NOT NULL;
    IF plan = 'planner' THEN
        EXECUTE wi._statement(plan, scan) INTO v_hits USING scan;
    ELSIF NOT v_cached THEN
        v_hits := wi._execute_in_order(wi._statement(plan, scan), scan);
    END IF;

    page.hits := v_hits;
    page.complete := array_position(v_hits, NULL) IS NULL;
    IF scan.explain THEN
        page.steps := page.steps || (plan, (scan.ordering).name,
            CASE WHEN plan NOT LIKE 'merge%' THEN scan.budget END,
            cardinality(array_remove(v_hits, NULL)), page.complete, v_cached,
            round(extract(epoch FROM clock_timestamp() - v_started) * 1000, 3),
            wi._statement(plan, scan))::wi.list_step;
    END IF;
    RETURN page;
END
$$;
