CREATE FUNCTION wi._authorize_root(
    actor bigint, root_id bigint, needs wi.role DEFAULT NULL, action text DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_namespace wi.namespaces := wi._authorize_namespace(actor, root_id, needs, action);
BEGIN
    IF v_namespace.parent_id IS NOT NULL THEN
        PERFORM wi._fail('invalid_argument',
            format('%s is not a root namespace', wi._quote(v_namespace.path)),
            format('Configuration belongs to the root, %s.',
                wi._quote(split_part(v_namespace.path, '/', 1))));
    END IF;
END
$$;

-- The root whose configuration holds in a namespace; for NULL, 0, which has what is built in.
CREATE FUNCTION wi._readable_root_id(actor bigint, namespace_id bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF namespace_id IS NULL THEN
        PERFORM wi._audience(actor);
        RETURN 0;
    END IF;
    RETURN (wi._authorize_namespace(actor, namespace_id)).root_id;
END
$$;

-- What every change of a root's configuration calls first. Such changes queue on the root's row.
-- One that can affect items also waits for the root's writers and keeps new ones out; it has to
-- say so now, since taking the root's row and then its subtree would break the lock order.
CREATE FUNCTION wi._lock_configuration(actor bigint, root_id bigint, affects_items boolean)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._authorize_root(actor, root_id, 'maintainer', 'change the configuration');
    PERFORM wi._adopt_require_cutover();
    IF affects_items THEN
        PERFORM wi._lock_subtree(root_id);
    ELSE
        UPDATE wi.namespaces n SET revision = n.revision + 1
        WHERE n.id = _lock_configuration.root_id;
    END IF;
    -- It may have been moved under another root during the wait.
    PERFORM wi._authorize_root(actor, root_id, 'maintainer', 'change the configuration');
END
$$;

-- The namespaces of a subtree, and those in which an adoption withholds items from it.
CREATE FUNCTION wi._configured_namespaces(id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ids bigint[] := wi._subtree_ids(id);
BEGIN
    RETURN v_ids || wi._adopt_vaults(v_ids);
END
$$;

-- The namespaces whose items a change is about to check or rewrite.
CREATE FUNCTION wi._affected_namespaces(root_id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._require_read_committed('change configuration that items may use');
    RETURN wi._configured_namespaces(root_id);
END
$$;

CREATE FUNCTION wi._root_of(namespace_id bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT n.root_id FROM wi.namespaces n WHERE n.id = _root_of.namespace_id);
END
$$;
