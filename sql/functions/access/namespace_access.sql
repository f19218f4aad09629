-- A namespace and the actor's effective role over its items. `namespace` is NULL if the actor may
-- not know of it. Whoever is a member further down knows of it, but gets no role from that.
CREATE FUNCTION wi._namespace_access(
    actor bigint, audience wi.visibility, namespace_id bigint,
    OUT namespace wi.namespaces, OUT role wi.role, OUT is_member boolean
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_now timestamptz := statement_timestamp();
    v_found record;
BEGIN
    SELECT n AS namespace, (
        SELECT max(m.role) FROM wi.members m
        WHERE m.user_id = actor AND m.namespace_id = ANY (n.traversal_ids) AND m.expires_at > v_now
    ) AS role
    INTO v_found
    FROM wi.namespaces n
    WHERE n.id = _namespace_access.namespace_id;

    namespace := v_found.namespace;
    is_member := v_found.role IS NOT NULL;
    role := wi._effective_role(
        audience, v_found.role, namespace.visibility, namespace.items_members_only);
    IF role IS NULL AND namespace.visibility < audience THEN
        PERFORM FROM wi.members m JOIN wi.namespaces n ON n.id = m.namespace_id
        WHERE m.user_id = actor AND m.expires_at > v_now
            AND _namespace_access.namespace_id = ANY (n.traversal_ids)
        LIMIT 1;
        IF NOT FOUND THEN
            namespace := NULL;
        END IF;
    END IF;
END
$$;

CREATE FUNCTION wi._namespace_not_found(named text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail('not_found', format('namespace %s not found', coalesce(named, 'null')));
END
$$;

-- The namespace, if the actor may know of it and, where `needs` is given, has that role in it.
CREATE FUNCTION wi._authorize_namespace(
    actor bigint, namespace_id bigint, needs wi.role DEFAULT NULL, action text DEFAULT NULL
) RETURNS wi.namespaces
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_access record := wi._namespace_access(actor, wi._audience(actor), namespace_id);
BEGIN
    IF (v_access.namespace).id IS NULL THEN
        PERFORM wi._namespace_not_found(namespace_id::text);
    ELSIF needs IS NOT NULL THEN
        PERFORM wi._require_role(actor, v_access.role, needs, action);
    END IF;
    RETURN v_access.namespace;
END
$$;
