CREATE FUNCTION wi._verify_facets() RETURNS SETOF wi.violation
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT 'facet_rows', f.work_item_id, 'its rows in work_item_facets are not its facets'
    FROM (SELECT * FROM wi.work_item_facets UNION ALL SELECT * FROM wi._due_facets) f
    GROUP BY f.work_item_id, f.root_namespace_id, f.created_at, f.state, f.facet, f.traversal_key
    HAVING count(*) = 1;
END
$$;

-- The caller holds those of the items that exist.
CREATE FUNCTION wi._repair_facets(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM wi.work_item_facets f WHERE f.work_item_id = ANY (ids);
    PERFORM wi._add_facets(ids);
END
$$;
