-- Finds the next rows of one ordering. No estimate is trusted: the plans take turns on a budget of
-- rows, which grows until one completes, so the waste stays in proportion to the best plan's cost.
CREATE FUNCTION wi._find_page(steps wi.list_step[], scan wi._scan) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_indexed_plan text := wi._indexed_plan(scan);
    -- A statement that has to be planned is worth more rows, and a test of a row's text fewer.
    v_budget bigint := (200 + 4 * scan.wanted)
        * CASE WHEN scan.condition IS NULL AND scan.text_condition IS NULL THEN 4 ELSE 16 END
        / CASE WHEN scan.words IS NULL AND scan.text_condition IS NULL THEN 4 ELSE 16 END;
    v_page wi._page;
    v_plans text[];
    v_dense boolean;
    v_rare boolean;
    v_filter_plan text;
    v_plan text;
BEGIN
    v_page.steps := steps;
    <<turns>>
    LOOP
        IF v_indexed_plan IS NOT NULL THEN
            scan.budget := v_budget / CASE v_indexed_plan WHEN 'candidates' THEN 4 ELSE 1 END;
            v_page := CASE v_indexed_plan WHEN 'facets' THEN wi._try_facets(v_page.steps, scan)
                WHEN 'due_dates' THEN wi._try_due_dates(v_page.steps, scan)
                ELSE wi._try_candidates(v_page.steps, scan) END;
            EXIT WHEN v_page.complete;
        END IF;

        v_dense := false;
        IF v_plans IS NULL THEN
            v_plans := wi._scope_plans(scan);
            IF v_plans = '{}' THEN
                RETURN wi._try_plan(steps, 'all_matches', scan);
            ELSIF v_plans = '{probe_field}' OR scan.other_keys IS NOT NULL
                OR scan.facet_prefix IS NOT NULL
            THEN
                v_filter_plan := wi._filter_plan(scan);
                IF v_filter_plan = 'by_words' AND cardinality(v_plans) > 1 THEN
                    v_page := wi._sample(v_page.steps, scan);
                    v_dense := v_page.complete AND cardinality(v_page.ids) = 2;
                    v_rare := NOT v_dense;
                END IF;
                v_budget := v_budget * CASE WHEN v_dense THEN 3 ELSE 1 END;
                v_plans := CASE WHEN v_rare OR scan.root_id IS NULL
                    THEN v_filter_plan || v_plans ELSE v_plans || v_filter_plan END;
            END IF;
        END IF;

        FOREACH v_plan IN ARRAY v_plans LOOP
            CONTINUE WHEN v_dense AND v_plan = v_filter_plan;
            scan.budget := v_budget
                + CASE v_plan WHEN 'by_words' THEN 1000 WHEN v_filter_plan THEN 2000 ELSE 0 END;
            IF v_plan LIKE 'merge%' THEN
                v_page := wi._try_merge(v_page.steps, v_plan, scan);
            ELSIF v_plan = 'by_candidates' THEN
                v_page := wi._try_candidates(v_page.steps, scan);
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
            IF v_page.complete AND v_plan = 'probe_root' AND scan.former_roots IS NOT NULL THEN
                v_page := wi._with_arrivals(v_page, scan);
            END IF;
            EXIT turns WHEN v_page.complete;
        END LOOP;
        v_budget := 5 * v_budget;
    END LOOP;
    RETURN v_page;
END
$$;
