-- Finds the next rows of one ordering. No estimate is trusted: the plans take turns on a budget of
-- rows, which grows until one completes, so the waste stays in proportion to the best plan's cost.
CREATE FUNCTION wi._find_page(steps wi.list_step[], scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_budget bigint := wi._first_budget(scan);
    v_plan text := wi._indexed_plan(scan);
    v_plans text[];
    v_page wi._page;
BEGIN
    v_page.steps := steps;
    IF v_plan IS NOT NULL THEN
        IF v_plan = 'by_candidates' THEN
            scan.candidates := wi._candidates(scan);
        END IF;
        scan.budget := v_budget / CASE v_plan WHEN 'by_candidates' THEN 4 ELSE 1 END;
        v_page := wi._take_turn(steps, v_plan, scan);
        IF v_page.complete THEN
            RETURN v_page;
        END IF;
    END IF;

    IF wi._can_find_words(scan) THEN
        v_page := wi._try_plan(v_page.steps, 'sample_words', scan);
        scan.words_are_common := cardinality(v_page.ids) >= 2;
    END IF;
    v_plans := wi._turn_plans(scan, v_plan);
    LOOP
        FOREACH v_plan IN ARRAY v_plans LOOP
            scan.budget := wi._plan_budget(v_plan, scan, v_budget);
            v_page := wi._take_turn(v_page.steps, v_plan, scan);
            IF v_page.complete THEN
                RETURN v_page;
            END IF;
        END LOOP;
        v_budget := 5 * v_budget;
    END LOOP;
END
$$;
