-- The conditions on an item `i` that every listing statement shares, as SQL over the scan, $1.
-- A cached plan tests each field for NULL as it runs; a plan made for one call has that folded away.

CREATE FUNCTION wi._access_sql() RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT $sql$(($1).sees_all
        OR CASE WHEN i.confidential AND NOT wi._involved(($1).actor, i.author_id, i.assignee_ids)
            THEN i.namespace_id <@ ($1).sees_projects
            ELSE ($1).reads_all OR i.namespace_id <@ ($1).reads_projects END
        OR ($1).looks_up_namespace IS TRUE AND (
            SELECT CASE
                WHEN i.confidential AND NOT wi._involved(($1).actor, i.author_id, i.assignee_ids)
                THEN n.traversal_ids && ($1).sees_groups
                ELSE wi._effective_role(($1).audience, NULL, n.visibility, n.items_members_only)
                    IS NOT NULL OR n.traversal_ids && ($1).reads_groups END
            FROM wi.namespaces n WHERE n.id = i.namespace_id))$sql$
$$;

CREATE FUNCTION wi._fields_sql() RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT $sql$(($1).label_keys IS NULL OR i.label_keys @> ($1).label_keys AND i.label_keys <> '{}')
        AND (($1).assignee_ids IS NULL
            OR i.assignee_ids @> ($1).assignee_ids AND i.assignee_ids <> '{}')
        AND (($1).author_ids IS NULL OR i.author_id = ANY (($1).author_ids))
        AND (($1).milestones IS NULL OR i.milestone = ANY (($1).milestones))
        AND (($1).types IS NULL OR i.type = ANY (($1).types))
        AND (($1).hidden_types IS NULL OR i.type <> ALL (($1).hidden_types))$sql$
$$;

CREATE FUNCTION wi._states_sql() RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT $sql$(($1).opened AND ($1).closed
        OR i.state = CASE WHEN ($1).opened THEN 'opened'::wi.state ELSE 'closed' END)$sql$
$$;

-- The search, as a condition on a description `d`; NULL without one. Naming the roots outright lets
-- the other partitions be pruned.
CREATE FUNCTION wi._text_sql(scan wi._scan) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN scan.words IS NOT NULL OR scan.text_condition IS NOT NULL THEN concat_ws(' AND ',
        CASE WHEN scan.former_roots IS NOT NULL
            THEN 'd.root_namespace_id = ANY (($1).former_roots || ($1).root_id)'
            WHEN scan.root_id IS NOT NULL THEN 'd.root_namespace_id = ($1).root_id' END,
        CASE WHEN scan.words IS NOT NULL THEN 'd.search_vector @@ ($1).words' END,
        scan.text_condition) END
$$;

CREATE FUNCTION wi._description_exists_sql(condition text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
    SELECT $sql$EXISTS (
        SELECT FROM wi.work_item_descriptions d
        WHERE d.work_item_id = i.id AND d.root_namespace_id = i.root_namespace_id AND $sql$
        || condition || ')'
$$;

-- For a plan that reads rows through an index of its choice, and tests each: cheapest test first.
CREATE FUNCTION wi._row_test_sql(scan wi._scan) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT concat_ws(E'\n        AND ',
        'i.traversal_key >= ($1).key_from AND i.traversal_key < ($1).key_to',
        format($sql$(($1).plain OR %s
        AND (($1).only_namespace_id IS NULL OR i.namespace_id = ($1).only_namespace_id)
        AND %s
        AND (($1).tree_from IS NULL OR (
            SELECT n.traversal_key >= ($1).tree_from AND n.traversal_key < ($1).tree_to
            FROM wi.namespaces n WHERE n.id = i.namespace_id)))$sql$,
            wi._fields_sql(), wi._access_sql()),
        (scan.ordering).condition,
        scan.condition,
        wi._description_exists_sql(wi._text_sql(scan)))
$$;

-- The same rows, put so that the planner can choose among all the indexes.
CREATE FUNCTION wi._where_sql(scan wi._scan) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT concat_ws(E'\n        AND ',
        CASE
            WHEN scan.only_namespace_id IS NOT NULL THEN 'i.namespace_id = ($1).only_namespace_id'
            WHEN cardinality(scan.sources) <= 1000 THEN 'i.namespace_id = ANY (($1).sources)'
            WHEN scan.root_id IS NULL THEN NULL
            WHEN scan.whole_root AND scan.tree_from IS NULL THEN 'i.root_namespace_id = ($1).root_id'
            ELSE $sql$i.namespace_id IN (
                SELECT n.id FROM wi.namespaces n
                WHERE n.traversal_key >= ($1).scope_key
                    AND n.traversal_key < wi._subtree_end(($1).scope_key))$sql$
        END,
        CASE WHEN scan.filtered AND scan.root_id IS NOT NULL AND scan.former_roots IS NULL
            THEN 'i.root_namespace_id = ($1).root_id' END,
        -- Both states are named, since the state comes before the sort key in the indexes.
        CASE WHEN scan.opened AND scan.closed THEN $sql$i.state IN ('opened', 'closed')$sql$
            ELSE wi._states_sql() END,
        wi._fields_sql(),
        wi._access_sql(),
        (scan.ordering).condition,
        scan.condition,
        CASE WHEN (scan.ordering).name = 'relevance' THEN wi._text_sql(scan)
            ELSE wi._description_exists_sql(wi._text_sql(scan)) END)
$$;
