-- Reading all of a scan's items, in no order: for counts, and for sorts that no index holds.

-- The scope's items in the wanted states.
CREATE FUNCTION wi._in_scope_sql(scan wi._scan) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN format($sql$wi.work_items i WHERE %s AND %s$sql$,
        CASE
            WHEN scan.only_namespace_id IS NOT NULL THEN 'i.namespace_id = ($1).only_namespace_id'
            WHEN cardinality(scan.sources) <= 1000
                THEN format('i.namespace_id = ANY (%L)', scan.sources)
            WHEN scan.root_id IS NULL THEN 'true'
            WHEN scan.whole_root AND scan.tree_from IS NULL
                THEN 'i.root_namespace_id = ($1).root_id'
            ELSE $sql$i.namespace_id = ANY (ARRAY(
                SELECT n.id FROM wi.namespaces n
                WHERE n.traversal_key >= ($1).scope_key
                    AND n.traversal_key < wi._subtree_end(($1).scope_key)))$sql$
        END,
        CASE WHEN scan.opened AND scan.closed THEN wi._any_state_sql()
            ELSE wi._one_state_sql() END);
END
$$;

-- The same, but only where the actor may read. Working that out reads the scope's namespaces.
CREATE FUNCTION wi._in_reach_sql(scan wi._scan) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    scan.sources := wi._sources(scan, 1000);
    RETURN concat(wi._in_scope_sql(scan), CASE WHEN scan.sources IS NULL AND scan.root_id IS NULL
        THEN format(' AND i.root_namespace_id = ANY (%L)', wi._readable_roots(scan)) END);
END
$$;

-- The matches among `candidates`, to be called `i`.
CREATE FUNCTION wi._among_sql(scan wi._scan, candidates text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT wi._matching_sql(scan, format($sql$(SELECT DISTINCT * FROM (%s) c (id)) c,
        LATERAL (SELECT * FROM wi.work_items i WHERE i.id = c.id OFFSET 0) i
        WHERE true$sql$, candidates))
$$;

-- The place in `candidates` of the first with no more rows than the budget; or NULL.
CREATE FUNCTION wi._first_within(scan wi._scan, candidates text[], budget bigint) RETURNS integer
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_too_many boolean;
BEGIN
    FOR v_index IN 1..cardinality(candidates) LOOP
        EXECUTE format('SELECT EXISTS (SELECT FROM (%s LIMIT $2 + 1) c OFFSET $2)',
            candidates[v_index])
        INTO v_too_many USING scan, budget;
        IF NOT v_too_many THEN
            RETURN v_index;
        END IF;
    END LOOP;
    RETURN NULL;
END
$$;

-- The matches, to be called `i`, by way of the scope or of candidates: whichever runs out first.
CREATE FUNCTION wi._all_matches_sql(scan wi._scan) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_scope text := wi._in_scope_sql(scan);
    v_candidates text[] := '{}'::text[];
    v_budget bigint := 1000;
    v_index integer;
BEGIN
    IF scan.pinned IS NOT NULL THEN
        RETURN wi._among_sql(scan, scan.pinned);
    ELSIF scan.filtered THEN
        v_candidates := wi._lead_candidates(scan) || wi._candidates(scan);
    END IF;
    LOOP
        -- A selective filter gets two turns first, which cost less than many namespaces do.
        IF scan.looks_up_namespace AND NOT scan.reads_all
            AND (v_candidates = '{}' OR v_budget = 64000)
        THEN
            v_scope := wi._in_reach_sql(scan);
        END IF;
        EXIT WHEN v_candidates = '{}'
            OR wi._first_within(scan, ARRAY['SELECT FROM ' || v_scope], v_budget) = 1;
        v_index := wi._first_within(scan, v_candidates, v_budget);
        IF v_index IS NOT NULL THEN
            RETURN wi._among_sql(scan, v_candidates[v_index]);
        END IF;
        v_budget := 8 * v_budget;
    END LOOP;
    scan.tree_from := NULL;
    RETURN format('%s AND (%s) IS TRUE', v_scope, wi._row_test_sql(scan));
END
$$;
