CREATE FUNCTION wi.list_namespaces(
    actor bigint, parent_id bigint DEFAULT NULL, filter jsonb DEFAULT '{}',
    page_size integer DEFAULT 100, after text DEFAULT NULL
) RETURNS SETOF wi.namespace_row
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
DECLARE
    v_audience wi.visibility := wi._audience(actor);
    v_filter jsonb := wi._object('filter', filter, '{recursive, kind, search}');
    v_recursive boolean := coalesce(wi._boolean('recursive', v_filter -> 'recursive'), false);
    v_kind text := wi._choice('kind', v_filter -> 'kind', '{group, project}');
    v_search text := wi._fold(wi._text('search', v_filter -> 'search', 1024));
    v_ordering text := CASE WHEN v_recursive THEN 'namespace tree' ELSE 'namespace slug' END;
    v_after text := coalesce(
        array_to_string(wi._cursor_parts(v_ordering, after, '^[a-z0-9_./-]+$'), '.'), '');
    v_now timestamptz := statement_timestamp();
    v_parent wi.namespaces;
    v_member_of bigint[];
    v_above_membership bigint[];
    v_candidates refcursor;
    v_namespace wi.namespaces;
BEGIN
    PERFORM wi._check_page_size(page_size);
    IF parent_id IS NOT NULL THEN
        v_parent := wi._authorize_namespace(actor, parent_id);
    END IF;
    SELECT array_agg(DISTINCT m.namespace_id), array_agg(DISTINCT above.id)
    INTO v_member_of, v_above_membership
    FROM wi.members m JOIN wi.namespaces n ON n.id = m.namespace_id,
        unnest(n.traversal_ids) above (id)
    WHERE m.user_id = actor AND m.expires_at > v_now;

    IF v_recursive THEN
        OPEN v_candidates FOR
        SELECT n.* FROM wi.namespaces n
        WHERE n.traversal_key > greatest(v_parent.traversal_key, v_after COLLATE "C")
            AND n.traversal_key < coalesce(wi._subtree_end(v_parent.traversal_key), ':')
        ORDER BY n.traversal_key;
    ELSIF parent_id IS NULL THEN
        OPEN v_candidates FOR
        SELECT n.* FROM wi.namespaces n WHERE n.parent_id IS NULL AND lower(n.slug) > v_after
        ORDER BY n.parent_id, lower(n.slug);
    ELSE
        OPEN v_candidates FOR
        SELECT n.* FROM wi.namespaces n WHERE n.parent_id = parent_id AND lower(n.slug) > v_after
        ORDER BY lower(n.slug);
    END IF;

    WHILE page_size > 0 LOOP
        FETCH v_candidates INTO v_namespace;
        EXIT WHEN NOT FOUND;
        CONTINUE WHEN (v_namespace.visibility >= v_audience
            OR v_namespace.traversal_ids && v_member_of
            OR v_namespace.id = ANY (v_above_membership)) IS NOT TRUE;
        CONTINUE WHEN v_namespace.kind::text <> v_kind
            OR strpos(wi._fold(v_namespace.name), v_search) = 0
                AND strpos(lower(v_namespace.slug), v_search COLLATE "C") = 0;
        RETURN NEXT wi._namespace_row(v_namespace,
            (wi._namespace_access(actor, v_audience, v_namespace.id)).role,
            wi._cursor(v_ordering, CASE WHEN v_recursive
                THEN v_namespace.traversal_key ELSE lower(v_namespace.slug) END));
        page_size := page_size - 1;
    END LOOP;
    CLOSE v_candidates;
END
$$;

COMMENT ON FUNCTION wi.list_namespaces IS
    'A page of the children of a group that the actor may know of, by path; of the roots if '
    'parent_id is NULL. Filter: recursive (all descendants, each before its own), kind, and search '
    '(part of the name or of the last path segment). Pass the last row''s cursor as after.';
