-- Without sorting allowed, a plan keeps to its sort index whatever the statistics say.
CREATE FUNCTION wi._execute_in_order(statement text, scan wi._scan) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
    v_ids bigint[];
BEGIN
    EXECUTE statement INTO v_ids USING scan;
    RETURN v_ids;
END
$$;

-- Runs one plan, cached if it can be. `steps` are those so far.
CREATE FUNCTION wi._try_plan(steps wi.list_step[], plan text, scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_started timestamptz := clock_timestamp();
    v_ids bigint[] := wi._run_cached(scan, plan,
        CASE WHEN plan IN ('sample_words', 'find_words') THEN 'words'
            ELSE (scan.ordering).name END);
    v_statement text;
BEGIN
    IF v_ids IS NULL THEN
        v_statement := 'SELECT ' || wi._statement(plan, scan);
        IF plan IN ('by_candidates', 'all_matches') THEN
            EXECUTE v_statement INTO v_ids USING scan;
        ELSE
            v_ids := wi._execute_in_order(v_statement, scan);
        END IF;
    END IF;
    IF scan.explain THEN
        steps := steps || (plan, (scan.ordering).name,
            CASE WHEN plan !~ '^(read|all|sample|by_words)'
                AND NOT (plan LIKE 'merge%' AND scan.plain) THEN scan.budget END,
            cardinality(array_remove(v_ids, NULL)), array_position(v_ids, NULL) IS NULL,
            v_statement IS NULL, round(extract(epoch FROM clock_timestamp() - v_started) * 1000, 3),
            coalesce(v_statement, 'SELECT ' || wi._statement(plan, scan)))::wi.list_step;
    END IF;
    RETURN (v_ids, array_position(v_ids, NULL) IS NULL, NULL, steps)::wi._page;
END
$$;
