-- The engine's own events. Imports and adoption write as the system actor, and so record none.

CREATE FUNCTION wi._track_in_root(actor bigint, event text, root_id bigint, type text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_day date := wi._utc_day(statement_timestamp());
    v_type text := wi._fold(type);
BEGIN
    IF actor <> wi.system_actor() THEN
        INSERT INTO wi.usage_events (user_id, root_id, day, event, type)
        VALUES (actor, root_id, v_day, event, v_type);
    END IF;
END
$$;

-- The root comes from the namespace, since the copy on a stored item can lag behind a move.
CREATE FUNCTION wi._track_item(actor bigint, event text, item wi.work_items) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._track_in_root(actor, event, wi._usage_root(item.namespace_id), item.type);
END
$$;

-- The actor counts once however many items there are, so a run of like items records one event.
CREATE FUNCTION wi._track_creates(actor bigint, items wi.work_items[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_item wi.work_items;
    v_root_id bigint;
    v_type text;
BEGIN
    FOREACH v_item IN ARRAY items LOOP
        CONTINUE WHEN v_item.root_namespace_id = v_root_id AND v_item.type = v_type;
        v_root_id := v_item.root_namespace_id;
        v_type := v_item.type;
        PERFORM wi._track_in_root(actor, 'users_creating_work_items', v_root_id, v_type);
    END LOOP;
END
$$;

CREATE FUNCTION wi._track_updates(actor bigint, old_items wi.work_items[], items wi.work_items[])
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
        v_old := old_items[v_index];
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
            PERFORM wi._track_item(actor, v_event, v_new);
        END LOOP;
    END LOOP;
END
$$;
