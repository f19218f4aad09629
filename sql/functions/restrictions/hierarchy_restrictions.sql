CREATE TYPE wi.hierarchy_restriction_row AS (
    parent_type text,
    child_type text,
    maximum_depth integer,
    cross_hierarchy_enabled boolean
);

COMMENT ON TYPE wi.hierarchy_restriction_row IS 'Two types that may be parent and child.';

CREATE FUNCTION wi._hierarchy_restrictions(root_id bigint) RETURNS wi.hierarchy_restriction_row[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT (r.parent_type, r.child_type, r.maximum_depth, r.cross_hierarchy_enabled)
            ::wi.hierarchy_restriction_row
        FROM (
            SELECT DISTINCT ON (r.parent_type, r.child_type) r.*
            FROM wi.work_item_hierarchy_restrictions r
            WHERE r.root_namespace_id IS NULL OR r.root_namespace_id = root_id
            ORDER BY r.parent_type, r.child_type, r.root_namespace_id NULLS LAST
        ) r
        WHERE NOT r.disabled
        ORDER BY r.parent_type COLLATE "C", r.child_type COLLATE "C");
END
$$;

-- Allows or forbids a pair, and keeps the settings that the fields leave out.
CREATE FUNCTION wi._put_hierarchy_restriction(
    root_id bigint, parent_type text, child_type text, allowed boolean, fields jsonb
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_parent text := wi._type_name(root_id, 'parent_type', parent_type);
    v_child text := wi._type_name(root_id, 'child_type', child_type);
    v_rule wi.work_item_hierarchy_restrictions;
BEGIN
    fields := wi._object('the fields of a hierarchy restriction', fields,
        '{maximum_depth, cross_hierarchy_enabled}');
    SELECT r.* INTO v_rule FROM wi.work_item_hierarchy_restrictions r
    WHERE r.parent_type = v_parent AND r.child_type = v_child
        AND coalesce(r.root_namespace_id, 0) IN (0, root_id)
    ORDER BY r.root_namespace_id NULLS LAST
    LIMIT 1;

    IF fields ? 'maximum_depth' THEN
        v_rule.maximum_depth := wi._integer('maximum_depth', fields -> 'maximum_depth', 1, 100);
    END IF;
    IF v_parent = v_child THEN
        v_rule.maximum_depth := coalesce(v_rule.maximum_depth, 9);
    ELSIF fields -> 'maximum_depth' <> 'null' THEN
        PERFORM wi._fail('invalid_argument', format(
            'maximum_depth limits a chain of one type, and %s is not %s',
            wi._quote(v_parent), wi._quote(v_child)));
    END IF;
    IF fields ? 'cross_hierarchy_enabled' THEN
        v_rule.cross_hierarchy_enabled :=
            wi._boolean('cross_hierarchy_enabled', fields -> 'cross_hierarchy_enabled');
    END IF;

    DELETE FROM wi.work_item_hierarchy_restrictions r
    WHERE r.id = v_rule.id AND r.root_namespace_id = root_id;
    INSERT INTO wi.work_item_hierarchy_restrictions (root_namespace_id, parent_type, child_type,
        maximum_depth, cross_hierarchy_enabled, disabled, revision)
    VALUES (root_id, v_parent, v_child, v_rule.maximum_depth,
        coalesce(v_rule.cross_hierarchy_enabled, false), NOT allowed, 1);
END
$$;

CREATE FUNCTION wi._change_hierarchy_restriction(
    actor bigint, root_id bigint, parent_type text, child_type text, allowed boolean, fields jsonb
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_before jsonb;
BEGIN
    PERFORM wi._lock_configuration(actor, root_id, true);
    v_before := wi._configuration(root_id);
    PERFORM wi._put_hierarchy_restriction(root_id, parent_type, child_type, allowed, fields);
    PERFORM wi._enforce_configuration(actor, root_id, v_before);
END
$$;

CREATE FUNCTION wi.set_hierarchy_restriction(
    actor bigint, root_id bigint, parent_type text, child_type text, fields jsonb DEFAULT '{}'
) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._change_hierarchy_restriction(actor, root_id, parent_type, child_type, true, fields);
END
$$;

COMMENT ON FUNCTION wi.set_hierarchy_restriction IS
    'Lets items of one type be parents of another in a root, or changes on what terms. Fields: '
    'maximum_depth (the longest chain when both types are the same; 9 unless given) and '
    'cross_hierarchy_enabled (whether they may be in different namespaces; off for a new pair). '
    'Needs maintainer of the root.';

CREATE FUNCTION wi.delete_hierarchy_restriction(
    actor bigint, root_id bigint, parent_type text, child_type text
) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._change_hierarchy_restriction(actor, root_id, parent_type, child_type, false, NULL);
END
$$;

COMMENT ON FUNCTION wi.delete_hierarchy_restriction IS
    'Forbids a pair of types, built in or not, as parent and child in a root. Refused while items '
    'form that pair. Needs maintainer of the root.';

CREATE FUNCTION wi.list_hierarchy_restrictions(actor bigint, namespace_id bigint)
RETURNS SETOF wi.hierarchy_restriction_row
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY SELECT * FROM unnest(
        wi._hierarchy_restrictions(wi._readable_root_id(actor, namespace_id)));
END
$$;

COMMENT ON FUNCTION wi.list_hierarchy_restrictions IS
    'The pairs of types that may be parent and child in the namespace''s root. For anyone who can '
    'see the namespace.';
