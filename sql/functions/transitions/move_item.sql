-- The item and the descendants that move with it, parents first: tasks, and children that the
-- target's root does not allow in another namespace than their parent's. One that is in the target
-- already, or that the actor may not move, stays.
CREATE FUNCTION wi._moving_along(actor bigint, id bigint, target wi.namespaces)
RETURNS wi._item_access[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_level wi._item_access[] := ARRAY[wi._authorize_item(actor, id, 'reporter', 'move items')];
    v_moving wi._item_access[] := '{}'::wi._item_access[];
    v_rules wi.hierarchy_restriction_row[] := wi._hierarchy_restrictions(target.root_id);
    v_child_ids bigint[];
BEGIN
    WHILE cardinality(v_level) > 0 LOOP
        v_level := ARRAY(
            SELECT a FROM unnest(v_level) a
            WHERE a.role >= 'reporter' AND (a.namespace).id <> target.id);
        v_moving := v_moving || v_level;
        v_child_ids := ARRAY(
            SELECT c.id
            FROM unnest(v_level) p,
                LATERAL (SELECT c.* FROM wi.work_items c WHERE c.parent_id = (p.item).id OFFSET 0) c
            WHERE c.type = 'task' OR ((p.item).type, c.type) IN (
                SELECT r.parent_type, r.child_type FROM unnest(v_rules) r
                WHERE NOT r.cross_hierarchy_enabled)
            ORDER BY c.namespace_id, c.iid);
        v_level := wi._readable_items(actor, v_child_ids);
    END LOOP;
    RETURN v_moving;
END
$$;

CREATE FUNCTION wi._ids_of(accesses wi._item_access[]) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ARRAY(SELECT (a.item).id FROM unnest(accesses) a)
$$;

-- The rows as they will be in the target, not yet numbered.
CREATE FUNCTION wi._arriving_items(actor bigint, moving wi._item_access[], target wi.namespaces)
RETURNS wi.work_items[]
LANGUAGE plpgsql AS $$
DECLARE
    v_access wi._item_access;
    v_type wi._item_type;
    v_item wi.work_items;
    v_items wi.work_items[] := '{}'::wi.work_items[];
BEGIN
    FOREACH v_access IN ARRAY moving LOOP
        v_type := wi._type_on_arrival(
            (v_access.item).type, (v_access.namespace).root_id, target.root_id);
        -- Hidden before its titles are mapped, so that nothing hidden is dropped.
        v_item := wi._with_titles_of(wi._refitted(v_access.item, v_type, target), target);
        v_item.namespace_id := target.id;
        v_item.iid := NULL;
        v_items := v_items || wi._edited(actor, v_item);
    END LOOP;
    RETURN v_items;
END
$$;

-- Who gets what of a move's `custom`: the first item all of it, the others the fields they have.
CREATE FUNCTION wi._arriving_custom(items wi.work_items[], target wi.namespaces, given jsonb)
RETURNS TABLE (access wi._item_access, custom jsonb)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_type wi._item_type;
BEGIN
    IF given = '{}' THEN
        RETURN;
    END IF;
    FOR v_index IN 1..cardinality(items) LOOP
        v_type := wi._type(target.root_id, (items[v_index]).type);
        access := (items[v_index], target, 'reporter'::wi.role, false);
        SELECT jsonb_object_agg(c.key, c.value) INTO custom FROM jsonb_each(given) c
        WHERE v_index = 1
            OR wi._field_applies((wi._find_custom_field(target.root_id, c.key)).types, v_type);
        RETURN NEXT;
    END LOOP;
END
$$;

CREATE FUNCTION wi.move_item(
    actor bigint, id bigint, namespace_id bigint, fields jsonb DEFAULT '{}'
) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    v_target wi.namespaces :=
        wi._authorize_namespace(actor, namespace_id, 'reporter', 'move items');
    v_moving wi._item_access[] := wi._moving_along(actor, id, v_target);
    v_ids bigint[];
    v_before jsonb[];
    v_custom jsonb;
    v_items wi.work_items[];
    v_new_labels text[];
    v_source wi.namespaces;
BEGIN
    fields := wi._object('fields', fields, '{custom, lock_version}');
    PERFORM wi._lock_for_arrival(id || wi._ids_of(v_moving), namespace_id);
    -- Anything may have changed during the wait. Children that came since are in the held tree.
    v_target := wi._authorize_namespace(actor, namespace_id, 'reporter', 'move items');
    v_moving := wi._moving_along(actor, id, v_target);
    v_ids := wi._ids_of(v_moving);
    PERFORM wi._lock_items(v_ids);
    PERFORM wi._require_version((wi._authorize_item(actor, id)).item, fields -> 'lock_version');

    v_before := wi._mapped_values(v_ids);
    v_custom := wi._object('custom', fields -> 'custom');
    v_items := wi._arriving_items(actor, v_moving, v_target);
    v_new_labels := wi._missing_labels(ARRAY(
        SELECT min(l COLLATE "C") FROM unnest(v_items) i, unnest(i.labels) l
        GROUP BY wi._fold(l) ORDER BY 1), v_target);
    PERFORM wi._stage_custom(actor, a.access, a.custom)
    FROM wi._arriving_custom(v_items, v_target, v_custom) a;
    PERFORM wi._save_items(wi._numbered(v_items));
    PERFORM wi._write_custom(actor, a.access, a.custom)
    FROM wi._arriving_custom(v_items, v_target, v_custom) a;
    FOREACH v_source IN ARRAY ARRAY(SELECT DISTINCT a.namespace FROM unnest(v_moving) a) LOOP
        PERFORM wi._copy_label_looks(v_new_labels, v_source, namespace_id);
    END LOOP;

    RETURN wi._move_report(v_ids, v_before, wi._mapped_values(v_ids)) || jsonb_build_object(
        'reference', (wi._mapped_values(ARRAY[id]))[1] -> 'reference',
        'created_labels', v_new_labels);
END
$$;

COMMENT ON FUNCTION wi.move_item IS
    'Moves an item and its tasks to another namespace. Ids, links and history stay; numbers '
    'change, and the old references keep resolving. Returns {reference, moved, created_labels, '
    'remapped, dropped}. fields may hold custom, for fields that the target requires, and '
    'lock_version. Needs reporter in both namespaces.';
