-- What moving, cloning and promoting share: an item's values, as another place can hold them.

-- Those of the labels that nothing at or above the namespace defines.
CREATE FUNCTION wi._missing_labels(titles text[], namespace wi.namespaces) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT t FROM unnest(titles) t
        WHERE (wi._definition('label', t, namespace.traversal_ids)).id IS NULL);
END
$$;

-- Gives labels that an item's arrival has just created the look that they had where it came from.
CREATE FUNCTION wi._copy_label_looks(titles text[], source wi.namespaces, target_id bigint)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE wi.labels l SET color = was.color, description = was.description
    FROM unnest(titles) t
    JOIN wi.labels was ON was.id = (wi._definition('label', t, source.traversal_ids)).id
    WHERE l.namespace_id = target_id AND l.key = was.key
        AND coalesce(l.color, l.description) IS NULL
        AND coalesce(was.color, was.description) IS NOT NULL;
END
$$;

-- The type that an item has after it arrives from another root: the one of the same name, or else
-- issue. A type that is in use at home does not become one that default lists leave out.
CREATE FUNCTION wi._type_on_arrival(name text, source_root_id bigint, target_root_id bigint)
RETURNS wi._item_type
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_type wi._item_type := wi._type(source_root_id, name);
BEGIN
    IF source_root_id = target_root_id THEN
        RETURN v_type;
    ELSIF (wi._find_type(target_root_id, name)).availability IN ('available', v_type.availability)
    THEN
        RETURN wi._type(target_root_id, name);
    END IF;
    v_type := wi._type(target_root_id, 'issue');
    PERFORM wi._require_available(v_type);
    RETURN v_type;
END
$$;

-- The item with its labels, milestone and iteration as the namespace spells them. A milestone or
-- iteration that it lacks is dropped; a label is kept, and created when the item is written.
CREATE FUNCTION wi._with_titles_of(item wi.work_items, namespace wi.namespaces)
RETURNS wi.work_items
LANGUAGE plpgsql STABLE AS $$
BEGIN
    item.labels := wi._edited_labels(item.labels, '{}', namespace.traversal_ids);
    IF coalesce(item.milestone, item.iteration) IS NOT NULL THEN
        item.milestone :=
            (wi._definition('milestone', item.milestone, namespace.traversal_ids)).title;
        item.iteration :=
            (wi._definition('iteration', item.iteration, namespace.traversal_ids)).title;
    END IF;
    RETURN item;
END
$$;

-- The item's own values in the widgets that can differ from place to place, by field name.
CREATE FUNCTION wi._carried_fields(item wi.work_items) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    item := wi._own_values(item);
    RETURN jsonb_strip_nulls(jsonb_build_object(
        'assignees', nullif(item.assignee_ids, '{}'), 'labels', nullif(item.labels, '{}'),
        'milestone', item.milestone, 'iteration', item.iteration, 'status', item.status,
        'start_date', item.start_date, 'due_date', item.due_date, 'weight', item.weight,
        'health_status', item.health_status, 'color', item.color,
        'time_estimate', item.time_estimate));
END
$$;

-- A root's rule for a pair of types: whether they may be parent and child from different
-- namespaces. NULL if they may not be parent and child at all.
CREATE FUNCTION wi._may_cross(root_id bigint, parent_type text, child_type text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT r.cross_hierarchy_enabled FROM unnest(wi._hierarchy_restrictions(root_id)) r
        WHERE r.parent_type = _may_cross.parent_type AND r.child_type = _may_cross.child_type);
END
$$;
