CREATE FUNCTION wi._apply_namespace_fields(namespace wi.namespaces, fields jsonb)
RETURNS wi.namespaces
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF fields ? 'name' THEN
        namespace.name := wi._name('name', fields -> 'name');
    END IF;
    IF fields ? 'description' THEN
        namespace.description := wi._text('description', fields -> 'description');
    END IF;
    IF fields ? 'visibility' THEN
        namespace.visibility := wi._choice('visibility', fields -> 'visibility',
            enum_range(NULL::wi.visibility)::text[])::wi.visibility;
    END IF;
    IF fields ? 'items_members_only' THEN
        namespace.items_members_only :=
            wi._boolean('items_members_only', fields -> 'items_members_only');
    END IF;
    namespace.name := coalesce(namespace.name, namespace.slug);
    namespace.visibility := coalesce(namespace.visibility, 'private');
    namespace.items_members_only := coalesce(namespace.items_members_only, false);
    RETURN namespace;
END
$$;

-- Whether the actor may put a namespace under that parent, or with NULL, make a root.
CREATE FUNCTION wi._authorize_parent(actor bigint, parent_id bigint) RETURNS wi.namespaces
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF parent_id IS NOT NULL THEN
        RETURN wi._authorize_namespace(actor, parent_id, 'maintainer', 'add a namespace');
    ELSIF wi._audience(actor) = 'public' THEN
        PERFORM wi._fail('forbidden', 'anonymous and external actors may not create a root');
    END IF;
    RETURN NULL;
END
$$;

CREATE FUNCTION wi.create_namespace(
    actor bigint, path text, kind text DEFAULT 'group', fields jsonb DEFAULT '{}'
) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_segments text[] := wi._path_segments(path);
    v_new wi.namespaces;
BEGIN
    v_new.slug := v_segments[cardinality(v_segments)];
    v_new.kind := wi._required('kind',
        wi._choice('kind', to_jsonb(kind), '{group, project}')::wi.namespace_kind);
    v_new := wi._apply_namespace_fields(v_new,
        wi._object('fields', fields, '{name, description, visibility, items_members_only}'));

    IF cardinality(v_segments) > 1 THEN
        v_new.parent_id := wi.namespace_id(actor, array_to_string(trim_array(v_segments, 1), '/'));
        PERFORM wi._lock_namespace(v_new.parent_id, false);
    END IF;
    PERFORM wi._authorize_parent(actor, v_new.parent_id);

    INSERT INTO wi.namespaces AS n
        (parent_id, kind, slug, name, description, visibility, items_members_only)
    VALUES (v_new.parent_id, v_new.kind, v_new.slug, v_new.name, v_new.description,
        v_new.visibility, v_new.items_members_only)
    ON CONFLICT DO NOTHING
    RETURNING n.id INTO v_new.id;
    IF NOT FOUND THEN
        PERFORM wi._path_taken(path);
    END IF;

    IF v_new.parent_id IS NULL AND actor <> wi.system_actor() THEN
        INSERT INTO wi.members (user_id, namespace_id, role) VALUES (actor, v_new.id, 'owner');
    END IF;
    RETURN v_new.id;
END
$$;

COMMENT ON FUNCTION wi.create_namespace IS
    'Creates a group or project at a full path, and returns its id. Fields: name, description, '
    'visibility (private by default, internal or public), items_members_only. Needs maintainer '
    'in the parent. Any user who is not external may create a root, and becomes its owner.';
