-- An item's row as history shows it. A new column is covered unless it is listed here, as a copy
-- of something else or as bookkeeping. The caller sets the time zone.
CREATE FUNCTION wi._recorded_fields(item wi.work_items) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT (to_jsonb(item) - '{
        id, root_namespace_id, traversal_key, traversal_ids, facets, assignee_ids,
        lock_version, updated_at, updated_by_id, closed_by_id,
        inherited_start_date, inherited_due_date
    }'::text[]) || jsonb_build_object('assignees', item.assignee_ids)
$$;

-- {"key": {"from": ..., "to": ...}} for each key whose values differ; NULL if none does.
CREATE FUNCTION wi._differences(old_values jsonb, new_values jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_object_agg(n.key,
            jsonb_build_object('from', old_values -> n.key, 'to', n.value))
        FROM jsonb_each(new_values) n
        WHERE n.value <> coalesce(old_values -> n.key, 'null'));
END
$$;

-- The description is not copied: wi._first_descriptions finds it when the event is read.
CREATE FUNCTION wi._record_created(items wi.work_items[]) RETURNS void
LANGUAGE plpgsql SET timezone = 'UTC' AS $$
DECLARE
    v_now timestamptz := statement_timestamp();
BEGIN
    INSERT INTO wi.work_item_events
        (occurred_at, namespace_id, work_item_id, actor_id, action, data, insiders)
    SELECT v_now, i.namespace_id, i.id, i.updated_by_id, 'created',
        jsonb_strip_nulls(wi._recorded_fields(i)),
        wi._insiders(i.confidential, i.author_id, i.assignee_ids)
    FROM unnest(items) i;
END
$$;

CREATE FUNCTION wi._record_updated(old_items wi.work_items[], new_items wi.work_items[])
RETURNS void
LANGUAGE plpgsql SET timezone = 'UTC' AS $$
DECLARE
    v_old wi.work_items;
    v_new wi.work_items;
    v_event wi.work_item_events;
    v_events wi.work_item_events[] := '{}'::wi.work_item_events[];
    v_old_insiders bigint[];
BEGIN
    FOR v_index IN 1..cardinality(new_items) LOOP
        v_old := old_items[v_index];
        v_new := new_items[v_index];
        -- Spares the catch-up after a move the cost of a comparison in JSON.
        v_old.root_namespace_id := v_new.root_namespace_id;
        v_old.traversal_key := v_new.traversal_key;
        v_old.traversal_ids := v_new.traversal_ids;
        CONTINUE WHEN v_old = v_new;

        v_event := NULL;
        v_event.data := wi._differences(wi._recorded_fields(v_old), wi._recorded_fields(v_new));
        v_event.occurred_at := statement_timestamp();
        IF v_new.updated_at <> v_old.updated_at AND v_new.lock_version = v_old.lock_version THEN
            v_event.data := coalesce(v_event.data, '{}')
                || wi._change('updated_at', to_jsonb(v_old.updated_at), to_jsonb(v_new.updated_at));
        END IF;
        CONTINUE WHEN v_event.data IS NULL;

        v_event.action := 'updated';
        v_event.internal := false;
        v_event.work_item_id := v_new.id;
        v_event.actor_id :=
            CASE WHEN v_new.lock_version > v_old.lock_version THEN v_new.updated_by_id END;
        v_event.namespace_id := v_new.namespace_id;
        v_event.insiders := wi._insiders(v_new.confidential, v_new.author_id, v_new.assignee_ids);
        v_old_insiders := wi._insiders(v_old.confidential, v_old.author_id, v_old.assignee_ids);

        IF (v_old.namespace_id, v_old_insiders)
            IS DISTINCT FROM (v_new.namespace_id, v_event.insiders)
        THEN
            v_event.other_namespace_id := v_old.namespace_id;
            v_event.other_insiders := v_old_insiders;
            v_events := v_events || v_event;

            -- The same change seen from before it: a tombstone for whoever loses the item.
            v_event.action := 'removed';
            v_event.actor_id := NULL;
            v_event.data := '{}'::jsonb;
            v_event.other_namespace_id := v_event.namespace_id;
            v_event.other_insiders := v_event.insiders;
            v_event.namespace_id := v_old.namespace_id;
            v_event.insiders := v_old_insiders;
        END IF;
        v_events := v_events || v_event;
    END LOOP;

    IF cardinality(v_events) > 0 THEN
        INSERT INTO wi.work_item_events SELECT * FROM unnest(v_events);
    END IF;
END
$$;

CREATE FUNCTION wi._record_deleted(items wi.work_items[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_now timestamptz := statement_timestamp();
BEGIN
    INSERT INTO wi.work_item_events
        (occurred_at, namespace_id, work_item_id, action, data, insiders)
    SELECT v_now, i.namespace_id, i.id, 'deleted', '{}',
        wi._insiders(i.confidential, i.author_id, i.assignee_ids)
    FROM unnest(items) i;
END
$$;
