CREATE FUNCTION wi.set_member(
    actor bigint, namespace_id bigint, user_id bigint, role text,
    expires_at timestamptz DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    v_role wi.role :=
        wi._choice('role', to_jsonb(role), enum_range(NULL::wi.role)::text[])::wi.role;
    v_expires_at timestamptz := coalesce(expires_at, 'infinity');
    v_namespace wi.namespaces;
    v_was_owner boolean;
BEGIN
    -- Changes of one namespace's members queue here, so two owners cannot remove each other.
    UPDATE wi.namespaces n SET revision = n.revision + 1 WHERE n.id = namespace_id;
    v_namespace := wi._authorize_namespace(actor, namespace_id,
        CASE WHEN (actor = user_id AND role IS NULL) IS NOT TRUE THEN 'owner'::wi.role END,
        'change members');
    PERFORM wi._hold_users(ARRAY[user_id]);

    SELECT m.role = 'owner' AND m.expires_at = 'infinity' INTO v_was_owner FROM wi.members m
    WHERE m.namespace_id = namespace_id AND m.user_id = user_id;
    IF v_role IS NULL THEN
        DELETE FROM wi.members m WHERE m.namespace_id = namespace_id AND m.user_id = user_id;
    ELSIF FOUND THEN
        UPDATE wi.members m SET role = v_role, expires_at = v_expires_at
        WHERE m.namespace_id = namespace_id AND m.user_id = user_id
            AND (m.role, m.expires_at) <> (v_role, v_expires_at);
    ELSE
        INSERT INTO wi.members (user_id, namespace_id, role, expires_at)
        VALUES (user_id, namespace_id, v_role, v_expires_at);
    END IF;
    PERFORM wi._credit_membership(actor, user_id);

    IF v_was_owner AND v_namespace.parent_id IS NULL AND actor <> wi.system_actor()
        AND NOT EXISTS (
            SELECT FROM wi.members m
            WHERE m.namespace_id = namespace_id AND m.role = 'owner' AND m.expires_at = 'infinity')
    THEN
        PERFORM wi._fail('namespace_rule',
            format('user %s is the last lasting owner of %s', user_id, wi._quote(v_namespace.path)),
            'Make someone else an owner first.');
    END IF;
END
$$;

COMMENT ON FUNCTION wi.set_member IS
    'Gives a user a role (guest, reporter, developer, maintainer or owner) in a namespace and '
    'below it, until expires_at if given. A NULL role removes the membership. Needs owner, except '
    'to leave. Only the system actor may take away a root''s last owner.';
