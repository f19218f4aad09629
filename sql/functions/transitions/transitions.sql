-- Where the item went. An item that the actor may not read shows as null.
CREATE FUNCTION wi._transitions_json(actor bigint, id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_row wi.work_item_transitions;
    v_visible bigint[];
BEGIN
    SELECT t.* INTO v_row FROM wi.work_item_transitions t WHERE t.work_item_id = id;
    IF FOUND THEN
        v_visible := wi._readable_ids(actor,
            ARRAY[v_row.moved_to_id, v_row.duplicated_to_id, v_row.promoted_to_epic_id]);
    END IF;
    RETURN jsonb_build_object(
        'moved_to_id',
        CASE WHEN v_row.moved_to_id = ANY (v_visible) THEN v_row.moved_to_id END,
        'duplicated_to_id',
        CASE WHEN v_row.duplicated_to_id = ANY (v_visible) THEN v_row.duplicated_to_id END,
        'promoted_to_epic_id',
        CASE WHEN v_row.promoted_to_epic_id = ANY (v_visible) THEN v_row.promoted_to_epic_id END);
END
$$;

-- The item and each one that it was moved on to, in order. Imported data can hold a loop.
CREATE FUNCTION wi._moved_along(id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ids bigint[] := '{}'::bigint[];
BEGIN
    WHILE id IS NOT NULL AND id <> ALL (v_ids) LOOP
        v_ids := v_ids || id;
        id := (SELECT t.moved_to_id FROM wi.work_item_transitions t WHERE t.work_item_id = id);
    END LOOP;
    RETURN v_ids;
END
$$;

-- Closes a locked item in favour of another. `field` is duplicated_to_id or promoted_to_epic_id.
CREATE FUNCTION wi._supersede(
    actor bigint, access wi._item_access, field text, successor_id bigint, status text DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_item wi.work_items := wi._apply_fields(actor, access,
        wi._type((access.namespace).root_id, (access.item).type),
        jsonb_strip_nulls(jsonb_build_object('state', 'closed', 'status', status)));
    v_old wi.work_item_transitions :=
        (SELECT t FROM wi.work_item_transitions t WHERE t.work_item_id = v_item.id);
    v_new wi.work_item_transitions :=
        jsonb_populate_record(v_old, jsonb_build_object(field, successor_id));
BEGIN
    PERFORM wi._save_items(ARRAY[wi._edited(actor, v_item)]);

    INSERT INTO wi.work_item_transitions (work_item_id, duplicated_to_id, promoted_to_epic_id)
    VALUES (v_item.id, v_new.duplicated_to_id, v_new.promoted_to_epic_id)
    ON CONFLICT (work_item_id) DO UPDATE SET duplicated_to_id = excluded.duplicated_to_id,
        promoted_to_epic_id = excluded.promoted_to_epic_id;
    PERFORM wi._record_events(actor, ARRAY[v_item.id], 'updated',
        ARRAY[wi._change(field, to_jsonb(v_old) -> field, to_jsonb(successor_id))]);
END
$$;

-- An item that is reopened is no longer a duplicate.
CREATE FUNCTION wi._clear_duplicates(old_items wi.work_items[], new_items wi.work_items[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi.work_items;
    v_new wi.work_items;
    v_original_id bigint;
BEGIN
    FOR v_index IN 1..cardinality(new_items) LOOP
        v_old := old_items[v_index];
        v_new := new_items[v_index];
        CONTINUE WHEN v_old.state = 'opened' OR v_new.state = 'closed';
        SELECT t.duplicated_to_id INTO v_original_id
        FROM wi.work_item_transitions t WHERE t.work_item_id = v_new.id;
        CONTINUE WHEN v_original_id IS NULL;

        UPDATE wi.work_item_transitions t SET duplicated_to_id = NULL
        WHERE t.work_item_id = v_new.id;
        PERFORM wi._record_events(
            CASE WHEN v_new.lock_version > v_old.lock_version THEN v_new.updated_by_id END,
            ARRAY[v_new.id], 'updated',
            ARRAY[wi._change('duplicated_to_id', to_jsonb(v_original_id), NULL)]);
    END LOOP;
END
$$;
