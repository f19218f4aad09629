-- The item that the actor may read whose key in another tracker was `alias`. `path` may be NULL.
CREATE FUNCTION wi._find_alias(actor bigint, path text, alias text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_key text := wi._fold(left(alias, 256));
    v_top_id bigint := wi._find_namespace(path);
    v_named wi._item_access[] := wi._readable_items(actor,
        ARRAY(SELECT a.work_item_id FROM wi.work_item_aliases a WHERE a.key = v_key));
    v_found wi._item_access[] := ARRAY(
        SELECT a FROM unnest(v_named) a
        WHERE _find_alias.path IS NULL OR v_top_id = ANY ((a.namespace).traversal_ids));
BEGIN
    -- A reference also outlives the move of its project out of that group.
    IF cardinality(v_found) = 0 THEN
        v_found := ARRAY(
            SELECT a FROM unnest(v_named) a
            WHERE EXISTS (
                SELECT FROM wi.former_paths f
                WHERE f.namespace_id = (a.namespace).id
                    AND starts_with(lower(f.path), lower(_find_alias.path COLLATE "C") || '/')));
    END IF;
    IF cardinality(v_found) > 1 THEN
        PERFORM wi._fail('invalid_argument',
            format('%s items have the key %s', cardinality(v_found), wi._quote(alias)),
            format('Put a path before it, as in "%s#%s".', ((v_found[1]).namespace).path, alias));
    END IF;
    RETURN ((v_found[1]).item).id;
END
$$;
