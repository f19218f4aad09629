-- What a type demands of its items, besides that they keep to its widgets.
CREATE FUNCTION wi._check_against_type(
    item wi.work_items, item_type wi._item_type, namespace wi.namespaces
) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF item_type.groups_only AND namespace.kind <> 'group' THEN
        PERFORM wi._fail('type_rule', format('the type %s lives in groups, and %s is a project',
            wi._quote(item_type.name), wi._quote(namespace.path)));
    ELSIF item.weight IS NOT NULL AND 'weight' = ANY (item_type.rolled_up) THEN
        PERFORM wi._fail('type_rule',
            format('the weight of the type %s is rolled up only', wi._quote(item_type.name)),
            'Give the weight to a child.');
    END IF;
END
$$;

-- Checks rows against their types and timeboxes, for whoever wrote them. old_items is NULL for an
-- insert. It reads namespaces itself, since the copies on an updated row may lag.
CREATE FUNCTION wi._check_items(old_items wi.work_items[], new_items wi.work_items[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi.work_items;
    v_new wi.work_items;
    v_namespace wi.namespaces;
    v_type wi._item_type;
    v_type_root_id bigint;
    v_widgets text[];
BEGIN
    FOR v_index IN 1..cardinality(new_items) LOOP
        v_old := old_items[v_index];
        v_new := new_items[v_index];
        v_widgets := wi._widgets_in_use(v_new);
        CONTINUE WHEN v_widgets <@ wi._widgets_in_use(v_old)
            AND (v_new.namespace_id, v_new.type, v_new.milestone, v_new.iteration)
                IS NOT DISTINCT FROM
                (v_old.namespace_id, v_old.type, v_old.milestone, v_old.iteration);

        IF v_namespace.id IS DISTINCT FROM v_new.namespace_id THEN
            SELECT n.* INTO v_namespace FROM wi.namespaces n WHERE n.id = v_new.namespace_id;
        END IF;
        IF (v_type.name, v_type_root_id) IS DISTINCT FROM (v_new.type, v_namespace.root_id) THEN
            v_type_root_id := v_namespace.root_id;
            v_type := wi._type(v_type_root_id, v_new.type);
        END IF;

        IF v_type.name <> v_new.type THEN
            PERFORM wi._bad_value('type', to_jsonb(v_new.type), wi._quote(v_type.name));
        END IF;
        PERFORM wi._check_against_type(v_new, v_type, v_namespace);
        IF NOT v_widgets <@ v_type.widgets THEN
            PERFORM wi._require_widget(v_type, w) FROM unnest(v_widgets) w;
        END IF;
        IF coalesce(v_new.milestone, v_new.iteration) IS NOT NULL THEN
            PERFORM wi._timebox('milestone', v_new.milestone, v_namespace.traversal_ids),
                wi._timebox('iteration', v_new.iteration, v_namespace.traversal_ids);
        END IF;
    END LOOP;
END
$$;

-- What foreign keys would do for the two arrays: new assignees must exist, and new labels get
-- defined.
CREATE FUNCTION wi._follow_arrays(old_items wi.work_items[], new_items wi.work_items[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi.work_items;
    v_new wi.work_items;
    v_user_ids bigint[];
    v_namespace_ids bigint[];
    v_titles text[];
BEGIN
    FOR v_index IN 1..cardinality(new_items) LOOP
        v_old := old_items[v_index];
        v_new := new_items[v_index];
        IF v_new.assignee_ids IS DISTINCT FROM v_old.assignee_ids THEN
            v_user_ids := v_user_ids || v_new.assignee_ids;
        END IF;
        IF (v_new.namespace_id, v_new.labels) IS DISTINCT FROM (v_old.namespace_id, v_old.labels)
        THEN
            v_titles := v_titles || v_new.labels;
            v_namespace_ids := v_namespace_ids
                || array_fill(v_new.namespace_id, ARRAY[cardinality(v_new.labels)]);
        END IF;
    END LOOP;

    IF v_user_ids <> '{}' THEN
        PERFORM wi._hold_users(v_user_ids);
    END IF;
    IF v_titles <> '{}' THEN
        PERFORM wi._define_labels(v_namespace_ids, v_titles);
    END IF;
END
$$;

-- The widgets that the row holds data of.
CREATE FUNCTION wi._widgets_in_use(item wi.work_items) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT array_remove(ARRAY[
        CASE WHEN item.assignee_ids <> '{}' THEN 'assignees' END,
        CASE WHEN item.labels <> '{}' THEN 'labels' END,
        CASE WHEN item.milestone IS NOT NULL THEN 'milestone' END,
        CASE WHEN item.iteration IS NOT NULL THEN 'iteration' END,
        CASE WHEN coalesce(nullif(item.start_date, item.inherited_start_date),
                nullif(item.due_date, item.inherited_due_date)) IS NOT NULL
            THEN 'start_and_due_date' END,
        CASE WHEN item.weight IS NOT NULL THEN 'weight' END,
        CASE WHEN item.health_status IS NOT NULL THEN 'health_status' END,
        CASE WHEN item.status IS NOT NULL THEN 'status' END,
        CASE WHEN item.color IS NOT NULL THEN 'color' END,
        CASE WHEN item.time_estimate IS NOT NULL THEN 'time_tracking' END
    ], NULL)
$$;
