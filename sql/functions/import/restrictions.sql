-- The rules that imported parents and links need are added, unless someone has forbidden them.

CREATE FUNCTION wi._import_hierarchy_rule(run wi.imports, parent_type text, child_type text)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._import_widget(run, parent_type, 'hierarchy');
    PERFORM wi._import_widget(run, child_type, 'hierarchy');
    IF NOT EXISTS (
        SELECT FROM wi.work_item_hierarchy_restrictions r
        WHERE r.parent_type = _import_hierarchy_rule.parent_type
            AND r.child_type = _import_hierarchy_rule.child_type
            AND coalesce(r.root_namespace_id, 0) = ANY (ARRAY[0, run.root_id]))
    THEN
        PERFORM wi.set_hierarchy_restriction(wi.system_actor(), run.root_id, parent_type,
            child_type, '{"cross_hierarchy_enabled": true}');
        PERFORM wi._import_notice(run, 'hierarchy rules were added',
            format('%s under %s', child_type, parent_type));
    END IF;
END
$$;

CREATE FUNCTION wi._import_link_rule(
    run wi.imports, source_type text, target_type text, link_type wi.link_type
) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM wi.work_item_related_link_restrictions r
        WHERE r.source_type = _import_link_rule.source_type
            AND r.target_type = _import_link_rule.target_type
            AND r.link_type = _import_link_rule.link_type
            AND coalesce(r.root_namespace_id, 0) = ANY (ARRAY[0, run.root_id]))
    THEN
        PERFORM wi.set_link_restriction(wi.system_actor(), run.root_id, source_type, target_type,
            link_type::text);
        PERFORM wi._import_notice(run, 'link rules were added',
            format('%s %s %s', source_type, link_type, target_type));
    END IF;
END
$$;

-- Adds the rules that the links need, also once item `changing_id` has become a `changing_type`.
CREATE FUNCTION wi._import_link_rules(
    run wi.imports, links wi.work_item_links[],
    changing_id bigint DEFAULT NULL, changing_type text DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._import_link_rule(run, kind.source_type, kind.target_type, kind.link_type)
    FROM (
        SELECT DISTINCT l.link_type,
            CASE l.source_id WHEN changing_id THEN changing_type
                ELSE (SELECT i.type FROM wi.work_items i WHERE i.id = l.source_id)
            END AS source_type,
            CASE l.target_id WHEN changing_id THEN changing_type
                ELSE (SELECT i.type FROM wi.work_items i WHERE i.id = l.target_id)
            END AS target_type
        FROM unnest(links) l
        ORDER BY 1, 2, 3) kind;
END
$$;
