-- The conditions on an item `i` that every listing statement shares, as SQL over the scan, $1.
-- Each leaves out what this scan does not need, since a plan pays for every expression that it
-- starts. A field that is there is still tested for NULL, so one cached plan serves many scans.

CREATE FUNCTION wi._access_sql(scan wi._scan) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE WHEN NOT scan.sees_all THEN format($sql$(($1).sees_all
        OR CASE WHEN %1$s THEN i.namespace_id <@ ($1).sees_projects
            ELSE ($1).reads_all OR i.namespace_id <@ ($1).reads_projects END $sql$
        || CASE WHEN scan.looks_up_namespace THEN $sql$OR ($1).looks_up_namespace IS TRUE AND (
            SELECT CASE WHEN %1$s THEN n.traversal_ids && ($1).sees_groups
                ELSE wi._effective_role(($1).audience, NULL, n.visibility, n.items_members_only)
                    IS NOT NULL OR n.traversal_ids && ($1).reads_groups END
            FROM wi.namespaces n WHERE n.id = i.namespace_id))$sql$ ELSE ')' END,
        $sql$i.confidential AND NOT wi._involved(($1).actor, i.author_id, i.assignee_ids)$sql$)
    ELSE 'true' END;
END
$$;

CREATE FUNCTION wi._fields_sql(scan wi._scan) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN concat_ws(E'\n        AND ', 'true',
        CASE WHEN scan.facets IS NOT NULL
            THEN '(($1).facets IS NULL OR i.facets @@ ($1).facets)' END,
        CASE WHEN scan.created_from IS NOT NULL THEN $sql$(($1).created_from IS NULL
            OR i.created_at BETWEEN ($1).created_from AND ($1).created_to)$sql$ END,
        CASE WHEN scan.updated_from IS NOT NULL THEN $sql$(($1).updated_from IS NULL
            OR i.updated_at BETWEEN ($1).updated_from AND ($1).updated_to)$sql$ END,
        CASE WHEN scan.due_from IS NOT NULL THEN $sql$(($1).due_from IS NULL
            OR i.due_date BETWEEN ($1).due_from AND ($1).due_to)$sql$ END,
        -- The ids are hashed only if the planner cannot see how many they are.
        CASE WHEN scan.word_ids IS NOT NULL
            THEN $sql$(i.id IN (SELECT unnest((SELECT ($1).word_ids)))) IS TRUE$sql$ END);
END
$$;

CREATE FUNCTION wi._one_state_sql() RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT $sql$i.state = CASE WHEN ($1).opened THEN 'opened'::wi.state ELSE 'closed' END$sql$
$$;

-- As a list, so that an index with the state before its key can be used for both states too.
CREATE FUNCTION wi._any_state_sql() RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT $sql$i.state = ANY (ARRAY[
        CASE WHEN ($1).opened THEN 'opened'::wi.state ELSE 'closed' END,
        CASE WHEN ($1).closed THEN 'closed'::wi.state ELSE 'opened' END])$sql$
$$;

-- As a range, which keeps an index's order.
CREATE FUNCTION wi._state_range_sql() RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT $sql$i.state >= CASE WHEN ($1).opened THEN 'opened'::wi.state ELSE 'closed' END
        AND i.state <= CASE WHEN ($1).closed THEN 'closed'::wi.state ELSE 'opened' END$sql$
$$;

-- The search, as a condition on a description `d`; NULL without one. Naming the roots outright lets
-- the other partitions be pruned.
CREATE FUNCTION wi._text_sql(scan wi._scan) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE WHEN scan.words IS NOT NULL OR scan.text_condition IS NOT NULL
    THEN concat_ws(' AND ',
        CASE WHEN scan.former_roots IS NOT NULL
            THEN 'd.root_namespace_id = ANY (($1).former_roots || ($1).root_id)'
            WHEN scan.root_id IS NOT NULL THEN 'd.root_namespace_id = ($1).root_id' END,
        CASE WHEN scan.words IS NOT NULL THEN 'd.search_vector @@ ($1).words' END,
        scan.text_condition) END;
END
$$;

-- Here and in the other tests of a row, OFFSET 0 keeps the planner from finding every match in the
-- install beforehand.
CREATE FUNCTION wi._description_exists_sql(condition text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT $sql$EXISTS (
        SELECT FROM wi.work_item_descriptions d
        WHERE d.work_item_id = i.id AND d.root_namespace_id = i.root_namespace_id AND $sql$
        || condition || ' OFFSET 0)'
$$;

CREATE FUNCTION wi._key_range_sql() RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT 'i.traversal_key >= ($1).key_from AND i.traversal_key < ($1).key_to'
$$;

-- What a plan that reads an index of its own choice must test on each row, besides the key range.
CREATE FUNCTION wi._row_test_sql(scan wi._scan) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE WHEN scan.plain THEN 'true' ELSE concat_ws(E'\n        AND ',
        wi._fields_sql(scan),
        wi._access_sql(scan),
        CASE WHEN scan.tree_from IS NOT NULL THEN $sql$(($1).tree_from IS NULL OR (
            SELECT n.traversal_key >= ($1).tree_from AND n.traversal_key < ($1).tree_to
            FROM wi.namespaces n WHERE n.id = i.namespace_id))$sql$ END,
        (scan.ordering).condition,
        scan.condition,
        wi._description_exists_sql(wi._text_sql(scan))) END;
END
$$;

-- The tests for rows whose state and key range an index has settled.
CREATE FUNCTION wi._scope_test_sql(scan wi._scan) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT '(i.namespace_id = ($1).only_namespace_id) IS NOT FALSE AND ' || wi._row_test_sql(scan)
$$;

-- All the tests, for rows that come from an index which knows neither scope nor state.
CREATE FUNCTION wi._whole_test_sql(scan wi._scan) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format('(($1).opened AND ($1).closed OR %s) AND %s AND %s',
        wi._one_state_sql(), wi._key_range_sql(), wi._scope_test_sql(scan))
$$;

-- The matches among `items`, which are called `i` and end in a condition that picks the index.
CREATE FUNCTION wi._matching_sql(scan wi._scan, items text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format('%s AND (%s) IS TRUE', items, wi._whole_test_sql(scan))
$$;
