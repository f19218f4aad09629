CREATE FUNCTION wi._verify_counts() RETURNS SETOF wi.violation
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT 'root_counts', both_sides.root_namespace_id,
        format('a stored count of %s items is off by %s', both_sides.state, sum(both_sides.total))
    FROM (
        SELECT c.root_namespace_id, c.type, c.state, c.confidential, c.total
        FROM wi.work_item_counts c
        UNION ALL
        SELECT i.root_namespace_id, i.type, i.state, i.confidential, -1 FROM wi.work_items i
    ) both_sides
    GROUP BY both_sides.root_namespace_id, both_sides.type, both_sides.state,
        both_sides.confidential
    HAVING sum(both_sides.total) <> 0;
END
$$;
