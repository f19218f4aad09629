-- Adds the built-in rows that are missing, and changes none that exists: a row that the owner has
-- edited or disabled stays that way, and a row in the way of another cannot fail an install.
CREATE FUNCTION wi._seed_types() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.work_item_widgets (name, number)
    SELECT w.name, w.number FROM wi._built_in_widgets w
    ON CONFLICT DO NOTHING;

    INSERT INTO wi.work_item_types (name, base_type, availability, groups_only)
    SELECT t.name, t.base_type, t.availability::wi.availability, t.groups_only
    FROM wi._built_in_types t
    ON CONFLICT DO NOTHING;

    INSERT INTO wi.work_item_widget_definitions (type, widget, rolled_up)
    SELECT t.name, w.name, EXISTS (
        SELECT FROM wi._built_in_rolled_up r
        WHERE t.name = ANY (r.types) AND w.name = ANY (r.widgets))
    FROM wi._built_in_types t
    JOIN wi._built_in_widgets w ON w.on_every_type OR w.name = ANY (t.widgets)
    JOIN wi.work_item_widgets present ON present.name = w.name
    ON CONFLICT DO NOTHING;

    INSERT INTO wi.work_item_hierarchy_restrictions
        (parent_type, child_type, maximum_depth, cross_hierarchy_enabled)
    SELECT parent, child, h.maximum_depth, true
    FROM wi._built_in_hierarchy h, unnest(h.parent_types) parent, unnest(h.child_types) child
    ON CONFLICT DO NOTHING;

    INSERT INTO wi.work_item_related_link_restrictions (source_type, target_type, link_type)
    SELECT source, target, l.link_type::wi.link_type
    FROM wi._built_in_links l, unnest(l.source_types) source, unnest(l.target_types) target
    ON CONFLICT DO NOTHING;

    INSERT INTO wi.work_item_statuses (name, category, position)
    SELECT s.name, s.category::wi.status_category, s.position FROM wi._built_in_statuses s
    ON CONFLICT DO NOTHING;
END
$$;
