-- The SQL of each plan. A statement returns up to ($1).wanted ids in order. One that would read
-- more than ($1).budget rows stops, and puts a NULL where its knowledge ends.
-- docs/architecture.md says what each plan is for.

-- Items without a value go by id, but as an expression that the primary key cannot serve: given the
-- choice, a plan may walk that through every other root.
CREATE FUNCTION wi._key_sql(ordering wi._ordering) RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT coalesce(ordering.key_sql, '(i.id + 0)') $$;

-- "Comes after the cursor, and not after the end of the range." An index scan parses the two keys
-- once. Where they are tested on every row, or in many scans, `once` sees to that.
CREATE FUNCTION wi._bounds_sql(ordering wi._ordering, once boolean, id_sql text DEFAULT 'i.id')
RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN format(
        CASE WHEN ordering.key_sql IS NULL THEN '%1$s %3$s ($1).after_id'
            ELSE '(%1$s, %2$s) %3$s ((%6$s($1).after_key::%5$s), ($1).after_id)'
                ' AND %1$s %4$s (%6$s($1).until_key::%5$s)' END,
        wi._key_sql(ordering), id_sql, CASE WHEN ordering.descending THEN '<' ELSE '>' END,
        CASE WHEN ordering.descending THEN '>=' ELSE '<=' END, ordering.key_type,
        CASE WHEN once THEN 'SELECT ' END);
END
$$;

CREATE FUNCTION wi._order_by_sql(ordering wi._ordering, key_sql text, id_sql text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN format(
        CASE WHEN ordering.key_sql IS NULL THEN '%1$s %3$s' ELSE '%1$s %3$s, %2$s %3$s' END,
        key_sql, id_sql, CASE WHEN ordering.descending THEN 'DESC' ELSE 'ASC' END);
END
$$;

-- One root's or namespace's items in one state, from the cursor on, straight off a sort index.
CREATE FUNCTION wi._in_order_sql(ordering wi._ordering, conditions text, once boolean) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN format($sql$SELECT %s AS key, i.* FROM wi.work_items i
        WHERE %s AND %s ORDER BY %s$sql$,
        wi._key_sql(ordering), conditions, wi._bounds_sql(ordering, once),
        wi._order_by_sql(ordering, wi._key_sql(ordering), 'i.id'));
END
$$;

-- The first `most` of those items in the states that are wanted, to be called `i`.
CREATE FUNCTION wi._in_states_sql(scan wi._scan, place text, most text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE WHEN scan.opened AND scan.closed THEN format(
        '((%s LIMIT %3$s) UNION ALL (%2$s LIMIT %3$s) ORDER BY %4$s LIMIT %3$s)',
        wi._in_order_sql(scan.ordering, place || $sql$ AND i.state = 'opened'$sql$, false),
        wi._in_order_sql(scan.ordering, place || $sql$ AND i.state = 'closed'$sql$, false),
        most, wi._order_by_sql(scan.ordering, 'key', 'id'))
    ELSE format('(%s LIMIT %s)',
        wi._in_order_sql(scan.ordering, place || ' AND ' || wi._one_state_sql(), false), most) END;
END
$$;

-- Reads `source`, which gives (key, id, ok), on the budget. `order_by` is NULL if it is in order.
-- `sorted_by` is a start of that order which it does have, so that sorting can stop early.
CREATE FUNCTION wi._on_budget_sql(source text, order_by text, sorted_by text DEFAULT NULL)
RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN format($sql$SELECT CASE WHEN r.place <= ($1).budget THEN r.id END
    FROM (
        SELECT r.*, row_number() OVER (%3$s ROWS UNBOUNDED PRECEDING) AS place
        FROM (%1$s LIMIT ($1).budget + 1) r
    ) r
    WHERE r.ok OR r.place > ($1).budget %2$s$sql$,
        source, 'ORDER BY ' || concat(sorted_by || ', ') || order_by, 'ORDER BY ' || sorted_by);
END
$$;

CREATE FUNCTION wi._read_sql(scan wi._scan, place text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN format('SELECT i.id FROM %s i', wi._in_states_sql(scan, place, '($1).wanted'));
END
$$;

-- Counting the rows as they pass would double the cost of each. Only when the page is short does
-- the second half look, in the index alone, whether there were more than the budget.
CREATE FUNCTION wi._probe_sql(scan wi._scan, place text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN format($sql$SELECT i.id FROM %s i WHERE (%s AND %s) IS TRUE
    UNION ALL (SELECT NULL FROM %s i OFFSET ($1).budget)$sql$,
        wi._in_states_sql(scan, place, '($1).budget'), wi._key_range_sql(), wi._row_test_sql(scan),
        wi._in_states_sql(scan, place, '($1).budget + 1'));
END
$$;

-- All the tests, for rows that come from an index which knows neither scope nor state.
CREATE FUNCTION wi._whole_test_sql(scan wi._scan) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN concat_ws(E'\n        AND ',
        format('(($1).opened AND ($1).closed OR %s)', wi._one_state_sql()), wi._key_range_sql(),
        '(i.namespace_id = ($1).only_namespace_id) IS NOT FALSE', wi._row_test_sql(scan));
END
$$;

CREATE FUNCTION wi._field_probe_sql(scan wi._scan) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN wi._on_budget_sql(format(
        $sql$SELECT v.work_item_id AS id,
            (SELECT %s FROM wi.work_items i WHERE i.id = v.work_item_id) AS ok
        FROM wi.work_item_custom_values v
        WHERE v.field_key = (($1).ordering).field AND %s ORDER BY %s$sql$,
        wi._whole_test_sql(scan), wi._bounds_sql(scan.ordering, false, 'v.work_item_id'),
        wi._order_by_sql(scan.ordering, 'v.value', 'v.work_item_id')), NULL);
END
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
            AND %7$s
            AND i.state >= CASE WHEN ($1).opened THEN 'opened'::wi.state ELSE 'closed' END
            AND i.state <= CASE WHEN ($1).closed THEN 'closed'::wi.state ELSE 'opened' END
        ORDER BY 1 %4$s$sql$,
        (scan.ordering).key_sql, wi._bounds_sql(scan.ordering, true), wi._row_test_sql(scan),
        way.direction, way.low, way.high, wi._key_range_sql()),
        'r.place <= ($1).budget, ' || wi._order_by_sql(scan.ordering, 'r.key', 'r.id'),
        'r.fortnight ' || way.direction)
    FROM (VALUES (true, 'DESC', 'until_key', 'after_key'), (false, 'ASC', 'after_key', 'until_key'))
        way (descending, direction, low, high)
    WHERE way.descending = (scan.ordering).descending
$$;

-- Takes each source's first match, keeps the best of those, and reads on only from them: from the
-- n-th best at most wanted - n + 1 rows, and none past the worst one kept if the page is full.
CREATE FUNCTION wi._merge_sql(scan wi._scan, source_column text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ordering wi._ordering := scan.ordering;
    -- IS TRUE hides the test from the planner, which might otherwise leave the sort index for it.
    v_conditions text := format('i.%I = s.source AND i.state = s.state AND (%s) IS TRUE',
        source_column, wi._row_test_sql(scan));
    v_worst text := format(
        '%s %s coalesce((SELECT h.key FROM heads h WHERE h.place = ($1).wanted), (SELECT %s))',
        wi._key_sql(v_ordering), CASE WHEN v_ordering.descending THEN '>=' ELSE '<=' END,
        CASE WHEN v_ordering.key_sql IS NULL THEN (-wi._first_id(v_ordering.descending))::text
            ELSE '($1).until_key::' || v_ordering.key_type END);
BEGIN
    RETURN format($sql$WITH heads AS (
        SELECT s.*, row_number() OVER () AS place
        FROM (
            SELECT s.source, s.state, r.key, r.id
            FROM (
                SELECT unnest(($1).given_ids) AS source, w.state
                FROM (VALUES ('opened'::wi.state, ($1).opened), ('closed', ($1).closed))
                    w (state, wanted)
                WHERE w.wanted
            ) s, LATERAL (%1$s LIMIT 1) r
            ORDER BY %3$s LIMIT ($1).wanted
        ) s
    )
    SELECT r.id FROM heads s, LATERAL (%2$s LIMIT ($1).wanted - s.place + 1) r ORDER BY %3$s$sql$,
        wi._in_order_sql(v_ordering, v_conditions, true),
        wi._in_order_sql(v_ordering, v_conditions || ' AND ' || v_worst, true),
        wi._order_by_sql(v_ordering, 'r.key', 'r.id'));
END
$$;

-- Reads all that `source` gives, in any order, and sorts what passes `test`.
CREATE FUNCTION wi._gather_sql(scan wi._scan, source text, test text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN wi._on_budget_sql(
        format('SELECT %s AS key, i.id, %s AND %s AS ok FROM %s',
            wi._key_sql(scan.ordering), test,
            wi._bounds_sql(scan.ordering, true), source),
        'r.place <= ($1).budget, ' || wi._order_by_sql(scan.ordering, 'r.key', 'r.id'));
END
$$;

-- The plans that read one filter's own index, and what they read.
CREATE FUNCTION wi._filter_sources() RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
    SELECT jsonb_build_object(
        'by_id', $sql$wi.work_items i WHERE i.id = ANY (($1).given_ids)$sql$,
        'by_label', $sql$wi.work_items i
            WHERE i.label_keys @> ($1).label_keys AND i.label_keys <> '{}'$sql$,
        'by_assignee', $sql$wi.work_items i
            WHERE i.assignee_ids @> ($1).assignee_ids AND i.assignee_ids <> '{}'$sql$,
        'by_author', $sql$wi.work_items i WHERE i.author_id = ANY (($1).author_ids)$sql$,
        'by_milestone', $sql$wi.work_items i
            WHERE i.milestone = ANY (($1).milestones) AND i.root_namespace_id = ($1).root_id$sql$,
        'by_status', $sql$wi.work_items i
            WHERE i.status = ANY (($1).statuses) AND i.root_namespace_id = ($1).root_id$sql$,
        'by_health', $sql$wi.work_items i WHERE i.health_status = ANY (($1).health_statuses)
            AND i.root_namespace_id = ($1).root_id$sql$,
        'by_weight', $sql$wi.work_items i WHERE i.weight = ANY (($1).weights)
            AND i.root_namespace_id = ($1).root_id AND $sql$ || wi._any_state_sql(),
        'by_due_date', $sql$wi.work_items i WHERE i.due_date BETWEEN ($1).due_from AND ($1).due_to
            AND i.root_namespace_id = ($1).root_id AND $sql$ || wi._any_state_sql(),
        'by_type', $sql$wi.work_items i WHERE i.type = ANY (($1).types) AND i.type <> 'issue'
            AND i.root_namespace_id = ($1).root_id$sql$,
        'by_words', $sql$wi.work_item_descriptions d,
            LATERAL (SELECT * FROM wi.work_items i WHERE i.id = d.work_item_id OFFSET 0) i
            WHERE d.root_namespace_id = ($1).root_id AND d.search_vector @@ ($1).words$sql$)
$$;

CREATE FUNCTION wi._statement(plan text, scan wi._scan) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_place text := CASE WHEN plan LIKE '%\_root' THEN 'i.root_namespace_id = ($1).root_id'
        ELSE 'i.namespace_id = ($1).only_namespace_id' END;
    v_rows text;
BEGIN
    CASE plan
    WHEN 'read_root', 'read_namespace' THEN
        v_rows := wi._read_sql(scan, v_place);
    WHEN 'probe_root', 'probe_namespace' THEN
        v_rows := wi._probe_sql(scan, v_place);
    WHEN 'probe_field' THEN
        v_rows := wi._field_probe_sql(scan);
    WHEN 'calendar' THEN
        v_rows := wi._calendar_sql(scan);
    WHEN 'merge_namespaces' THEN
        v_rows := wi._merge_sql(scan, 'namespace_id');
    WHEN 'merge_roots' THEN
        v_rows := wi._merge_sql(scan, 'root_namespace_id');
    WHEN 'planner' THEN
        v_rows := wi._gather_sql(scan, format($sql$wi.work_items i %s WHERE %s$sql$,
            (scan.ordering).join_sql, wi._where_sql(scan)), 'true');
    ELSE
        IF plan = 'by_words' THEN
            scan.words := NULL;
        END IF;
        v_rows := wi._gather_sql(scan, wi._filter_sources() ->> plan, wi._whole_test_sql(scan));
    END CASE;
    RETURN format('%s LIMIT ($1).wanted', v_rows);
END
$$;
