-- An export holds no ids: a user is a username, a namespace its path below the exported one, and an
-- item a namespace and a number. So it is the same in whichever install the data is.

CREATE FUNCTION wi._exported_user(id bigint) RETURNS text
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN (SELECT u.username FROM wi.users u WHERE u.id = _exported_user.id);
END
$$;

CREATE FUNCTION wi._exported_users(ids bigint[]) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT u.username FROM wi.users u WHERE u.id = ANY (ids) ORDER BY u.key);
END
$$;

CREATE FUNCTION wi._exported_path(top wi.namespaces, path text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT substr(path, length(top.path) + 2) $$;

-- A path can be longer than a key may be.
CREATE FUNCTION wi._exported_project(top wi.namespaces, path text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN length(path) - length(top.path) < 200 THEN wi._exported_path(top, path)
        ELSE '~' || lpad(length(wi._exported_path(top, path))::text, 4, '0')
            || wi._text_digest(wi._exported_path(top, path))
    END
$$;

-- NULL for an item outside the export.
CREATE FUNCTION wi._exported_reference(top wi.namespaces, id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN (
        SELECT jsonb_build_object('project', wi._exported_project(top, n.path), 'key', i.iid::text)
        FROM wi.work_items i JOIN wi.namespaces n ON n.id = i.namespace_id
        WHERE i.id = _exported_reference.id AND top.id = ANY (n.traversal_ids));
END
$$;
