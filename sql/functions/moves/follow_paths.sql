-- Lists those of the namespaces that hold items as behind: under their current root, and under the
-- stored root given for each. Catch-up starts over for them.
CREATE FUNCTION wi._mark_stale(namespace_ids bigint[], stored_root_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE wi.stale_namespaces s SET root_id = n.root_id, next_iid = 0, skipped_iid = NULL
    FROM wi.namespaces n
    WHERE s.namespace_id = ANY (namespace_ids) AND n.id = s.namespace_id;

    INSERT INTO wi.stale_namespaces (namespace_id, stored_root_id, root_id)
    SELECT n.id, stored.root_id, n.root_id
    FROM unnest(namespace_ids, stored_root_ids) given (namespace_id, root_id)
    JOIN wi.namespaces n ON n.id = given.namespace_id
    CROSS JOIN LATERAL (VALUES (given.root_id), (n.root_id)) stored (root_id)
    WHERE (SELECT min(i.iid) FROM wi.work_items i WHERE i.namespace_id = n.id) IS NOT NULL
        OR (SELECT count(*) FROM wi.stale_namespaces s WHERE s.namespace_id = n.id) > 0
    ON CONFLICT DO NOTHING;
END
$$;

-- Whether the namespace's derived columns are those of a child of `parent`; with NULL, of a root.
CREATE FUNCTION wi._lies_under(namespace wi.namespaces, parent wi.namespaces) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT (namespace.root_id, namespace.traversal_ids, namespace.traversal_key, namespace.path) = (
        coalesce(parent.root_id, namespace.id), parent.traversal_ids || namespace.id,
        concat(parent.traversal_key, namespace.id, '/'),
        concat_ws('/', parent.path, namespace.slug))
$$;

-- What follows when namespaces' derived columns were written. The rows are as they were before.
CREATE FUNCTION wi._follow_paths(old_rows wi.namespaces[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_wrong text;
    v_moved_ids bigint[];
    v_old_root_ids bigint[];
BEGIN
    SELECT
        min(o.path) FILTER (WHERE NOT wi._lies_under(n, parent)),
        array_agg(o.id) FILTER (WHERE o.traversal_ids <> n.traversal_ids),
        array_agg(o.root_id) FILTER (WHERE o.traversal_ids <> n.traversal_ids)
    INTO v_wrong, v_moved_ids, v_old_root_ids
    FROM unnest(old_rows) o
    JOIN wi.namespaces n ON n.id = o.id
    LEFT JOIN wi.namespaces parent ON parent.id = n.parent_id;
    IF v_wrong IS NOT NULL THEN
        PERFORM wi._fail('namespace_rule',
            format('the path, root and traversal columns of %s are derived', wi._quote(v_wrong)),
            'Set parent_id or slug instead.');
    END IF;

    INSERT INTO wi.former_paths (path_hash, namespace_id, path)
    SELECT DISTINCT ON (1) wi._path_hash(o.path), o.id, o.path FROM unnest(old_rows) o
    ON CONFLICT (path_hash)
    DO UPDATE SET namespace_id = excluded.namespace_id, path = excluded.path;

    IF v_moved_ids IS NOT NULL THEN
        PERFORM wi._require_current_items(v_moved_ids);
        PERFORM wi._mark_stale(v_moved_ids, v_old_root_ids);
    END IF;
END
$$;
