CREATE TYPE wi.allowed_type_row AS (
    type text,
    maximum_depth integer,
    cross_hierarchy_enabled boolean
);

COMMENT ON TYPE wi.allowed_type_row IS 'A type that may be a parent or a child, and on what terms.';

CREATE FUNCTION wi._allowed_types(actor bigint, namespace_id bigint, type text, as_parent boolean)
RETURNS SETOF wi.allowed_type_row
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_root_id bigint := (wi._authorize_namespace(actor, namespace_id)).root_id;
    v_type wi._item_type := wi._type(v_root_id, wi._required('type', type));
BEGIN
    RETURN QUERY
    SELECT other.name, r.maximum_depth, r.cross_hierarchy_enabled
    FROM unnest(wi._hierarchy_restrictions(v_root_id)) r,
        wi._type(v_root_id, CASE WHEN as_parent THEN r.child_type ELSE r.parent_type END) other
    WHERE v_type.name = CASE WHEN as_parent THEN r.parent_type ELSE r.child_type END
        AND 'hierarchy' = ANY (v_type.widgets) AND 'hierarchy' = ANY (other.widgets)
        AND other.availability = 'available'
    ORDER BY other.name COLLATE "C";
END
$$;

CREATE FUNCTION wi.allowed_child_types(actor bigint, namespace_id bigint, type text)
RETURNS SETOF wi.allowed_type_row
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY SELECT * FROM wi._allowed_types(actor, namespace_id, type, true);
END
$$;

COMMENT ON FUNCTION wi.allowed_child_types IS
    'The available types that an item of this type may have as children in the namespace''s root. '
    'For anyone who can see the namespace.';

CREATE FUNCTION wi.allowed_parent_types(actor bigint, namespace_id bigint, type text)
RETURNS SETOF wi.allowed_type_row
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY SELECT * FROM wi._allowed_types(actor, namespace_id, type, false);
END
$$;

COMMENT ON FUNCTION wi.allowed_parent_types IS
    'The available types that may be the parent of an item of this type in the namespace''s root. '
    'For anyone who can see the namespace.';
