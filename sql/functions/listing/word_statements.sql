-- The SQL of the steps that look for a search's words alone, in one root, whoever may read the
-- items. They give ids in no order, and so serve every sort.

-- Two matches among the newest items say that a walk will soon fill a page. So does a place that
-- has no more items than the sample, for which the result is two ids of any kind.
CREATE FUNCTION wi._sample_words_sql(scan wi._scan) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_newest constant text := $sql$ARRAY(
        SELECT i.id FROM wi.work_items i WHERE %s AND %s
        ORDER BY i.state DESC, i.created_at DESC LIMIT 64)$sql$;
BEGIN
    RETURN format($sql$(SELECT CASE WHEN cardinality(s.ids) < 64 THEN '{0, 0}' ELSE ARRAY(
            SELECT d.work_item_id FROM wi.work_item_descriptions d
            WHERE d.work_item_id = ANY (s.ids) AND d.root_namespace_id = ($1).root_id
                AND (d.search_vector @@ ($1).words) IS TRUE
            LIMIT 2) END
        FROM (SELECT CASE WHEN ($1).only_namespace_id IS NULL THEN %s ELSE %s END OFFSET 0) s (ids)
    )$sql$,
        format(v_newest, 'i.root_namespace_id = ($1).root_id', wi._state_range_sql()),
        format(v_newest, 'i.namespace_id = ($1).only_namespace_id', wi._state_range_sql()));
END
$$;

-- Every match, or a NULL if they are more than the budget.
CREATE FUNCTION wi._find_words_sql(scan wi._scan) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT format($sql$(
        SELECT CASE WHEN count(*) > ($1).budget THEN '{NULL}'
            ELSE coalesce(array_agg(d.work_item_id), '{}') END
        FROM (SELECT d.work_item_id FROM wi.work_item_descriptions d WHERE %s
            LIMIT ($1).budget + 1) d)$sql$, wi._text_sql(scan))
$$;
