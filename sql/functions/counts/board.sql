-- The filter, narrowed to one group. `has_items` says that the filter admits the value.
CREATE FUNCTION wi._column_filter(filter jsonb, group_by text, value text, has_items boolean)
RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN NOT filter ? g.key THEN filter || g.only_this
            -- Naming a type would otherwise bring in an archived one, which the totals leave out.
            || CASE WHEN g.key = 'types' AND NOT filter ? 'hidden_types'
                THEN '{"hidden_types": false}'::jsonb ELSE '{}' END
        WHEN has_items AND g.key IN ('labels', 'assignees')
            AND filter -> g.key NOT IN ('"any"', '"none"', '[]')
        THEN jsonb_set(filter, ARRAY[g.key], (filter -> g.key) || jsonb_build_array(value))
        WHEN has_items THEN filter || g.only_this
        -- The two may contradict, so this goes under "not" with any negation that is there.
        ELSE filter || jsonb_build_object('not', jsonb_build_object('any', jsonb_path_query_array(
            jsonb_build_array(filter -> 'not', jsonb_build_object('not', g.only_this)),
            '$[*] ? (@.type() == "object")')))
    END
    FROM (
        SELECT k.key, jsonb_build_object(k.key,
            CASE WHEN value IS NULL THEN '"none"' ELSE jsonb_build_array(value) END) AS only_this
        FROM (SELECT wi._groupings() ->> group_by) k (key)
    ) g
$$;

-- A board without given columns has "none" first, then one for each value that has items: statuses
-- in their own order, other values by name.
CREATE FUNCTION wi._default_columns(
    actor bigint, namespace_id bigint, group_by text, counts wi.item_count[]
) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_order text[] := CASE group_by
        WHEN 'state' THEN enum_range(NULL::wi.state)::text[]
        WHEN 'health_status' THEN enum_range(NULL::wi.health_status)::text[] END;
BEGIN
    IF group_by = 'status' AND namespace_id IS NOT NULL THEN
        v_order := ARRAY(SELECT s.name FROM wi.list_statuses(actor, namespace_id) s);
    END IF;
    RETURN ARRAY(
        SELECT c.value
        FROM (SELECT c.value FROM unnest(counts) c UNION SELECT unnest(v_order)) c
        ORDER BY c.value IS NOT NULL, array_position(v_order, c.value),
            wi._fold(c.value) COLLATE "C");
END
$$;

CREATE FUNCTION wi.board(
    actor bigint, namespace_id bigint, group_by text DEFAULT 'status', filter jsonb DEFAULT '{}',
    columns text[] DEFAULT NULL, sort text DEFAULT 'rank', page_size integer DEFAULT 20
) RETURNS SETOF wi.board_column
LANGUAGE plpgsql STABLE SET timezone = 'UTC' AS $$
DECLARE
    v_group_by text := wi._grouping(group_by);
    v_counts wi.item_count[];
    v_values text[] := columns;
    v_value text;
    v_column wi.board_column;
BEGIN
    PERFORM wi._check_page_size(page_size), wi._ordering(sort);
    IF columns IS NULL OR cardinality(columns) <= 100 THEN
        v_counts := wi._counts(actor, namespace_id, filter, v_group_by);
        v_values :=
            coalesce(columns, wi._default_columns(actor, namespace_id, v_group_by, v_counts));
    END IF;
    IF cardinality(v_values) > 100 THEN
        PERFORM wi._fail('limit_exceeded',
            format('the board has %s columns; the limit is 100', cardinality(v_values)),
            'Name the columns, or narrow the filter.');
    END IF;

    FOREACH v_value IN ARRAY v_values LOOP
        v_column.value := v_value;
        v_column.total := coalesce((
            SELECT c.total FROM unnest(v_counts) c
            WHERE wi._fold(c.value) IS NOT DISTINCT FROM wi._fold(v_value)), 0);
        v_column.filter :=
            wi._column_filter(coalesce(filter, '{}'), v_group_by, v_value, v_column.total > 0);
        IF v_group_by = 'label' AND wi._fold(v_value) LIKE '%::*' THEN
            v_column.total := wi.count_items(actor, namespace_id, v_column.filter);
        END IF;
        IF v_column.total = 0 THEN
            -- Nothing to list, but a misspelled status or type is still an error.
            PERFORM wi._filtered_scope(actor, namespace_id,
                wi._column_filter('{}', v_group_by, v_value, false));
            v_column.cards := '[]'::jsonb;
        ELSE
            v_column.cards := (
                SELECT jsonb_agg(c)
                FROM wi.list_items(actor, namespace_id, v_column.filter, sort,
                    least(page_size, v_column.total)::integer) c);
        END IF;
        RETURN NEXT v_column;
    END LOOP;
END
$$;

COMMENT ON FUNCTION wi.board IS
    'A board in one call: for each value of group_by (as in count_items_by), the total and the '
    'first page_size items, as a JSON array of list_items rows. columns names the values, with '
    'NULL for "none"; by default there is one for each value in use. To page a column, call '
    'list_items with its filter, the same sort, and its last card''s cursor.';
