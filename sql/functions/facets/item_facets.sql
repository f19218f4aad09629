-- A facet is one value of one filter key, such as 'la:bug' for {"labels": "bug"}. An item's facets
-- are a tsvector, so that any filter on them is one tsquery, which a cached plan takes as data.
CREATE FUNCTION wi._facet(key text, value text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT left(key, 2) || ':' || value $$;

-- Lacking a status is a facet too. A board's column of such items may be all but empty.
CREATE FUNCTION wi._status_facet(status text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT coalesce(wi._facet('status', wi._fold(status)), wi._facet('none', 'status'))
$$;

-- The value of work_items.facets.
CREATE FUNCTION wi._facets(item wi.work_items, label_keys text[]) RETURNS tsvector
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_facets text[] := ARRAY[
        wi._facet('types', wi._fold(item.type)),
        wi._status_facet(item.status),
        wi._facet('milestone', wi._fold(item.milestone)),
        wi._facet('iteration', wi._fold(item.iteration)),
        wi._facet('author_id', item.author_id::text),
        wi._facet('weight', item.weight::text),
        wi._facet('health_status', item.health_status::text),
        wi._facet('confidential', nullif(item.confidential, false)::text)];
    v_value text;
BEGIN
    FOREACH v_value IN ARRAY label_keys LOOP
        v_facets := v_facets || wi._facet('labels', v_value);
    END LOOP;
    FOREACH v_value IN ARRAY item.assignee_ids::text[] LOOP
        v_facets := v_facets || wi._facet('assignees', v_value);
    END LOOP;
    RETURN array_to_tsvector(array_remove(v_facets, NULL));
END
$$;

-- Most items are issues, so wi.work_item_facets leaves this one out.
CREATE FUNCTION wi._unindexed_facet() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT wi._facet('types', 'issue') $$;

CREATE FUNCTION wi._indexed_facets(facets tsvector) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT array_remove(tsvector_to_array(facets), wi._unindexed_facet())
$$;

-- The rows that wi.work_item_facets should hold.
CREATE VIEW wi._due_facets AS
SELECT i.id AS work_item_id, i.root_namespace_id, i.created_at, i.state,
    unnest(wi._indexed_facets(i.facets)) COLLATE "C" AS facet, i.traversal_key
FROM wi.work_items i;

-- The items with a facet, in any root and state.
CREATE FUNCTION wi._items_with(key text, value text) RETURNS SETOF bigint
LANGUAGE sql STABLE AS $$
    SELECT f.work_item_id FROM wi.work_item_facets f
    WHERE f.facet = wi._facet(key, value) COLLATE "C"
$$;
