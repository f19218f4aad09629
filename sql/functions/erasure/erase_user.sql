-- An event's data with a user's id taken out of the `keys` that hold users, at any depth.
CREATE FUNCTION wi._without_user(data jsonb, user_id bigint, keys text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE jsonb_typeof(data)
        WHEN 'number' THEN CASE WHEN data = to_jsonb(user_id) THEN 'null' ELSE data END
        WHEN 'array' THEN
            jsonb_path_query_array(data, '$[*] ? (@ != $id)', jsonb_build_object('id', user_id))
        WHEN 'object' THEN data || (
            SELECT coalesce(jsonb_object_agg(e.key, wi._without_user(e.value, user_id, keys)), '{}')
            FROM jsonb_each(data) e
            WHERE e.key = ANY (keys))
        ELSE data
    END;
END
$$;

CREATE FUNCTION wi.erase_user(actor bigint, id bigint, delete_notes boolean DEFAULT false)
RETURNS void
LANGUAGE plpgsql SET enable_seqscan = on AS $$
DECLARE
    v_id bigint := id;
    v_note_ids bigint[];
    v_item_ids bigint[];
    v_keys text[];
    v_mention jsonpath := format('strict $.** ? (@ == %s)', coalesce(id, 0))::jsonpath;
BEGIN
    PERFORM wi._require_system(actor, 'erase users');
    v_keys :=
        '{author_id, closed_by_id, user_id, assignees, assignee_ids, custom, from, to}'::text[]
        || ARRAY(SELECT DISTINCT f.name FROM wi.custom_fields f WHERE f.kind = 'user');
    v_note_ids := ARRAY(
        SELECT n.id FROM wi.work_item_notes n WHERE n.author_id = v_id AND delete_notes);
    v_item_ids := ARRAY(
        SELECT i.id FROM wi.work_items i WHERE v_id IN (i.updated_by_id, i.closed_by_id)
        UNION SELECT d.work_item_id FROM wi.work_item_descriptions d
        WHERE d.last_edited_by_id = v_id
        UNION SELECT n.work_item_id FROM wi.work_item_notes n WHERE n.last_edited_by_id = v_id
        UNION SELECT unnest(wi._items_of_user(v_id)));
    PERFORM wi._lock_items(v_item_ids);
    PERFORM wi.delete_user(actor, v_id);

    DELETE FROM wi.work_item_notes n WHERE n.id = ANY (v_note_ids);
    UPDATE wi.work_items i
    SET updated_by_id = nullif(i.updated_by_id, v_id), closed_by_id = nullif(i.closed_by_id, v_id)
    WHERE i.id = ANY (v_item_ids) AND v_id IN (i.updated_by_id, i.closed_by_id);
    UPDATE wi.work_item_descriptions d SET last_edited_by_id = NULL
    WHERE d.last_edited_by_id = v_id;
    UPDATE wi.work_item_notes n SET last_edited_by_id = NULL WHERE n.last_edited_by_id = v_id;
    UPDATE wi.work_item_links l SET created_by_id = NULL WHERE l.created_by_id = v_id;
    UPDATE wi.namespaces n SET updated_by_id = NULL WHERE n.updated_by_id = v_id;
    DELETE FROM wi.idempotency_keys k WHERE k.actor_id = v_id;
    UPDATE wi.work_item_hidden_values h SET data = wi._without_user(h.data, v_id, v_keys)
    WHERE h.widget = 'assignees' AND h.data @? v_mention;
    UPDATE wi.import_origins o SET fields = wi._without_user(o.fields, v_id, v_keys)
    WHERE o.fields @? v_mention;

    -- Last, since the writes above record events too. One that was for this user alone becomes one
    -- for the system actor alone: a feed's cursor may rest on it.
    UPDATE wi.work_item_events e
    SET actor_id = nullif(e.actor_id, v_id), data = wi._without_user(e.data, v_id, v_keys),
        user_id = CASE e.user_id WHEN v_id THEN wi.system_actor() ELSE e.user_id END,
        insiders = array_remove(e.insiders, v_id),
        other_insiders = array_remove(e.other_insiders, v_id)
    WHERE v_id IN (e.actor_id, e.user_id) OR v_id = ANY (e.insiders || e.other_insiders)
        OR e.data @? v_mention;
END
$$;

COMMENT ON FUNCTION wi.erase_user IS
    'Deletes a user as delete_user does, and also takes their id out of history and of who last '
    'edited, closed or linked anything, so that what they did can no longer be told apart. '
    'delete_notes deletes their notes too. Titles and descriptions stay as they were written. It '
    'reads all of history once. For the system actor only, at READ COMMITTED.';
