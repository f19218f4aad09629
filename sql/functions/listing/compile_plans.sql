-- Planning a listing statement takes longer than running it, and PL/pgSQL caches the plans of
-- static SQL only. So each install writes wi._statement's text out as functions, one for each
-- ordering and one for words. For a scan or plan that it has no statement for, such a function
-- returns NULL.

-- One plan as a PL/pgSQL branch: its statement for one state and, if that differs, for both.
CREATE FUNCTION wi._plan_branch(plan text, scan wi._scan) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_one text;
    v_both text;
BEGIN
    scan.opened := true;
    scan.closed := false;
    v_one := format('RETURN %s;', wi._statement(plan, scan));
    scan.closed := true;
    v_both := format('RETURN %s;', wi._statement(plan, scan));
    IF v_one <> v_both THEN
        v_one := format(E'IF scan.opened AND scan.closed THEN\n%s\nEND IF;\n%s', v_both, v_one);
    END IF;
    -- A variable's field is read directly; a parameter's, through the whole row.
    RETURN format(E'WHEN %L THEN\n%s\n', plan, replace(v_one, '($1).', 'scan.'));
END
$$;

CREATE FUNCTION wi._plan_branches(plans text[], scan wi._scan) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format(E'CASE plan\n%sELSE RETURN NULL;\nEND CASE;',
        string_agg(wi._plan_branch(p, scan), ''))
    FROM unnest(plans) p
    WHERE (p <> 'calendar' OR (scan.ordering).key_type = 'timestamptz')
        AND ((scan.ordering).field = 'created_at'
            OR p NOT LIKE 'probe\_facet%' AND NOT (scan.plain AND p LIKE '%facet%'))
$$;

-- Returns the branch of wi._run_cached that calls the new function.
CREATE FUNCTION wi._compile_function(name text, body text) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($sql$
        CREATE OR REPLACE FUNCTION wi.%I(scan wi._scan, plan text) RETURNS bigint[]
        LANGUAGE plpgsql STABLE SET enable_sort = off AS %L$sql$,
        '_run_' || name, format(E'BEGIN\n%s\nEND', body));
    RETURN format($sql$WHEN %L THEN RETURN wi.%I(scan, plan);$sql$, name, '_run_' || name);
END
$$;

CREATE FUNCTION wi._compile_ordering(ordering wi._ordering) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    v_walks constant text[] := '{probe_root, calendar, probe_namespace, merge_namespaces}'::text[];
    v_facets constant text[] :=
        '{by_facet, probe_facet, by_facet_namespaces, probe_facet_namespace}'::text[];
    v_scan wi._scan := jsonb_populate_record(NULL::wi._scan, '{
        "root_id": 0, "sees_all": false, "plain": false, "facets": "any",
        "created_from": "epoch", "updated_from": "epoch", "due_from": "epoch"}');
    v_looks_up constant text := 'scan.looks_up_namespace OR scan.tree_from IS NOT NULL';
    v_cases text[];
BEGIN
    v_scan.ordering := ordering;
    IF ordering.condition IS NULL THEN
        v_scan.plain := true;
        v_cases := v_cases || format(E'WHEN scan.plain THEN\n%s', wi._plan_branches(
            '{calendar, probe_root, read_root, read_namespace, merge_namespaces}' || v_facets,
            v_scan));
        v_scan.plain := false;
    END IF;
    v_cases := v_cases || $sql$WHEN scan.condition IS NOT NULL OR scan.text_condition IS NOT NULL
        OR scan.words IS NOT NULL AND (scan.looks_up_namespace OR scan.tree_from IS NOT NULL
            OR scan.root_id IS NULL OR scan.former_roots IS NOT NULL) THEN RETURN NULL;$sql$::text;

    IF ordering.name IN ('created_desc', 'updated_desc') THEN
        v_scan.words := 'any'::tsquery;
        v_cases := v_cases || format(E'WHEN scan.words IS NOT NULL THEN\n%s',
            wi._plan_branches(v_walks || v_facets || 'by_namespaces'::text, v_scan));
        v_scan.words := NULL;
        v_scan.looks_up_namespace := true;
        v_scan.tree_from := '';
        v_scan.word_ids := '{}'::bigint[];
        v_cases := v_cases || format(E'WHEN scan.word_ids IS NOT NULL THEN\n%s',
            wi._plan_branches(v_walks || 'by_words'::text, v_scan));
        v_scan.word_ids := NULL;
        v_cases := v_cases || format(E'WHEN %s THEN\n%s', v_looks_up,
            wi._plan_branches(v_walks || v_facets, v_scan));
        v_scan.looks_up_namespace := false;
        v_scan.tree_from := NULL;
    ELSE
        v_cases := v_cases || format(
            'WHEN scan.words IS NOT NULL OR scan.word_ids IS NOT NULL OR %s THEN RETURN NULL;',
            v_looks_up);
    END IF;

    RETURN wi._compile_function(ordering.name,
        format(E'CASE\n%s\nELSE\n%s\nEND CASE;', array_to_string(v_cases, E'\n'),
            wi._plan_branches(v_facets || v_walks || CASE
                WHEN ordering.name = ANY ((wi._sort_names())[:3])
                THEN '{by_due_date, by_due_date_namespaces, by_id}'::text[] END, v_scan)));
END
$$;

CREATE FUNCTION wi._compile_plans() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ordering wi._ordering;
    v_search wi._scan := jsonb_populate_record(NULL::wi._scan, '{"root_id": 0, "words": "any"}');
    v_cases text[] := ARRAY[
        wi._compile_function('words', wi._plan_branches('{sample_words, find_words}', v_search))];
BEGIN
    FOREACH v_ordering IN ARRAY wi._column_orderings() LOOP
        v_cases := v_cases || wi._compile_ordering(v_ordering);
    END LOOP;
    FOREACH v_ordering IN ARRAY wi._column_orderings() LOOP
        CONTINUE WHEN v_ordering.nullable IS NOT TRUE;
        v_cases := v_cases || wi._compile_ordering(wi._nulls_ordering(v_ordering));
    END LOOP;

    EXECUTE format($sql$
        CREATE OR REPLACE FUNCTION wi._run_cached(scan wi._scan, plan text, name text)
        RETURNS bigint[] LANGUAGE plpgsql STABLE AS %L$sql$,
        format(E'BEGIN\nCASE name\n%s\nELSE RETURN NULL;\nEND CASE;\nEND',
            array_to_string(v_cases, E'\n')));
END
$$;
