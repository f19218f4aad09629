CREATE FUNCTION wi._check_placement(namespace wi.namespaces, parent wi.namespaces) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF parent.kind = 'project' THEN
        PERFORM wi._fail('namespace_rule',
            format('%s is a project, and a project holds no namespaces', wi._quote(parent.path)));
    ELSIF namespace.visibility > parent.visibility THEN
        PERFORM wi._fail('namespace_rule', format('%s cannot be %s, since its parent is %s',
            wi._quote(namespace.path), namespace.visibility, parent.visibility),
            'A namespace is never more visible than its parent.');
    ELSIF namespace.kind = 'group' AND cardinality(parent.traversal_ids) > 20 THEN
        PERFORM wi._fail('limit_exceeded', format('%s would have %s ancestors; the limit is 20',
            wi._quote(namespace.path), cardinality(parent.traversal_ids)));
    END IF;
END
$$;

-- Derives the paths of these namespaces, and of all below them, from the parent pointers. Their own
-- parents' paths must be right. Returns the ids that it reached.
--
-- A cached plan would otherwise read every namespace to join a few.
CREATE FUNCTION wi._derive_paths(top_ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql SET enable_hashjoin = off SET enable_mergejoin = off AS $$
DECLARE
    v_ids bigint[];
    v_traversals text[];
    v_keys text[];
    v_paths text[];
BEGIN
    WITH RECURSIVE placed AS (
        SELECT n.id, parent.traversal_ids || n.id AS ids,
            concat_ws('/', parent.path, n.slug) AS path
        FROM wi.namespaces n LEFT JOIN wi.namespaces parent ON parent.id = n.parent_id
        WHERE n.id = ANY (top_ids)
        UNION ALL
        SELECT n.id, placed.ids || n.id, concat_ws('/', placed.path, n.slug)
        FROM placed JOIN wi.namespaces n ON n.parent_id = placed.id
    )
    SELECT array_agg(p.id), array_agg(p.ids::text), array_agg(wi._traversal_key(p.ids)),
        array_agg(p.path)
    INTO v_ids, v_traversals, v_keys, v_paths
    FROM placed p;

    UPDATE wi.namespaces n
    SET root_id = p.ids[1], traversal_ids = p.ids, traversal_key = p.key, path = p.path
    FROM (
        SELECT given.id, given.ids::bigint[], given.key, given.path
        FROM unnest(v_ids, v_traversals, v_keys, v_paths) given (id, ids, key, path)
    ) p
    WHERE n.id = p.id AND (n.root_id, n.traversal_ids, n.traversal_key, n.path)
        <> (p.ids[1], p.ids, p.key, p.path);
    RETURN coalesce(v_ids, '{}');
END
$$;

CREATE FUNCTION wi._reshapes(was wi.namespaces, now_is wi.namespaces) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (now_is.parent_id, now_is.slug, now_is.visibility, now_is.items_members_only)
        IS DISTINCT FROM (was.parent_id, was.slug, was.visibility, was.items_members_only)
$$;

-- Follows a change of place, path or access down the tree, whoever wrote it. The rows are as they
-- were before; the table has the new values, and still the old paths.
CREATE FUNCTION wi._reshape(actor bigint, old_rows wi.namespaces[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_changed_ids bigint[] := ARRAY(SELECT o.id FROM unnest(old_rows) o);
    v_parent_ids bigint[] := ARRAY(
        SELECT DISTINCT n.parent_id FROM wi.namespaces n
        WHERE n.id = ANY (v_changed_ids) AND n.parent_id IS NOT NULL);
    v_ids bigint[] := '{}'::bigint[];
    v_reached bigint[];
    v_old wi.namespaces;
    v_new wi.namespaces;
    v_moved boolean := false;
BEGIN
    FOREACH v_old IN ARRAY old_rows LOOP
        CONTINUE WHEN v_old.id = ANY (v_ids);
        v_ids := v_ids || wi._hold_subtree(v_old.id, v_parent_ids, false);
    END LOOP;
    UPDATE wi.namespaces n SET revision = n.revision + 1 WHERE n.id = ANY (v_parent_ids);

    v_reached := wi._derive_paths(ARRAY(
        SELECT n.id FROM wi.namespaces n
        WHERE n.id = ANY (v_changed_ids) AND (n.parent_id = ANY (v_ids)) IS NOT TRUE));
    IF EXISTS (SELECT unnest(v_changed_ids) EXCEPT SELECT unnest(v_reached)) THEN
        PERFORM wi._fail('namespace_rule', format('%s cannot be put inside itself',
            wi._quote((SELECT min(o.path) FROM unnest(old_rows) o WHERE o.id <> ALL (v_reached)))));
    END IF;
    PERFORM wi._check_placement(n, (SELECT p FROM wi.namespaces p WHERE p.id = n.parent_id))
    FROM wi.namespaces n WHERE n.id = ANY (v_reached);

    -- From the top down, since what a namespace brings along is inherited by those below it.
    FOR v_old IN
        SELECT o.* FROM unnest(old_rows) o
        ORDER BY (SELECT n.traversal_key FROM wi.namespaces n WHERE n.id = o.id)
    LOOP
        SELECT n.* INTO v_new FROM wi.namespaces n WHERE n.id = v_old.id;
        IF v_new.parent_id IS DISTINCT FROM v_old.parent_id THEN
            PERFORM wi._follow_move(actor, v_old, v_new);
            v_moved := true;
        ELSIF (v_new.visibility, v_new.items_members_only)
            <> (v_old.visibility, v_old.items_members_only)
        THEN
            PERFORM wi._record_resync(actor, v_new.id, 'visibility', v_old);
        ELSE
            PERFORM wi._record_resync(actor, v_new.id, 'renamed', v_old);
        END IF;
    END LOOP;
    IF v_moved THEN
        PERFORM wi._drop_needless_copies(v_reached);
        PERFORM wi._catch_up_if_small(v_reached);
    END IF;
END
$$;

-- Sets a namespace's own columns. The caller holds its subtree if the change reshapes it.
CREATE FUNCTION wi._save_namespace(actor bigint, namespace wi.namespaces) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_constraint text;
BEGIN
    UPDATE wi.namespaces n
    SET parent_id = namespace.parent_id, slug = namespace.slug, name = namespace.name,
        description = namespace.description, visibility = namespace.visibility,
        items_members_only = namespace.items_members_only,
        revision = n.revision + 1, updated_by_id = actor
    WHERE n.id = namespace.id;
-- Roots have no parent to queue on, so only the index can tell that a path is taken.
EXCEPTION WHEN unique_violation THEN
    GET STACKED DIAGNOSTICS v_constraint = CONSTRAINT_NAME;
    IF starts_with(v_constraint, 'namespaces_slug') THEN
        PERFORM wi._path_taken(concat_ws('/',
            (SELECT n.path FROM wi.namespaces n WHERE n.id = namespace.parent_id), namespace.slug));
    END IF;
    RAISE;
END
$$;
