CREATE FUNCTION wi._namespace_row(namespace wi.namespaces, role wi.role, cursor text)
RETURNS wi.namespace_row
LANGUAGE sql STABLE AS $$
    SELECT namespace.id, namespace.parent_id, namespace.root_id, namespace.kind::text,
        namespace.path, namespace.name, namespace.description, namespace.visibility::text,
        namespace.items_members_only, namespace.created_at, role::text, cursor
$$;

CREATE FUNCTION wi.get_namespace(actor bigint, id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE SET timezone = 'UTC' AS $$
DECLARE
    v_namespace wi.namespaces := wi._authorize_namespace(actor, id);
    v_role wi.role := (wi._namespace_access(actor, wi._audience(actor), id)).role;
BEGIN
    RETURN to_jsonb(wi._namespace_row(v_namespace, v_role, NULL)) - 'cursor'
        || jsonb_build_object('ancestor_ids', trim_array(v_namespace.traversal_ids, 1));
END
$$;

COMMENT ON FUNCTION wi.get_namespace IS
    'A namespace as JSON: id, parent_id, root_id, ancestor_ids (the root first), kind, path, name, '
    'description, visibility, items_members_only, created_at, and the role that the actor has over '
    'its items. For whoever its visibility admits, and for members of it, above it or below it.';
