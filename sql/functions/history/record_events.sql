-- Who can read the item below the reporter role; NULL if that is everyone who has a role.
CREATE FUNCTION wi._insiders(confidential boolean, author_id bigint, assignee_ids bigint[])
RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN confidential THEN array_remove(assignee_ids || author_id, NULL) END
$$;

-- The data of an 'updated' event for one field.
CREATE FUNCTION wi._change(field text, old_value jsonb, new_value jsonb) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object(field, jsonb_build_object('from', old_value, 'to', new_value))
$$;

-- Records changes outside the work_items row: data[n] happened to item_ids[n]. The caller holds the
-- items' locks. An item that no longer exists is skipped.
--
-- Data names another item under "item_id", which hides the event from whoever may not read that
-- item, or in one of wi._item_id_fields, which hides only the id.
CREATE FUNCTION wi._record_events(
    actor bigint, item_ids bigint[], action text, data jsonb[],
    internal boolean DEFAULT false, user_id bigint DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_now timestamptz := statement_timestamp();
BEGIN
    INSERT INTO wi.work_item_events (occurred_at, namespace_id, work_item_id, actor_id, action,
        data, insiders, internal, user_id)
    SELECT v_now, i.namespace_id, i.id, actor, _record_events.action, coalesce(given.data, '{}'),
        wi._insiders(i.confidential, i.author_id, i.assignee_ids),
        _record_events.internal, _record_events.user_id
    FROM unnest(item_ids, _record_events.data) WITH ORDINALITY AS given (id, data, place), LATERAL (
        -- The LIMIT keeps a plan that was cached on a small table from reading all of it later.
        SELECT i.* FROM wi.work_items i WHERE i.id = given.id LIMIT 1
    ) i
    ORDER BY given.place;
END
$$;

-- A trigger cannot know who deleted a row, so the function that did says so afterwards.
CREATE FUNCTION wi._credit_deletion(actor bigint, item_ids bigint[], action text DEFAULT 'deleted')
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_xid bigint := pg_current_xact_id()::text::bigint;
BEGIN
    UPDATE wi.work_item_events e SET actor_id = actor
    WHERE e.xid = v_xid AND e.ctid = ANY (ARRAY(
        SELECT (
            SELECT l.ctid FROM wi.work_item_events l
            WHERE l.work_item_id = item.id AND l.action = _credit_deletion.action
            ORDER BY l.era DESC, l.place DESC, l.id DESC LIMIT 1)
        FROM unnest(item_ids) item (id)));
END
$$;
