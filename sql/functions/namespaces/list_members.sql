CREATE FUNCTION wi.list_members(
    actor bigint, namespace_id bigint, page_size integer DEFAULT 100, after text DEFAULT NULL
) RETURNS TABLE (
    user_id bigint, username text, role text, source_id bigint, expires_at timestamptz, cursor text
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_namespace wi.namespaces :=
        wi._authorize_namespace(actor, namespace_id, 'reporter', 'list members');
    v_after bigint := coalesce((wi._cursor_parts('members', after, '^[0-9]{1,18}$'))[1]::bigint, 0);
    v_now timestamptz := statement_timestamp();
BEGIN
    PERFORM wi._check_page_size(page_size);
    RETURN QUERY
    SELECT m.user_id, u.username, m.role::text, m.namespace_id, nullif(m.expires_at, 'infinity'),
        wi._cursor('members', m.user_id::text)
    FROM (
        SELECT DISTINCT ON (m.user_id) m.*
        FROM unnest(v_namespace.traversal_ids) WITH ORDINALITY AS above (id, depth), LATERAL (
            SELECT m.* FROM wi.members m
            WHERE m.namespace_id = above.id AND m.user_id > v_after AND m.expires_at > v_now
            ORDER BY m.user_id
            LIMIT page_size
        ) m
        ORDER BY m.user_id, m.role DESC, m.expires_at DESC, above.depth DESC
        LIMIT page_size
    ) m
    JOIN wi.users u ON u.id = m.user_id
    ORDER BY m.user_id;
END
$$;

COMMENT ON FUNCTION wi.list_members IS
    'A page of the users who have a role in a namespace, by id, each with the highest one and the '
    'namespace that gives it (source_id). Needs reporter.';
