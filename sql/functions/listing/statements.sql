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
CREATE FUNCTION wi._in_order_sql(ordering wi._ordering, rows text, conditions text, once boolean)
RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN format($sql$SELECT %s AS key, i.* FROM %s i
        WHERE %s AND %s ORDER BY %s$sql$,
        wi._key_sql(ordering), rows, conditions, wi._bounds_sql(ordering, once),
        wi._order_by_sql(ordering, wi._key_sql(ordering), 'i.id'));
END
$$;

-- The first `most` of those items in the states that are wanted, to be called `i`.
CREATE FUNCTION wi._in_states_sql(scan wi._scan, rows text, place text, most text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE WHEN scan.opened AND scan.closed THEN format(
        '((%s LIMIT %3$s) UNION ALL (%2$s LIMIT %3$s) ORDER BY %4$s LIMIT %3$s)',
        wi._in_order_sql(scan.ordering, rows, place || $sql$ AND i.state = 'opened'$sql$, false),
        wi._in_order_sql(scan.ordering, rows, place || $sql$ AND i.state = 'closed'$sql$, false),
        most, wi._order_by_sql(scan.ordering, 'key', 'id'))
    ELSE format('(%s LIMIT %s)',
        wi._in_order_sql(scan.ordering, rows, place || ' AND ' || wi._one_state_sql(), false),
        most) END;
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
    RETURN format('SELECT i.id FROM %s i',
        wi._in_states_sql(scan, $sql$wi.work_items$sql$, place, '($1).wanted'));
END
$$;

-- Counting the rows as they pass would double the cost of each. Only when the page is short does
-- the second half look, in the index alone, whether there were more than the budget.
CREATE FUNCTION wi._probe_sql(scan wi._scan, place text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN format($sql$SELECT i.id FROM %s i WHERE (%s AND %s) IS TRUE
    UNION ALL (SELECT NULL FROM %s i OFFSET ($1).budget)$sql$,
        wi._in_states_sql(scan, $sql$wi.work_items$sql$, place, '($1).budget'),
        wi._key_range_sql(), wi._row_test_sql(scan),
        wi._in_states_sql(scan, $sql$wi.work_items$sql$, place, '($1).budget + 1'));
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
            AND %7$s AND %8$s
        ORDER BY 1 %4$s$sql$,
        (scan.ordering).key_sql, wi._bounds_sql(scan.ordering, true), wi._row_test_sql(scan),
        way.direction, way.low, way.high, wi._key_range_sql(), wi._state_range_sql()),
        'r.place <= ($1).budget, ' || wi._order_by_sql(scan.ordering, 'r.key', 'r.id'),
        'r.fortnight ' || way.direction)
    FROM (VALUES (true, 'DESC', 'until_key', 'after_key'), (false, 'ASC', 'after_key', 'until_key'))
        way (descending, direction, low, high)
    WHERE way.descending = (scan.ordering).descending
$$;

-- A source's matches in order, as (key, id, known). A walk that has rows to test gives up at the
-- budget: the row there then stands for all that follow, and is not known.
CREATE FUNCTION wi._matches_sql(scan wi._scan, conditions text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_rows text := wi._in_order_sql(scan.ordering, $sql$wi.work_items$sql$, conditions, true);
BEGIN
    RETURN format(CASE WHEN scan.plain THEN 'SELECT i.key, i.id, true AS known FROM (%s) i'
        ELSE $sql$SELECT r.key, r.id, r.place <= ($1).budget AS known FROM (
            SELECT i.key, i.id, %2$s AS ok, row_number() OVER (ROWS UNBOUNDED PRECEDING) AS place
            FROM (%1$s LIMIT ($1).budget + 1) i
        ) r WHERE r.ok OR r.place > ($1).budget$sql$ END, v_rows, wi._row_test_sql(scan));
END
$$;

-- Takes each source's first match, keeps the best of those, and reads on only from them: from the
-- n-th best at most wanted - n + 1 rows, and none past the worst one kept if the page is full.
CREATE FUNCTION wi._merge_sql(scan wi._scan, source_column text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ordering wi._ordering := scan.ordering;
    v_conditions text := format('i.%I = s.source AND i.state = s.state', source_column);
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
    SELECT CASE WHEN r.known THEN r.id END
    FROM heads s, LATERAL (%2$s LIMIT ($1).wanted - s.place + 1) r ORDER BY %3$s$sql$,
        wi._matches_sql(scan, v_conditions),
        wi._matches_sql(scan, v_conditions || ' AND ' || v_worst),
        wi._order_by_sql(v_ordering, 'r.key', 'r.id'));
END
$$;

-- Sorts `matches`, which end in a condition, by a key that may be in another table.
CREATE FUNCTION wi._sorted_sql(scan wi._scan, matches text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format('SELECT i.id FROM %s AND (%s) IS TRUE ORDER BY %s',
        CASE WHEN (scan.ordering).join_sql IS NULL THEN matches ELSE format(
            '(SELECT i.* FROM %s OFFSET 0) i %s WHERE true', matches, (scan.ordering).join_sql) END,
        wi._bounds_sql(scan.ordering, true),
        wi._order_by_sql(scan.ordering, wi._key_sql(scan.ordering), 'i.id'))
$$;

-- Sorts what a sort index holds of `items`, and looks up only those that could reach the page.
CREATE FUNCTION wi._sort_then_test_sql(scan wi._scan, items text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format('SELECT f.id FROM (SELECT i.id FROM %s AND %s ORDER BY %s OFFSET 0) f WHERE %s',
        items, wi._bounds_sql(scan.ordering, true),
        wi._order_by_sql(scan.ordering, wi._key_sql(scan.ordering), 'i.id'),
        wi._item_test_sql(scan))
$$;

-- A plan as an expression for the array of ids.
CREATE FUNCTION wi._statement(plan text, scan wi._scan) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_place text := CASE WHEN plan LIKE '%\_root' THEN 'i.root_namespace_id = ($1).root_id'
        ELSE 'i.namespace_id = ($1).only_namespace_id' END;
    -- Rows that an index alone can count, so that the plan need not start if they are too many.
    v_counted text;
    v_rows text;
BEGIN
    CASE plan
    WHEN 'read_root', 'read_namespace' THEN
        v_rows := wi._read_sql(scan, v_place);
    WHEN 'probe_root', 'probe_namespace' THEN
        v_rows := wi._probe_sql(scan, v_place);
    WHEN 'probe_facet' THEN
        v_rows := wi._facet_probe_sql(scan, 'i.root_namespace_id = ($1).root_id');
    WHEN 'probe_facet_namespace' THEN
        v_rows := wi._facet_probe_sql(scan, 'i.traversal_key = ($1).source_keys[1]');
    WHEN 'probe_field' THEN
        v_rows := wi._field_probe_sql(scan);
    WHEN 'calendar' THEN
        v_rows := wi._calendar_sql(scan);
    WHEN 'merge_namespaces' THEN
        v_rows := wi._merge_sql(scan, 'namespace_id');
    WHEN 'merge_roots' THEN
        v_rows := wi._merge_sql(scan, 'root_namespace_id');
    WHEN 'by_facet', 'by_facet_namespaces' THEN
        v_counted := wi._in_facets_sql('($1).given_facets', plan = 'by_facet_namespaces');
        v_rows := wi._by_facet_sql(scan, v_counted);
    WHEN 'by_due_date', 'by_due_date_namespaces' THEN
        v_counted := format($sql$wi.work_items i
            WHERE i.due_date BETWEEN ($1).due_from AND ($1).due_to AND %s AND %s$sql$,
            CASE plan WHEN 'by_due_date' THEN 'i.root_namespace_id = ($1).root_id'
                ELSE 'i.namespace_id = ANY (($1).given_ids)' END, wi._any_state_sql());
        v_rows := wi._sorted_sql(scan, wi._matching_sql(scan, v_counted));
    WHEN 'by_namespaces' THEN
        v_counted := $sql$wi.work_items i WHERE i.namespace_id = ANY (($1).sources) AND $sql$
            || wi._any_state_sql();
        v_rows := wi._sort_then_test_sql(scan, v_counted);
    WHEN 'by_id', 'by_words' THEN
        scan.word_ids := NULL;  -- These items need no test of that.
        v_rows := wi._sorted_sql(scan, wi._matching_sql(scan, format(
            $sql$wi.work_items i WHERE i.id = ANY (($1).%s)$sql$,
            CASE plan WHEN 'by_id' THEN 'given_ids' ELSE 'word_ids' END)));
    WHEN 'by_candidates' THEN
        v_rows := wi._sorted_sql(scan, wi._among_sql(scan, scan.given_candidates));
    WHEN 'all_matches' THEN
        v_rows := wi._sorted_sql(scan, wi._all_matches_sql(scan));
    WHEN 'sample_words' THEN
        RETURN wi._sample_words_sql(scan);
    WHEN 'find_words' THEN
        RETURN wi._find_words_sql(scan);
    END CASE;
    RETURN format(CASE WHEN v_counted IS NULL THEN 'ARRAY(%s LIMIT ($1).wanted)'
        ELSE $sql$(CASE WHEN EXISTS (SELECT FROM %2$s OFFSET ($1).budget) THEN '{NULL}'::bigint[]
        ELSE ARRAY(%1$s LIMIT ($1).wanted) END)$sql$ END, v_rows, v_counted);
END
$$;
