-- Everything that holds in a root, as {section: {name: definition}}; for root 0, what is built in.
-- Changes are found by comparing two of these, so each rule about them is written once, whichever
-- function made them.
CREATE FUNCTION wi._configuration(root_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_types wi.type_row[] := wi._types(root_id);
    v_statuses wi.work_item_statuses[] := wi._statuses(root_id);
    v_fields wi.custom_field_row[] := wi._custom_fields(root_id);
    v_hierarchy wi.hierarchy_restriction_row[] := wi._hierarchy_restrictions(root_id);
    v_links wi.link_restriction_row[] := wi._link_restrictions(root_id);
BEGIN
    RETURN jsonb_build_object(
        'types', (
            SELECT coalesce(jsonb_object_agg(t.name, to_jsonb(t) - 'name'), '{}')
            FROM unnest(v_types) t),
        'statuses', (
            SELECT coalesce(jsonb_object_agg(s.name, jsonb_build_object(
                'category', s.category, 'position', s.ordinality, 'next', s.next)), '{}')
            FROM unnest(v_statuses) WITH ORDINALITY s),
        'custom_fields', (
            SELECT coalesce(jsonb_object_agg(f.name, to_jsonb(f) - '{name, default_value}'::text[]
                || jsonb_build_object('default', f.default_value)), '{}')
            FROM unnest(v_fields) f),
        'hierarchy', (
            SELECT coalesce(jsonb_object_agg(
                format('%s > %s', to_json(h.parent_type), to_json(h.child_type)), h), '{}')
            FROM unnest(v_hierarchy) h),
        'links', (
            SELECT coalesce(jsonb_object_agg(format('%s %s %s',
                to_json(l.source_type), l.link_type, to_json(l.target_type)), l), '{}')
            FROM unnest(v_links) l
            WHERE l.link_type = 'blocks' OR l.source_type <= l.target_type COLLATE "C"));
END
$$;

CREATE FUNCTION wi._configuration_changes(before jsonb, after jsonb)
RETURNS wi.configuration_change[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT (
            CASE WHEN d.was IS NULL THEN 'add' WHEN d.now IS NULL THEN 'remove' ELSE 'change' END,
            s.section, d.key, d.was, d.now)::wi.configuration_change
        FROM unnest('{types, statuses, custom_fields, hierarchy, links}'::text[])
            WITH ORDINALITY AS s (section, place)
        CROSS JOIN LATERAL (
            SELECT key, b.value AS was, a.value AS now
            FROM jsonb_each(before -> s.section) b
            FULL JOIN jsonb_each(after -> s.section) a USING (key)
        ) d
        WHERE d.was IS DISTINCT FROM d.now
        ORDER BY s.place, d.key COLLATE "C");
END
$$;
