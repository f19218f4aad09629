-- The actor's memberships inside the scope, for one who is not a reporter over all of it.
CREATE FUNCTION wi._with_memberships(scan wi._scan) RETURNS wi._scan
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_now timestamptz := statement_timestamp();
    v_from text := coalesce(scan.scope_key, '');
    v_to text := coalesce(wi._subtree_end(scan.scope_key), '~');
    v_ids bigint[];
    v_guest_in bigint[];
BEGIN
    SELECT array_agg(m.namespace_id), array_agg(m.namespace_id) FILTER (WHERE m.role < 'reporter')
    INTO v_ids, v_guest_in
    FROM wi.members m
    WHERE m.user_id = scan.actor AND m.expires_at > v_now
        AND (m.role >= 'reporter' OR NOT scan.reads_all);
    IF v_ids IS NULL AND scan.reads_all THEN
        RETURN scan;
    END IF;

    -- A multirange is a set that a cached plan can search by halving; an array it would scan.
    SELECT range_agg(int8range(n.id, n.id + 1)) FILTER (WHERE n.kind = 'project'),
        array_agg(n.id) FILTER (WHERE n.kind = 'group'),
        coalesce(array_agg(n.id), '{}'), array_agg(n.traversal_key)
    INTO scan.reads_projects, scan.reads_groups, scan.sources, scan.source_keys
    FROM wi.namespaces n
    WHERE n.id = ANY (v_ids) AND (n.traversal_key >= v_from AND n.traversal_key < v_to) IS TRUE;
    scan.sees_projects := scan.reads_projects;
    scan.sees_groups := scan.reads_groups;
    IF v_guest_in IS NOT NULL THEN
        SELECT nullif(scan.reads_projects - range_agg(int8range(g.id, g.id + 1)), '{}'),
            nullif(ARRAY(SELECT unnest(scan.reads_groups) EXCEPT SELECT unnest(v_guest_in)), '{}')
        INTO scan.sees_projects, scan.sees_groups
        FROM unnest(v_guest_in) g (id);
    END IF;

    scan.looks_up_namespace := scan.by_visibility OR scan.reads_groups IS NOT NULL;
    IF scan.looks_up_namespace OR scan.reads_all THEN
        scan.sources := NULL;
        scan.source_keys := NULL;
    ELSIF cardinality(scan.sources) = 1 THEN
        scan.only_namespace_id := scan.sources[1];
    END IF;
    RETURN scan;
END
$$;

-- The other roots that a root's items may be stored under, with one index probe for each; or NULL.
CREATE FUNCTION wi._former_roots(root_id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ids bigint[];
    v_id bigint := 0;
BEGIN
    LOOP
        SELECT min(s.stored_root_id) INTO v_id FROM wi.stale_namespaces s
        WHERE s.root_id = _former_roots.root_id AND s.stored_root_id > v_id;
        IF v_id IS NULL THEN
            RETURN v_ids;
        ELSIF v_id <> root_id THEN
            v_ids := v_ids || v_id;
        END IF;
    END LOOP;
END
$$;

-- Whether the items stored under a root may differ from its items. Moves within it change nothing.
CREATE FUNCTION wi._root_is_behind(root_id bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN wi._former_roots(root_id) IS NOT NULL OR (
        SELECT min(s.root_id) < _root_is_behind.root_id OR max(s.root_id) > _root_is_behind.root_id
        FROM wi.stale_namespaces s WHERE s.stored_root_id = _root_is_behind.root_id) IS TRUE;
END
$$;

-- Where to look and what the actor may read there. A NULL namespace is the whole install.
CREATE FUNCTION wi._scope(actor bigint, namespace_id bigint, descendants boolean) RETURNS wi._scan
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_scan wi._scan;
    v_access record;
    v_namespace wi.namespaces;
    v_behind boolean;
BEGIN
    v_scan.actor := actor;
    v_scan.audience := wi._audience(actor);
    v_scan.key_from := '';
    v_scan.key_to := '~';
    IF namespace_id IS NULL THEN
        v_scan.sees_all := v_scan.audience = 'private';
        v_scan.reads_all := v_scan.sees_all;
        v_scan.by_visibility := true;
        RETURN CASE WHEN v_scan.sees_all THEN v_scan ELSE wi._with_memberships(v_scan) END;
    END IF;

    v_access := wi._namespace_access(actor, v_scan.audience, namespace_id);
    v_namespace := v_access.namespace;
    IF v_namespace.id IS NULL THEN
        PERFORM wi._namespace_not_found(namespace_id::text);
    END IF;
    v_scan.root_id := v_namespace.root_id;
    v_scan.scope_key := v_namespace.traversal_key;
    v_scan.sees_all := v_access.role >= 'reporter' IS TRUE;

    IF v_namespace.kind = 'project' OR NOT descendants THEN
        v_scan.only_namespace_id := namespace_id;
        v_scan.source_keys := ARRAY[v_scan.scope_key];
        v_scan.reads_all := v_access.role IS NOT NULL;
        v_scan.sources := CASE WHEN NOT v_scan.reads_all THEN '{}'::bigint[] END;
    ELSE
        v_scan.whole_root := v_namespace.parent_id IS NULL;
        v_scan.reads_all := v_scan.sees_all OR v_access.is_member;
        v_scan.by_visibility := NOT v_scan.reads_all AND v_namespace.visibility >= v_scan.audience;
        IF NOT v_scan.sees_all THEN
            v_scan := wi._with_memberships(v_scan);
        END IF;
    END IF;

    -- A stale namespace always has a row under its present root.
    PERFORM FROM wi.stale_namespaces s WHERE s.stored_root_id = v_namespace.root_id LIMIT 1;
    IF FOUND THEN
        v_scan.source_keys := NULL;
        v_scan.former_roots := wi._former_roots(v_namespace.root_id);
        v_behind := v_scan.whole_root IS NOT TRUE OR v_scan.former_roots IS NOT NULL
            OR wi._root_is_behind(v_namespace.root_id);
    END IF;

    IF v_scan.only_namespace_id IS NOT NULL THEN
        RETURN v_scan;
    ELSIF v_behind THEN
        v_scan.tree_from := v_scan.scope_key;
        v_scan.tree_to := wi._subtree_end(v_scan.scope_key);
    ELSE
        v_scan.key_from := v_scan.scope_key;
        v_scan.key_to := wi._subtree_end(v_scan.scope_key);
    END IF;
    RETURN v_scan;
END
$$;

-- The namespaces in the scope whose items the actor may read; NULL if there are more than `most`.
CREATE FUNCTION wi._sources(scan wi._scan, most bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_from text := coalesce(scan.scope_key, '');
    v_to text := coalesce(wi._subtree_end(scan.scope_key), '~');
    v_ids bigint[] := scan.sources;
BEGIN
    IF v_ids IS NULL AND scan.reads_all THEN
        v_ids := ARRAY(
            SELECT n.id FROM wi.namespaces n
            WHERE n.traversal_key >= v_from AND n.traversal_key < v_to
            LIMIT most + 1);
    ELSIF v_ids IS NULL THEN
        v_ids := ARRAY(
            (SELECT n.id FROM wi.namespaces n
            WHERE scan.by_visibility AND n.traversal_key >= v_from AND n.traversal_key < v_to
                AND n.visibility >= scan.audience
            LIMIT most + 1)
            UNION
            SELECT n.id FROM wi.namespaces g, LATERAL (
                SELECT n.id FROM wi.namespaces n
                WHERE n.traversal_key >= g.traversal_key
                    AND n.traversal_key < wi._subtree_end(g.traversal_key)
                LIMIT most + 1) n
            WHERE g.id = ANY (scan.reads_groups)
            UNION
            SELECT generate_series(lower(r), upper(r) - 1) FROM unnest(scan.reads_projects) r);
    END IF;
    RETURN CASE WHEN cardinality(v_ids) <= most THEN v_ids END;
END
$$;

-- The namespaces in the scope whose items may still be stored under another root.
CREATE FUNCTION wi._arrivals(scan wi._scan) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT s.namespace_id FROM wi.stale_namespaces s
        WHERE s.root_id = scan.root_id AND s.stored_root_id <> s.root_id AND (
            SELECT starts_with(n.traversal_key, scan.scope_key) FROM wi.namespaces n
            WHERE n.id = s.namespace_id));
END
$$;

-- Every root under which an item that the actor may read can be stored.
CREATE FUNCTION wi._readable_roots(scan wi._scan) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT n.id FROM wi.namespaces n WHERE n.parent_id IS NULL AND n.visibility >= scan.audience
        UNION
        SELECT n.root_id FROM wi.members m JOIN wi.namespaces n ON n.id = m.namespace_id
        WHERE m.user_id = scan.actor
        UNION
        SELECT s.stored_root_id FROM wi.stale_namespaces s);
END
$$;
