CREATE FUNCTION wi.move_namespace(actor bigint, id bigint, parent_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    -- Checked before the locks too, so that nobody holds up a subtree that is not theirs.
    v_namespace wi.namespaces := wi._authorize_namespace(actor, id, 'owner', 'move a namespace');
    v_parent wi.namespaces;
BEGIN
    IF v_namespace.parent_id IS NOT DISTINCT FROM parent_id THEN
        RETURN;
    END IF;
    v_parent := wi._authorize_parent(actor, parent_id);
    PERFORM wi._hold_subtree(id,
        array_remove(ARRAY[parent_id, nullif(v_parent.root_id, v_namespace.root_id)], NULL),
        wi._rules_may_differ(v_namespace.root_id, coalesce(v_parent.root_id, id)));
    v_namespace := wi._authorize_namespace(actor, id, 'owner', 'move a namespace');
    PERFORM wi._authorize_parent(actor, parent_id);

    -- A new root inherits nothing, and must have an owner.
    IF parent_id IS NULL AND actor <> wi.system_actor() THEN
        INSERT INTO wi.members (user_id, namespace_id, role) VALUES (actor, id, 'owner')
        ON CONFLICT (user_id, namespace_id)
        DO UPDATE SET role = excluded.role, expires_at = excluded.expires_at;
    END IF;
    v_namespace.parent_id := parent_id;
    PERFORM wi._save_namespace(actor, v_namespace);
END
$$;

COMMENT ON FUNCTION wi.move_namespace IS
    'Puts a namespace, with all that is in it, under another group; NULL makes it a root, owned by '
    'the actor. Lists, counts, search and access are exact from the commit on, and old paths keep '
    'resolving. The subtree gets copies of the definitions that it no longer inherits. Needs '
    'owner, and maintainer in the new parent.';
