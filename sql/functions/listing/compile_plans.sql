-- Planning a listing statement takes longer than running it, and PL/pgSQL caches the plans of
-- static SQL only. So each install writes wi._statement's text out as functions, one for each
-- ordering, in which $1 is the scan just as it is under EXECUTE.

CREATE FUNCTION wi._compile_ordering(name text, scan wi._scan) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_plans text[] := ARRAY['probe_root', 'probe_namespace', 'merge_namespaces']
        || CASE WHEN (scan.ordering).key_type = 'timestamptz' THEN ARRAY['calendar'] END
        || CASE WHEN scan.words IS NOT NULL THEN ARRAY['by_words'] ELSE ARRAY(
            SELECT k FROM jsonb_object_keys(wi._filter_sources() - 'by_words') k) END;
BEGIN
    EXECUTE format($sql$
        CREATE OR REPLACE FUNCTION wi.%I(scan wi._scan, plan text) RETURNS wi._hit[]
        LANGUAGE plpgsql STABLE SET enable_sort = off AS %L$sql$,
        '_run_' || name,
        (SELECT format(E'BEGIN\nCASE plan\n%s\nELSE RETURN NULL;\nEND CASE;\nEND', string_agg(
            format('WHEN %L THEN RETURN (%s);', p, wi._statement(p, scan)), E'\n'))
        FROM unnest(v_plans) p));
END
$$;

CREATE FUNCTION wi._compile_plans() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_scan wi._scan;
    v_sort text;
    v_names text[] := '{}'::text[];
BEGIN
    v_scan.root_id := 0;
    FOREACH v_sort IN ARRAY wi._sort_names() LOOP
        v_scan.ordering := wi._ordering(v_sort);
        PERFORM wi._compile_ordering(v_sort, v_scan);
        v_names := v_names || v_sort;
        IF v_sort IN ('created_desc', 'updated_desc') THEN
            v_scan.words := 'any'::tsquery;
            PERFORM wi._compile_ordering(v_sort || '_search', v_scan);
            v_names := v_names || (v_sort || '_search');
            v_scan.words := NULL;
        ELSIF (v_scan.ordering).nullable THEN
            v_scan.ordering := wi._nulls_ordering(v_scan.ordering);
            PERFORM wi._compile_ordering(v_sort || '_nulls', v_scan);
            v_names := v_names || (v_sort || '_nulls');
        END IF;
    END LOOP;

    EXECUTE format($sql$
        CREATE OR REPLACE FUNCTION wi._run_cached(scan wi._scan, plan text, name text)
        RETURNS wi._hit[] LANGUAGE plpgsql STABLE AS %L$sql$,
        (SELECT format(E'BEGIN\nRETURN CASE name\n%s\nEND;\nEND', string_agg(
            format($sql$WHEN %L THEN wi.%I(scan, plan)$sql$, n, '_run_' || n), E'\n'))
        FROM unnest(v_names) n));
END
$$;
