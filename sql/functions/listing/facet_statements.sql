-- The SQL of the plans that read wi.work_item_facets.

-- The table under the name and columns that the other builders expect of work_items.
CREATE FUNCTION wi._facet_rows_sql() RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT $sql$(SELECT f.work_item_id AS id, f.* FROM wi.work_item_facets f)$sql$
$$;

-- The rows in the scope, in the wanted states, that have one of `facets`: one range of the primary
-- key for each facet and state or, `by_namespace`, for each namespace too.
CREATE FUNCTION wi._in_facets_sql(facets text, by_namespace boolean) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN format('%s i WHERE i.facet = ANY (%s) AND %s AND %s',
        wi._facet_rows_sql(), facets, wi._any_state_sql(),
        CASE WHEN by_namespace THEN 'i.traversal_key = ANY (($1).source_keys)'
            ELSE wi._key_range_sql() END);
END
$$;

-- The tests of the item behind an index's row, which is called `f`.
CREATE FUNCTION wi._item_test_sql(scan wi._scan) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN scan.plain THEN 'true' ELSE format(
        $sql$(SELECT %s FROM wi.work_items i WHERE i.id = f.id)$sql$, wi._scope_test_sql(scan)) END
$$;

-- Walks one facet's rows by creation, in a root or a namespace.
CREATE FUNCTION wi._facet_probe_sql(scan wi._scan, place text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_rows text := wi._facet_rows_sql();
BEGIN
    place := place || ' AND i.facet = ($1).given_facets[1]';
    RETURN format($sql$SELECT f.id FROM %s f
    WHERE CASE WHEN f.traversal_key >= ($1).key_from AND f.traversal_key < ($1).key_to THEN %s END
    UNION ALL (SELECT NULL FROM %s f OFFSET ($1).budget)$sql$,
        wi._in_states_sql(scan, v_rows, place, '($1).budget'), wi._item_test_sql(scan),
        wi._in_states_sql(scan, v_rows, place, '($1).budget + 1'));
END
$$;

-- Sorts the rows that wi._in_facets_sql gives. An item may be there once for each facet. By
-- creation they are sorted first, and only the items that reach the page are looked up.
CREATE FUNCTION wi._by_facet_sql(scan wi._scan, source text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_order text := wi._order_by_sql(scan.ordering, '1', '2');
BEGIN
    IF (scan.ordering).name NOT IN ('created_desc', 'created_asc') THEN
        RETURN wi._sorted_sql(scan, wi._among_sql(scan, 'SELECT i.id FROM ' || source));
    END IF;
    RETURN format($sql$SELECT f.id FROM (
        SELECT DISTINCT ON (1, 2) * FROM (
            SELECT i.created_at, i.id FROM %s AND %s ORDER BY %s %s
        ) f ORDER BY %3$s OFFSET 0
    ) f WHERE %5$s$sql$,
        source, wi._bounds_sql(scan.ordering, true), v_order,
        CASE WHEN scan.plain THEN 'LIMIT ($1).wanted * cardinality(($1).given_facets)' END,
        wi._item_test_sql(scan));
END
$$;
