CREATE FUNCTION wi._verify_definitions() RETURNS SETOF wi.violation
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    WITH mentions (root_id, type) AS (
        SELECT t.root_namespace_id, t.name FROM wi.work_item_types t
        UNION SELECT s.root_namespace_id, NULL FROM wi.work_item_statuses s
        UNION SELECT f.root_namespace_id, unnest(f.types || NULL::text) FROM wi.custom_fields f
        UNION SELECT d.root_namespace_id, d.type FROM wi.work_item_widget_definitions d
        UNION SELECT h.root_namespace_id, unnest(ARRAY[h.parent_type, h.child_type])
            FROM wi.work_item_hierarchy_restrictions h
        UNION SELECT l.root_namespace_id, unnest(ARRAY[l.source_type, l.target_type])
            FROM wi.work_item_related_link_restrictions l
    )
    SELECT DISTINCT broken.invariant, n.id, broken.detail
    FROM mentions m
    JOIN wi.namespaces n ON n.id = m.root_id
    CROSS JOIN LATERAL (VALUES
        ('configuration_root', 'it has configuration, but is not a root', n.parent_id IS NOT NULL),
        ('configuration_type', 'its configuration names a type that it does not have',
            m.type IS NOT NULL AND (wi._find_type(n.id, m.type)).name IS DISTINCT FROM m.type)
    ) broken (invariant, detail, is_broken)
    WHERE broken.is_broken;

    RETURN QUERY
    SELECT DISTINCT 'configuration_status', m.root_id,
        'its configuration names a status that it does not have'
    FROM (
        SELECT t.root_namespace_id, t.default_status FROM wi.work_item_types t
        UNION SELECT s.root_namespace_id, unnest(s.next) FROM wi.work_item_statuses s
    ) m (root_id, status)
    WHERE m.status IS NOT NULL
        AND (wi._find_status(m.root_id, m.status)).name IS DISTINCT FROM m.status;
END
$$;

CREATE FUNCTION wi._verify_configuration() RETURNS SETOF wi.violation
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY SELECT * FROM wi._verify_definitions();

    RETURN QUERY
    SELECT 'item_status', unnest(used.ids), 'its root has no such status for its state'
    FROM (
        SELECT n.root_id, i.status, i.state, array_agg(i.id) AS ids
        FROM wi.work_items i JOIN wi.namespaces n ON n.id = i.namespace_id
        WHERE i.status IS NOT NULL
        GROUP BY n.root_id, i.status, i.state
    ) used, wi._find_status(used.root_id, used.status) s
    WHERE (s.name, wi._status_state(s.category)) IS DISTINCT FROM (used.status, used.state);

    RETURN QUERY
    WITH types AS MATERIALIZED (
        SELECT used.root_id, used.type, wi._type(used.root_id, used.type) AS here
        FROM (
            SELECT DISTINCT n.root_id, i.type
            FROM wi.work_items i JOIN wi.namespaces n ON n.id = i.namespace_id
            OFFSET 0  -- Otherwise the type is looked up for each item.
        ) used
        WHERE (wi._find_type(used.root_id, used.type)).id IS NOT NULL
    ), items AS NOT MATERIALIZED (
        SELECT i.id, t.root_id, t.here, wi._widgets_in_use(i) AS widgets, n.kind
        FROM wi.work_items i
        JOIN wi.namespaces n ON n.id = i.namespace_id
        JOIN types t ON t.root_id = n.root_id AND t.type = i.type
    )
    SELECT 'item_widgets', i.id, 'it holds data of a widget that its type lacks'
    FROM items i WHERE NOT i.widgets <@ (i.here).widgets
    UNION ALL
    SELECT 'item_groups_only', i.id, 'it is in a project, but its type lives in groups'
    FROM items i WHERE (i.here).groups_only AND i.kind = 'project'
    UNION ALL
    SELECT 'custom_required', i.id, 'it has no value of a required field'
    FROM items i
    JOIN wi.custom_fields f ON f.root_namespace_id = i.root_id AND f.required
    WHERE wi._field_applies(f.types, i.here) AND NOT EXISTS (
        SELECT FROM wi.work_item_custom_values v
        WHERE v.work_item_id = i.id AND v.field_key = f.key)
    UNION ALL
    SELECT 'custom_value', i.id, 'it has a value that no field of its type can hold'
    FROM (
        SELECT v.*, count(*) OVER (PARTITION BY v.work_item_id, v.field_key) AS together
        FROM wi.work_item_custom_values v
    ) v
    JOIN items i ON i.id = v.work_item_id
    LEFT JOIN wi.custom_fields f ON f.root_namespace_id = i.root_id AND f.key = v.field_key
    WHERE NOT wi._holds_value(f, i.here, v.kind, v.value, v.together)
        OR v.kind = 'user' AND v.value NOT IN (SELECT to_jsonb(u.id) FROM wi.users u);
END
$$;
