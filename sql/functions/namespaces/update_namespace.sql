-- The last segment of a new path, which is given alone or after the path of the same parent.
CREATE FUNCTION wi._renamed_slug(namespace wi.namespaces, value jsonb) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_path text := wi._text('path', value);
    v_segments text[] := wi._path_segments(v_path);
    v_slug text := v_segments[cardinality(v_segments)];
BEGIN
    IF v_path <> v_slug AND lower(left(v_path, -length(v_slug)) COLLATE "C")
        <> lower(left(namespace.path, -length(namespace.slug)))
    THEN
        PERFORM wi._fail('invalid_argument',
            format('%s is not beside %s', wi._quote(v_path), wi._quote(namespace.path)),
            'Only the last segment can change here; move_namespace changes the parent.');
    END IF;
    RETURN v_slug;
END
$$;

CREATE FUNCTION wi.update_namespace(actor bigint, id bigint, fields jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_fields jsonb := wi._object('fields', fields,
        '{name, description, visibility, items_members_only, path}');
    v_reshapes boolean := v_fields ?| '{visibility, items_members_only, path}';
    v_needs wi.role := CASE WHEN v_reshapes THEN 'owner'::wi.role ELSE 'maintainer' END;
    v_old wi.namespaces := wi._authorize_namespace(actor, id, v_needs, 'change these fields');
    v_new wi.namespaces;
BEGIN
    IF v_reshapes THEN
        PERFORM wi._hold_subtree(id, array_remove(ARRAY[v_old.parent_id], NULL), false);
    ELSE
        PERFORM wi._lock_namespace(id, false);
    END IF;
    v_old := wi._authorize_namespace(actor, id, v_needs, 'change these fields');

    v_new := v_old;
    IF v_fields ? 'path' THEN
        v_new.slug := wi._renamed_slug(v_old, v_fields -> 'path');
    END IF;
    v_new := wi._apply_namespace_fields(v_new, v_fields);
    IF v_new <> v_old THEN
        PERFORM wi._save_namespace(actor, v_new);
    END IF;
END
$$;

COMMENT ON FUNCTION wi.update_namespace IS
    'Changes a namespace''s name or description, which needs maintainer, or its visibility, '
    'items_members_only or path, which need owner. path is the new last segment, alone or in a '
    'full path; the old paths keep resolving. An absent field stays, and null restores the '
    'default. A visibility wider than the parent''s, or narrower than a child''s, is refused.';
