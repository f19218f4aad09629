-- The engine's own events. Imports and adoption write as the system actor, and so record none.

-- For items whose root_namespace_id is current, as a new item's is. The actor counts once however
-- many items there are, so a run of like items records one event.
CREATE FUNCTION wi._track_items(actor bigint, event text, items wi.work_items[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_item wi.work_items;
    v_root_id bigint;
    v_type text;
BEGIN
    FOREACH v_item IN ARRAY items LOOP
        CONTINUE WHEN actor = wi.system_actor()
            OR (v_item.root_namespace_id = v_root_id AND v_item.type = v_type);
        v_root_id := v_item.root_namespace_id;
        v_type := v_item.type;
        INSERT INTO wi.usage_events (user_id, root_id, day, event, type)
        VALUES (actor, v_root_id, wi._utc_day(statement_timestamp()), event, wi._fold(v_type));
    END LOOP;
END
$$;

-- For a stored item, whose copy of its root can lag behind a move.
CREATE FUNCTION wi._track_item(actor bigint, event text, item wi.work_items) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    item.root_namespace_id := wi._usage_root(item.namespace_id);
    PERFORM wi._track_items(actor, event, ARRAY[item]);
END
$$;

CREATE FUNCTION wi._track_updates(actor bigint, before wi._item_access[], items wi.work_items[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_index integer := 0;
    v_old wi.work_items;
    v_new wi.work_items;
    v_event text;
    v_key text;
    v_recorded text[] := '{}'::text[];
BEGIN
    IF actor = wi.system_actor() THEN
        RETURN;
    END IF;
    FOREACH v_new IN ARRAY items LOOP
        v_index := v_index + 1;
        v_old := (before[v_index]).item;
        v_new.root_namespace_id := (before[v_index]).namespace.root_id;
        FOREACH v_event IN ARRAY array_remove(ARRAY[
            CASE WHEN v_new.title <> v_old.title THEN 'users_updating_work_item_title' END,
            CASE WHEN v_new.start_date IS DISTINCT FROM v_old.start_date
                OR v_new.due_date IS DISTINCT FROM v_old.due_date
                THEN 'users_updating_work_item_dates' END,
            CASE WHEN v_new.labels <> v_old.labels THEN 'users_updating_work_item_labels' END,
            CASE WHEN v_new.milestone IS DISTINCT FROM v_old.milestone
                THEN 'users_updating_work_item_milestone' END,
            CASE WHEN v_new.iteration IS DISTINCT FROM v_old.iteration
                THEN 'users_updating_work_item_iteration' END,
            CASE WHEN v_new.weight IS DISTINCT FROM v_old.weight
                THEN 'users_updating_weight_estimate' END
        ], NULL) LOOP
            v_key := concat_ws(' ', v_event, v_new.namespace_id, v_new.type);
            CONTINUE WHEN v_key = ANY (v_recorded);
            -- Only the latest are remembered: a repeat is harmless, and a long search is not.
            v_recorded := v_key || v_recorded[:31];
            PERFORM wi._track_items(actor, v_event, ARRAY[v_new]);
        END LOOP;
    END LOOP;
END
$$;
