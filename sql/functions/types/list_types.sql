CREATE TYPE wi.type_row AS (
    name text,
    built_in boolean,
    availability text,
    groups_only boolean,
    description text,
    default_status text,
    widgets text[],
    rolled_up text[]
);

COMMENT ON TYPE wi.type_row IS 'A type as it stands in one root.';

-- The row in force for each type in a root.
CREATE FUNCTION wi._type_definitions(root_id bigint) RETURNS wi.work_item_types[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT ON (t.key) t FROM wi.work_item_types t
        WHERE t.root_namespace_id IS NULL OR t.root_namespace_id = root_id
        ORDER BY t.key, t.root_namespace_id NULLS LAST);
END
$$;

CREATE FUNCTION wi._types(root_id bigint) RETURNS wi.type_row[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_definitions wi.work_item_types[] := wi._type_definitions(root_id);
BEGIN
    RETURN ARRAY(
        SELECT (t.name, t.base_type IS NOT NULL, t.availability, t.groups_only, t.description,
            t.default_status,
            ARRAY(SELECT DISTINCT unnest(here.widgets) COLLATE "C" ORDER BY 1),
            ARRAY(SELECT DISTINCT unnest(here.rolled_up) COLLATE "C" ORDER BY 1)
        )::wi.type_row
        FROM unnest(v_definitions) t, wi._type(root_id, t.name) here
        ORDER BY t.base_type NULLS LAST, t.key COLLATE "C");
END
$$;

CREATE FUNCTION wi.list_types(
    actor bigint, namespace_id bigint, include_unavailable boolean DEFAULT false
) RETURNS SETOF wi.type_row
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_types wi.type_row[] := wi._types(wi._readable_root_id(actor, namespace_id));
BEGIN
    RETURN QUERY
    SELECT t.* FROM unnest(v_types) t WHERE include_unavailable OR t.availability = 'available';
END
$$;

COMMENT ON FUNCTION wi.list_types IS
    'The types of the namespace''s root, built-in ones first, each with its widgets. Unreleased '
    'and archived types are left out unless asked for. For anyone who can see the namespace; '
    'NULL lists what is built in.';
