-- Tells the feeds at, above and below a namespace to list their items again. Call it after the
-- change. `former` is the row before a move, a deletion or a change of visibility: those who could
-- see it there are told too. With `user_id` it concerns one user, everywhere if no namespace is
-- found.
CREATE FUNCTION wi._record_resync(
    actor bigint, namespace_id bigint, reason text,
    former wi.namespaces DEFAULT NULL, user_id bigint DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_now timestamptz := statement_timestamp();
    v_namespace wi.namespaces;
    v_root_id bigint;
    v_data jsonb;
BEGIN
    SELECT n.* INTO v_namespace FROM wi.namespaces n WHERE n.id = _record_resync.namespace_id;
    v_root_id := coalesce(v_namespace.root_id, former.root_id, 0);
    v_data := jsonb_build_object(
        'reason', reason,
        'namespace_id', namespace_id,
        'above', v_namespace.traversal_ids || former.traversal_ids,
        'visibility', greatest(v_namespace.visibility, former.visibility));

    -- A move between roots has a row under each. The one left behind points to the other.
    INSERT INTO wi.work_item_events
        (occurred_at, namespace_id, other_namespace_id, actor_id, action, data, user_id)
    SELECT v_now, -r.id, nullif(v_root_id, r.id), actor, 'resync', v_data, _record_resync.user_id
    FROM unnest(ARRAY[v_root_id, nullif(former.root_id, v_root_id)]) r (id)
    WHERE r.id IS NOT NULL;
END
$$;

-- Names the actor of the resync that a trigger has just recorded for a user's membership.
CREATE FUNCTION wi._credit_membership(actor bigint, user_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_epoch bigint := wi._current_epoch();
    v_xid bigint := pg_current_xact_id()::text::bigint;
    v_now timestamptz := statement_timestamp();
BEGIN
    UPDATE wi.work_item_events e SET actor_id = actor
    WHERE e.epoch = v_epoch AND e.place = v_xid AND e.id = (
            SELECT max(l.id) FROM wi.work_item_events l
            WHERE l.epoch = v_epoch AND l.place = v_xid AND l.work_item_id IS NULL)
        AND e.user_id = _credit_membership.user_id AND e.occurred_at = v_now AND e.actor_id IS NULL;
END
$$;
