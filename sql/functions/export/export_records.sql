-- The namespaces with their members and definitions. The top also gets what it inherits.
CREATE FUNCTION wi._exported_namespaces(top wi.namespaces, ids bigint[]) RETURNS SETOF jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT jsonb_build_object('kind', 'project', 'key', wi._exported_project(top, n.path),
        'path', wi._exported_path(top, n.path), 'type', n.kind, 'name', n.name,
        'description', n.description, 'visibility', n.visibility,
        'items_members_only', n.items_members_only,
        'last_number', (SELECT c.last_iid FROM wi.namespace_counters c WHERE c.namespace_id = n.id))
    FROM wi.namespaces n WHERE n.id = ANY (ids)
    ORDER BY n.path;

    RETURN QUERY
    SELECT jsonb_build_object('kind', 'member', 'project', wi._exported_project(top, n.path),
        'key', u.username, 'role', m.role, 'expires_at', nullif(m.expires_at, 'infinity'))
    FROM wi.namespaces n
    JOIN wi.members m ON m.namespace_id = n.id
    JOIN wi.users u ON u.id = m.user_id
    WHERE n.id = ANY (ids)
    ORDER BY n.path, u.key;

    RETURN QUERY
    SELECT DISTINCT ON (d.kind, wi._exported_path(top, n.path), d.key)
        d.fields || jsonb_build_object(
            'kind', d.kind, 'project', wi._exported_project(top, n.path), 'key', d.title)
    FROM wi.namespaces n, LATERAL (
        SELECT 'label', l.key, l.title,
            jsonb_build_object('color', l.color, 'description', l.description)
        FROM wi.labels l WHERE l.namespace_id = n.id
        UNION ALL
        SELECT t.kind::text, t.key, t.title, jsonb_build_object('state', t.state,
            'start_date', t.start_date, 'due_date', t.due_date, 'description', t.description)
        FROM wi.timeboxes t WHERE t.namespace_id = n.id
    ) d (kind, key, title, fields)
    WHERE n.id = ANY (ids || top.traversal_ids)
    ORDER BY d.kind, wi._exported_path(top, n.path), d.key, cardinality(n.traversal_ids) DESC;
END
$$;

-- The usernames in an item's record, as a JSON array.
CREATE FUNCTION wi._users_named(record jsonb, user_fields text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_name text;
    v_names jsonb := jsonb_path_query_array(record - 'custom',
        'strict $.** ? (@.type() == "object").keyvalue() ? (@.key like_regex
            "^(author|user|closed_by|last_edited_by|assignees|subscribers|unsubscribed)$").value');
BEGIN
    FOREACH v_name IN ARRAY user_fields LOOP
        v_names := v_names || coalesce(record -> 'custom' -> v_name, '[]');
    END LOOP;
    RETURN jsonb_path_query_array(v_names, 'lax $[*][*]');
END
$$;

CREATE FUNCTION wi.export_records(actor bigint, namespace_id bigint) RETURNS SETOF jsonb
LANGUAGE plpgsql STABLE SET timezone = 'UTC' AS $$
DECLARE
    v_top wi.namespaces;
    v_ids bigint[];
    v_user_fields text[];
    v_found record;
    v_record jsonb;
    v_lacks jsonb := '{}'::jsonb;
    v_count bigint := 0;
    v_usernames text[];
    v_named jsonb[] := '{}'::jsonb[];
BEGIN
    PERFORM wi._require_system(actor, 'export');
    v_top := wi._authorize_namespace(actor, namespace_id);
    v_ids := wi._subtree_ids(v_top.id);
    v_user_fields := ARRAY(
        SELECT f.name FROM wi.custom_fields f
        WHERE f.root_namespace_id = v_top.root_id AND f.kind = 'user');
    v_usernames := ARRAY(
        SELECT DISTINCT wi._exported_user(m.user_id) FROM wi.members m
        WHERE m.namespace_id = ANY (v_ids));

    RETURN NEXT '{"kind": "export", "key": "pywi", "version": 1}'::jsonb;
    RETURN NEXT jsonb_build_object('kind', 'scheme', 'key', '', 'scheme',
        wi._scheme(v_top.root_id));
    RETURN QUERY
    SELECT jsonb_build_object('kind', 'field', 'key', f.name, 'type', f.kind)
    FROM wi.custom_fields f WHERE f.root_namespace_id = v_top.root_id ORDER BY f.key;
    RETURN QUERY SELECT r FROM wi._exported_namespaces(v_top, v_ids) r;

    FOR v_found IN
        SELECT i AS item, i.type, (SELECT n.path FROM wi.namespaces n WHERE n.id = i.namespace_id)
        FROM wi.work_items i WHERE i.namespace_id = ANY (v_ids)
        ORDER BY i.rank, i.id
    LOOP
        IF NOT v_lacks ? v_found.type THEN
            v_lacks := v_lacks || jsonb_build_object(
                v_found.type, wi._lacking_fields(wi._type(v_top.root_id, v_found.type))::text);
        END IF;
        v_count := v_count + 1;
        v_record := wi._exported_item(
            v_top, v_found.item, v_found.path, v_user_fields, (v_lacks ->> v_found.type)::text[]);
        RETURN NEXT v_record || jsonb_build_object('order', lpad(v_count::text, 12, '0'));

        v_named := v_named || wi._users_named(v_record, v_user_fields);
        IF v_count % 10000 = 0 THEN
            v_usernames := wi._with_usernames(v_usernames, v_named);
            v_named := '{}'::jsonb[];
        END IF;
    END LOOP;

    RETURN QUERY
    SELECT jsonb_build_object('kind', 'user', 'key', u.username, 'username', u.username,
        'name', u.name, 'external', u.external, 'blocked', u.blocked)
    FROM wi.users u
    WHERE u.key = ANY (
        ARRAY(SELECT wi._fold(n) FROM unnest(wi._with_usernames(v_usernames, v_named)) n))
    ORDER BY u.key;
    RETURN NEXT jsonb_build_object('kind', 'end', 'key', '', 'items', v_count,
        'relations_left_out', wi._relations_leaving(v_top, v_ids));
END
$$;

COMMENT ON FUNCTION wi.export_records IS
    'A namespace and all below it as records that add_import_records takes, from one snapshot: '
    'configuration, namespaces, members, definitions, items with all that hangs off them, and the '
    'users that they name. History is not included. For the system actor only, since it holds '
    'everybody''s to-dos.';

CREATE FUNCTION wi._with_usernames(usernames text[], lists jsonb[]) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT unnest(usernames) UNION SELECT jsonb_array_elements_text(l) FROM unnest(lists) l);
END
$$;

-- How many parents, children and links of the exported items lie outside the export.
CREATE FUNCTION wi._relations_leaving(top wi.namespaces, ids bigint[]) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT count(*)
        FROM wi.work_items i, LATERAL (
            SELECT i.parent_id WHERE i.parent_id IS NOT NULL
            UNION ALL SELECT c.id FROM wi.work_items c WHERE c.parent_id = i.id
            UNION ALL SELECT l.target_id FROM wi.work_item_links l WHERE l.source_id = i.id
            UNION ALL SELECT l.source_id FROM wi.work_item_links l WHERE l.target_id = i.id
        ) other (id)
        WHERE i.namespace_id = ANY (ids) AND wi._exported_reference(top, other.id) IS NULL);
END
$$;
