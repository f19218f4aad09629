-- The most events that are held in memory at once. Each can carry two descriptions of 1 MiB.
CREATE FUNCTION wi._event_batch() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 100 $$;

-- {"item id": description} as the items were created: what the first edit replaced, or else the
-- text now.
CREATE FUNCTION wi._first_descriptions(item_ids bigint[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_strip_nulls(jsonb_object_agg(item.id, coalesce(
            (SELECT e.data -> 'description' -> 'from' FROM wi.work_item_events e
            WHERE e.work_item_id = item.id AND e.action = 'updated' AND e.data ? 'description'
            ORDER BY e.era, e.place, e.id LIMIT 1),
            (SELECT to_jsonb(d.description) FROM wi.work_item_descriptions d
            WHERE d.work_item_id = item.id AND d.root_namespace_id =
                (SELECT i.root_namespace_id FROM wi.work_items i WHERE i.id = item.id)))))
        FROM unnest(item_ids) item (id));
END
$$;

-- The data of an 'appeared' entry: the item as it now is.
CREATE FUNCTION wi._present_fields(reader wi._feed_reader, item_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_data jsonb := coalesce((
        SELECT jsonb_strip_nulls(wi._recorded_fields(i)
            || jsonb_build_object('description', wi._description_json(i) -> 'description',
                'custom', nullif(wi._custom_json(i.id, wi._root_of(i.namespace_id)), '{}')))
        FROM wi.work_items i WHERE i.id = item_id), '{}');
BEGIN
    RETURN wi._without_unknown_ids(v_data, wi._item_id_fields(),
        wi._known_item_ids(reader, wi._ids_in_event(v_data, wi._item_id_fields())));
END
$$;

-- A resync's data as the reader is given it; NULL if it does not concern the reader.
CREATE FUNCTION wi._shown_resync(reader wi._feed_reader, event wi.work_item_events) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_subject bigint := (event.data ->> 'namespace_id')::bigint;
    v_above bigint[] := wi._ids('above', event.data -> 'above', 50);
    v_access record;
BEGIN
    IF event.namespace_id = 0 THEN
        RETURN CASE WHEN (event.user_id IS NULL OR event.user_id = reader.actor)
            THEN jsonb_strip_nulls(
                jsonb_build_object('reason', event.data -> 'reason', 'user_id', event.user_id)) END;
    END IF;

    v_access := wi._namespace_access(reader.actor, reader.audience, v_subject);
    IF (CASE WHEN event.user_id IS NOT NULL
        THEN event.user_id = reader.actor OR v_access.role = 'owner'
        ELSE (v_access.namespace).id IS NOT NULL OR v_above && reader.member_of
            OR (event.data ->> 'visibility')::wi.visibility >= reader.audience
    END) THEN
        RETURN jsonb_strip_nulls(jsonb_build_object('reason', event.data -> 'reason',
            'namespace_id', (v_access.namespace).id, 'user_id', event.user_id));
    END IF;
    RETURN NULL;
END
$$;

-- The events as the reader is given them, without cursors: one element for each, whose action is
-- NULL where the event is withheld.
--
-- Whoever may read an item may read its history. The feed also follows who could read the item at
-- the time, so that a copy gains and loses it at the right entries.
CREATE FUNCTION wi._shown_events(
    reader wi._feed_reader, events wi.work_item_events[], for_feed boolean
) RETURNS wi.change[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_event wi.work_item_events;
    v_item_ids bigint[] := '{}'::bigint[];
    v_namespace_ids bigint[] := '{}'::bigint[];
    v_created_ids bigint[] := '{}'::bigint[];
    v_descriptions jsonb;
    v_roles jsonb;
    v_entry wi.change;
    v_entries wi.change[] := array_fill(NULL::wi.change, ARRAY[cardinality(events)]);
    v_on_other_side boolean;
BEGIN
    FOREACH v_event IN ARRAY events LOOP
        CONTINUE WHEN v_event.work_item_id IS NULL;
        v_item_ids := v_item_ids || v_event.work_item_id;
        v_namespace_ids := v_namespace_ids || v_event.namespace_id;
        v_namespace_ids := v_namespace_ids || v_event.other_namespace_id;
        IF v_event.action = 'created' THEN
            v_created_ids := v_created_ids || v_event.work_item_id;
        END IF;
        IF v_event.data ?| wi._item_id_fields() THEN
            v_item_ids := v_item_ids || wi._ids_in_event(v_event.data, wi._item_id_fields());
        END IF;
    END LOOP;
    IF v_created_ids <> '{}' THEN
        v_descriptions := wi._first_descriptions(v_created_ids);
    END IF;
    v_item_ids := wi._known_item_ids(reader, v_item_ids);
    v_roles := wi._feed_roles(reader, v_namespace_ids);
    v_namespace_ids := ARRAY(SELECT jsonb_object_keys(v_roles)::bigint);

    FOR v_index IN 1..cardinality(events) LOOP
        v_event := events[v_index];
        v_entry := (v_event.work_item_id, v_event.action, v_event.actor_id, v_event.occurred_at,
            v_event.data, NULL::text);
        IF v_event.work_item_id IS NULL THEN
            v_entry.data := wi._shown_resync(reader, v_event);
            IF v_entry.data IS NOT NULL THEN
                v_entries[v_index] := v_entry;
            END IF;
            CONTINUE;
        END IF;

        CONTINUE WHEN for_feed
            AND NOT wi._could_read(reader.actor, v_roles, v_event.namespace_id, v_event.insiders);
        v_on_other_side := v_event.other_namespace_id IS NULL OR NOT for_feed OR wi._could_read(
            reader.actor, v_roles, v_event.other_namespace_id, v_event.other_insiders);
        IF v_event.action = 'removed' THEN
            CONTINUE WHEN v_on_other_side;
        ELSIF v_event.work_item_id <> ALL (v_item_ids) THEN
            CONTINUE;
        ELSIF NOT v_on_other_side THEN
            v_entry.action := 'appeared';
            v_entry.data := wi._present_fields(reader, v_event.work_item_id);
        ELSIF v_event.action = 'created' AND v_descriptions ? v_event.work_item_id::text THEN
            v_entry.data := v_entry.data
                || jsonb_build_object('description', v_descriptions -> v_event.work_item_id::text);
        END IF;

        IF reader.audience <> 'private' AND v_entry.action NOT IN ('removed', 'appeared') THEN
            CONTINUE WHEN v_event.user_id IS NOT NULL
                    AND v_event.user_id IS DISTINCT FROM reader.actor
                OR (v_entry.data ->> 'item_id')::bigint <> ALL (v_item_ids);
            IF v_event.internal THEN
                CONTINUE WHEN wi._sees_internal(
                    (wi._readable_items(reader.actor, ARRAY[v_event.work_item_id]))[1]) IS NOT TRUE;
            END IF;
            IF v_entry.data ?| wi._item_id_fields() THEN
                v_entry.data :=
                    wi._without_unknown_ids(v_entry.data, wi._item_id_fields(), v_item_ids);
            END IF;
            IF NOT for_feed AND v_entry.data ? 'namespace_id' THEN
                v_entry.data :=
                    wi._without_unknown_ids(v_entry.data, '{namespace_id}', v_namespace_ids);
            END IF;
            CONTINUE WHEN v_entry.action = 'updated' AND v_entry.data = '{}';
        END IF;
        v_entries[v_index] := v_entry;
    END LOOP;
    RETURN v_entries;
END
$$;
