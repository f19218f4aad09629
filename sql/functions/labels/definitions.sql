-- What labels, milestones and iterations have in common. `kind` is one of those three words.

CREATE VIEW wi._definitions AS
SELECT 'label' AS kind, l.id, l.namespace_id, l.key, l.title FROM wi.labels l
UNION ALL
SELECT t.kind::text, t.id, t.namespace_id, t.key, t.title FROM wi.timeboxes t;

-- The label, milestone or iteration that a title means at the end of a path; NULL if none.
CREATE FUNCTION wi._definition(
    kind text, wanted text, traversal_ids bigint[], OUT id bigint, OUT title text
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_key text := wi._fold(wanted);
BEGIN
    SELECT d.id, d.title INTO id, title
    FROM wi._definitions d
    WHERE d.kind = _definition.kind AND d.namespace_id = ANY (traversal_ids)
        AND d.key = v_key
    ORDER BY array_position(traversal_ids, d.namespace_id) DESC
    LIMIT 1;
END
$$;

CREATE FUNCTION wi._authorize_definition(actor bigint, kind text, id bigint) RETURNS wi._definitions
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_audience wi.visibility := wi._audience(actor);
    v_definition wi._definitions;
    v_access record;
BEGIN
    SELECT d.* INTO v_definition FROM wi._definitions d
    WHERE d.kind = _authorize_definition.kind AND d.id = _authorize_definition.id;
    v_access := wi._namespace_access(actor, v_audience, v_definition.namespace_id);
    IF (v_access.namespace).id IS NULL THEN
        PERFORM wi._row_not_found(kind, id);
    END IF;
    PERFORM wi._require_role(actor, v_access.role, 'reporter', format('manage %ss', kind));
    RETURN v_definition;
END
$$;

-- The definition, kept from other editors. With `for_items`, also from every writer of the items
-- that could use it.
CREATE FUNCTION wi._lock_definition(actor bigint, kind text, id bigint, for_items boolean)
RETURNS wi._definitions
LANGUAGE plpgsql AS $$
DECLARE
    v_definition wi._definitions := wi._authorize_definition(actor, kind, id);
BEGIN
    IF for_items THEN
        PERFORM wi._lock_subtree(v_definition.namespace_id);
    ELSE
        PERFORM wi._lock_namespaces(ARRAY[v_definition.namespace_id]);
    END IF;
    IF kind = 'label' THEN
        PERFORM FROM wi.labels l WHERE l.id = v_definition.id FOR UPDATE;
    ELSE
        PERFORM FROM wi.timeboxes t WHERE t.id = v_definition.id FOR UPDATE;
    END IF;
    RETURN wi._authorize_definition(actor, kind, id);
END
$$;

-- The namespaces, in the definition's subtree, that define that key.
CREATE FUNCTION wi._defining_below(definition wi._definitions, key text) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ids bigint[] := wi._subtree_ids(definition.namespace_id);
BEGIN
    RETURN ARRAY(
        SELECT d.namespace_id FROM wi._definitions d
        WHERE d.namespace_id = ANY (v_ids) AND d.kind = definition.kind
            AND d.key = _defining_below.key AND d.id <> definition.id);
END
$$;

-- A title that is defined further down would take over the items there.
CREATE FUNCTION wi._require_free_title(definition wi._definitions, title text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF wi._fold(title) <> definition.key
        AND wi._defining_below(definition, wi._fold(title)) <> '{}'
    THEN
        PERFORM wi._fail('already_exists', format(
            'the namespace, or one below it, already has the %s %s',
            definition.kind, wi._quote(title)));
    END IF;
END
$$;

-- The namespaces in which the definition is the nearest of its title.
CREATE FUNCTION wi._definition_reach(definition wi._definitions) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ids bigint[] := wi._subtree_ids(definition.namespace_id);
    v_nearer bigint[] := wi._defining_below(definition, definition.key);
BEGIN
    RETURN ARRAY(
        SELECT n.id FROM wi.namespaces n
        WHERE n.id = ANY (v_ids) AND NOT n.traversal_ids && v_nearer);
END
$$;

-- The items that use the definition. Being in one subtree, they are one range of its facet.
CREATE FUNCTION wi._items_using(definition wi._definitions) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_reach bigint[] := wi._definition_reach(definition);
    v_scope wi._scan := wi._scope(wi.system_actor(), definition.namespace_id, true);
BEGIN
    RETURN ARRAY(
        SELECT f.work_item_id FROM wi.work_item_facets f
        WHERE f.facet = wi._facet(definition.kind, definition.key) COLLATE "C"
            AND f.state = ANY ('{opened, closed}')
            AND f.traversal_key >= coalesce(v_scope.source_keys[1], v_scope.key_from)
            AND f.traversal_key <= coalesce(v_scope.source_keys[1], v_scope.key_to)
            AND (SELECT i.namespace_id FROM wi.work_items i WHERE i.id = f.work_item_id)
                IN (SELECT unnest(v_reach)));
END
$$;

-- The caller holds the definition's subtree.
CREATE FUNCTION wi._lock_items_using(definition wi._definitions) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[];
BEGIN
    PERFORM wi._require_read_committed(format('rename or delete %ss', definition.kind));
    v_ids := wi._items_using(definition);
    PERFORM wi._lock_items(v_ids);
    RETURN v_ids;
END
$$;

-- The path whose definitions the actor may list; empty if it may not read items at its end.
CREATE FUNCTION wi._definition_path(actor bigint, namespace_id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_namespace wi.namespaces := wi._authorize_namespace(actor, namespace_id);
BEGIN
    RETURN CASE WHEN (wi._namespace_access(actor, wi._audience(actor), namespace_id)).role IS NULL
        THEN '{}' ELSE v_namespace.traversal_ids END;
END
$$;
