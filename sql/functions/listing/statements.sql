-- The SQL of each plan. A statement returns up to ($1).wanted hits in order. One that reads more
-- than ($1).budget rows stops, and puts a NULL where its knowledge ends.
-- docs/architecture.md says what each plan is for.

-- "Comes after the cursor, and not after the end of the range."
CREATE FUNCTION wi._bounds_sql(ordering wi._ordering, id_sql text DEFAULT 'i.id') RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format(
        CASE WHEN ordering.key_sql IS NULL THEN '%2$s %3$s ($1).after_id'
            -- The sub-selects parse each key once, not once a row.
            ELSE '(%1$s, %2$s) %3$s ((SELECT ($1).after_key::%5$s), ($1).after_id)'
                ' AND %1$s %4$s (SELECT ($1).until_key::%5$s)' END,
        ordering.key_sql, id_sql, CASE WHEN ordering.descending THEN '<' ELSE '>' END,
        CASE WHEN ordering.descending THEN '>=' ELSE '<=' END, ordering.key_type)
$$;

CREATE FUNCTION wi._order_by_sql(ordering wi._ordering, key_sql text, id_sql text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format(CASE WHEN ordering.key_sql IS NULL THEN '%2$s %3$s' ELSE '%1$s %3$s, %2$s %3$s' END,
        key_sql, id_sql, CASE WHEN ordering.descending THEN 'DESC' ELSE 'ASC' END)
$$;

-- One root's or namespace's items in one state, from the cursor on, straight off a sort index.
CREATE FUNCTION wi._in_order_sql(ordering wi._ordering, columns text, conditions text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format($sql$SELECT %s AS key, %s FROM wi.work_items i
        WHERE %s AND %s ORDER BY %s$sql$,
        coalesce(ordering.key_sql, 'NULL::bigint'), columns, conditions, wi._bounds_sql(ordering),
        wi._order_by_sql(ordering, ordering.key_sql, 'i.id'))
$$;

-- Reads `source`, which gives (key, id, ok), on the budget. `order_by` is NULL if it is in order.
-- `sorted_by` is a start of that order which it does have, so that sorting can stop early.
CREATE FUNCTION wi._on_budget_sql(source text, order_by text, sorted_by text DEFAULT NULL)
RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format($sql$SELECT r.key, CASE WHEN r.place <= ($1).budget THEN r.id END AS id
    FROM (
        SELECT r.*, row_number() OVER (%3$s ROWS UNBOUNDED PRECEDING) AS place
        FROM (%1$s LIMIT ($1).budget + 1) r
    ) r
    WHERE r.ok OR r.place > ($1).budget %2$s$sql$,
        source, 'ORDER BY ' || concat(sorted_by || ', ') || order_by, 'ORDER BY ' || sorted_by)
$$;

CREATE FUNCTION wi._probe_sql(scan wi._scan, leading_condition text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT wi._on_budget_sql(format(
        $sql$SELECT i.key, i.id, %s AS ok
        FROM ((%s LIMIT ($1).budget + 1) UNION ALL (%s LIMIT ($1).budget + 1)) i ORDER BY %s$sql$,
        wi._row_test_sql(scan),
        wi._in_order_sql(scan.ordering, 'i.*',
            leading_condition || $sql$ AND i.state = 'opened' AND ($1).opened$sql$),
        wi._in_order_sql(scan.ordering, 'i.*',
            leading_condition || $sql$ AND i.state = 'closed' AND ($1).closed$sql$),
        wi._order_by_sql(scan.ordering, 'i.key', 'i.id')), NULL)
$$;

CREATE FUNCTION wi._field_probe_sql(scan wi._scan) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT wi._on_budget_sql(format(
        $sql$SELECT v.value AS key, v.work_item_id AS id,
            (SELECT %s AND %s FROM wi.work_items i WHERE i.id = v.work_item_id) AS ok
        FROM wi.work_item_custom_values v
        WHERE v.field_key = (($1).ordering).field AND %s ORDER BY %s$sql$,
        wi._states_sql(), wi._row_test_sql(scan), wi._bounds_sql(scan.ordering, 'v.work_item_id'),
        wi._order_by_sql(scan.ordering, 'v.value', 'v.work_item_id')), NULL)
$$;

-- The budget's mark sorts first in its fortnight, since that one was not read to its end.
CREATE FUNCTION wi._calendar_sql(scan wi._scan) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT wi._on_budget_sql(format(
        $sql$SELECT wi._fortnight(%1$s) AS fortnight, %1$s AS key, i.id, %2$s AND %3$s AS ok
        FROM wi.work_items i
        WHERE %1$s IS NOT NULL AND wi._fortnight(%1$s) = ANY (ARRAY(SELECT generate_series(
                greatest(wi._fortnight(($1).%5$s::timestamptz),
                    (SELECT min(wi._fortnight(%1$s)) FROM wi.work_items i WHERE %1$s IS NOT NULL)),
                least(wi._fortnight(($1).%6$s::timestamptz), coalesce(
                    (SELECT max(wi._fortnight(%1$s)) FROM wi.work_items i WHERE %1$s IS NOT NULL),
                    0)))))
            AND i.traversal_key >= ($1).key_from AND i.traversal_key < ($1).key_to
            AND i.state >= CASE WHEN ($1).opened THEN 'opened'::wi.state ELSE 'closed' END
            AND i.state <= CASE WHEN ($1).closed THEN 'closed'::wi.state ELSE 'opened' END
        ORDER BY 1 %4$s$sql$,
        (scan.ordering).key_sql, wi._bounds_sql(scan.ordering), wi._row_test_sql(scan), way.direction,
        way.low, way.high),
        'r.place <= ($1).budget, ' || wi._order_by_sql(scan.ordering, 'r.key', 'r.id'),
        'r.fortnight ' || way.direction)
    FROM (VALUES (true, 'DESC', 'until_key', 'after_key'), (false, 'ASC', 'after_key', 'until_key'))
        way (descending, direction, low, high)
    WHERE way.descending = (scan.ordering).descending
$$;

-- Takes each source's first match, keeps the best of those, and reads on only from them: from the
-- n-th best at most wanted - n + 1 rows, and none past the worst one kept if the page is full.
CREATE FUNCTION wi._merge_sql(scan wi._scan, source_column text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format($sql$WITH heads AS (
        SELECT s.*, row_number() OVER () AS place
        FROM (
            SELECT s.source, s.state, r.key, r.id
            FROM (
                SELECT unnest(($1).ids) AS source, w.state
                FROM (VALUES ('opened'::wi.state, ($1).opened), ('closed', ($1).closed))
                    w (state, wanted)
                WHERE w.wanted
            ) s, LATERAL (%1$s LIMIT 1) r
            ORDER BY %3$s LIMIT ($1).wanted
        ) s
    )
    SELECT r.key, r.id FROM heads s, LATERAL (%2$s LIMIT ($1).wanted - s.place + 1) r
    ORDER BY %3$s$sql$,
        wi._in_order_sql(scan.ordering, 'i.id', parts.conditions),
        wi._in_order_sql(scan.ordering, 'i.id', format(
            '%s AND %s %s coalesce((SELECT h.%s FROM heads h WHERE h.place = ($1).wanted), %s)',
            parts.conditions, coalesce((scan.ordering).key_sql, 'i.id'),
            CASE WHEN (scan.ordering).descending THEN '>=' ELSE '<=' END,
            CASE WHEN (scan.ordering).key_sql IS NULL THEN 'id' ELSE 'key' END,
            CASE WHEN (scan.ordering).key_sql IS NULL
                THEN (CASE WHEN (scan.ordering).descending THEN '-' ELSE '' END)
                    || '9223372036854775807'
                ELSE format('(SELECT ($1).until_key::%s)', (scan.ordering).key_type) END)),
        wi._order_by_sql(scan.ordering, 'r.key', 'r.id'))
    -- IS TRUE hides the test from the planner, which might otherwise leave the sort index for it.
    FROM (SELECT format('i.%I = s.source AND i.state = s.state AND (%s) IS TRUE',
        source_column, wi._row_test_sql(scan))) parts (conditions)
$$;

-- Reads all that `source` gives, in any order, and sorts what passes `test`.
CREATE FUNCTION wi._gather_sql(scan wi._scan, source text, test text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT wi._on_budget_sql(
        format('SELECT %s AS key, i.id, %s AS ok FROM %s',
            coalesce((scan.ordering).key_sql, 'NULL::bigint'), test, source),
        'r.place <= ($1).budget, ' || wi._order_by_sql(scan.ordering, 'r.key', 'r.id'))
$$;

-- The plans that read one filter's own index, and what they read.
CREATE FUNCTION wi._filter_sources() RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
    SELECT jsonb_build_object(
        'by_id', $sql$wi.work_items i WHERE i.id = ANY (($1).ids)$sql$,
        'by_label', $sql$wi.work_items i
            WHERE i.label_keys @> ($1).label_keys AND i.label_keys <> '{}'$sql$,
        'by_assignee', $sql$wi.work_items i
            WHERE i.assignee_ids @> ($1).assignee_ids AND i.assignee_ids <> '{}'$sql$,
        'by_author', $sql$wi.work_items i WHERE i.author_id = ANY (($1).author_ids)$sql$,
        'by_milestone', $sql$wi.work_items i
            WHERE i.milestone = ANY (($1).milestones) AND i.root_namespace_id = ($1).root_id$sql$,
        'by_type', $sql$wi.work_items i
            WHERE i.type = ANY (($1).types) AND i.type <> 'issue'
                AND i.root_namespace_id = ($1).root_id$sql$,
        'by_words', $sql$wi.work_item_descriptions d,
            LATERAL (SELECT * FROM wi.work_items i WHERE i.id = d.work_item_id OFFSET 0) i
            WHERE d.root_namespace_id = ($1).root_id AND d.search_vector @@ ($1).words$sql$)
$$;

CREATE FUNCTION wi._statement(plan text, scan wi._scan) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_rows text;
BEGIN
    CASE plan
    WHEN 'probe_root' THEN
        v_rows := wi._probe_sql(scan, 'i.root_namespace_id = ($1).root_id');
    WHEN 'probe_namespace' THEN
        v_rows := wi._probe_sql(scan, 'i.namespace_id = ($1).only_namespace_id');
    WHEN 'probe_field' THEN
        v_rows := wi._field_probe_sql(scan);
    WHEN 'calendar' THEN
        v_rows := wi._calendar_sql(scan);
    WHEN 'merge_namespaces' THEN
        v_rows := wi._merge_sql(scan, 'namespace_id');
    WHEN 'merge_roots' THEN
        v_rows := wi._merge_sql(scan, 'root_namespace_id');
    WHEN 'planner' THEN
        v_rows := wi._gather_sql(scan,
            format($sql$wi.work_items i %s WHERE %s$sql$, (scan.ordering).join_sql, wi._where_sql(scan)),
            wi._bounds_sql(scan.ordering));
    ELSE
        IF plan = 'by_words' THEN
            scan.words := NULL;
        END IF;
        v_rows := wi._gather_sql(scan, wi._filter_sources() ->> plan,
            concat_ws(' AND ', wi._states_sql(), wi._bounds_sql(scan.ordering), wi._row_test_sql(scan)));
    END CASE;
    RETURN format($sql$SELECT ARRAY(
    SELECT CASE WHEN r.id IS NOT NULL THEN (r.id, to_json(r.key)::text)::wi._hit END
    FROM (%s LIMIT ($1).wanted) r)$sql$, v_rows);
END
$$;
