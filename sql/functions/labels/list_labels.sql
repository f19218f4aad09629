CREATE FUNCTION wi.list_labels(
    actor bigint, namespace_id bigint, search text DEFAULT NULL, page_size integer DEFAULT 100,
    after text DEFAULT NULL
) RETURNS TABLE (
    id bigint, title text, color text, description text, defined_in bigint, cursor text
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_path bigint[] := wi._definition_path(actor, namespace_id);
    v_after text := wi._after_key('labels', after);
    v_search text := coalesce(wi._fold(left(search, 1024)), '');
BEGIN
    PERFORM wi._check_page_size(page_size);
    RETURN QUERY
    SELECT DISTINCT ON (l.key) l.id, l.title, l.color, l.description, l.namespace_id,
        wi._cursor('labels', l.key)
    FROM unnest(v_path) WITH ORDINALITY AS n (id, depth), LATERAL (
        SELECT l.* FROM wi.labels l
        WHERE l.namespace_id = n.id AND l.key > v_after AND strpos(l.key, v_search) > 0
        ORDER BY l.key LIMIT page_size
    ) l
    ORDER BY l.key, n.depth DESC
    LIMIT page_size;
END
$$;

COMMENT ON FUNCTION wi.list_labels IS
    'The labels that items in a namespace can use, by title: its own and those from above, the '
    'nearest of each title. With search, those whose title contains it.';
