CREATE FUNCTION wi._subscribed(user_id bigint, item wi.work_items) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce(
        (SELECT s.subscribed FROM wi.work_item_subscriptions s
        WHERE s.work_item_id = item.id AND s.user_id = _subscribed.user_id),
        wi._involved(user_id, item.author_id, item.assignee_ids));
END
$$;

CREATE FUNCTION wi.set_subscription(
    actor bigint, item_id bigint, subscribed boolean, user_id bigint DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    v_subscribed boolean := subscribed;
    v_item wi.work_items :=
        (wi._write_widget(actor, item_id, 'notifications', 'guest', 'subscribe')).item;
    v_user_id bigint := wi._acting_user(actor, 'user_id', user_id, true);
    v_before boolean := wi._subscribed(v_user_id, v_item);
BEGIN
    IF v_subscribed IS NULL THEN
        DELETE FROM wi.work_item_subscriptions s
        WHERE s.work_item_id = item_id AND s.user_id = v_user_id;
    ELSE
        INSERT INTO wi.work_item_subscriptions AS s (work_item_id, user_id, subscribed)
        VALUES (item_id, v_user_id, v_subscribed)
        ON CONFLICT (work_item_id, user_id) DO UPDATE SET subscribed = excluded.subscribed;
    END IF;
    IF wi._subscribed(v_user_id, v_item) <> v_before THEN
        PERFORM wi._record_events(actor, ARRAY[item_id],
            CASE WHEN v_before THEN 'unsubscribed' ELSE 'subscribed' END,
            ARRAY[jsonb_build_object('user_id', v_user_id)], user_id => v_user_id);
    END IF;
END
$$;

COMMENT ON FUNCTION wi.set_subscription IS
    'Makes the actor follow an item, or not. NULL forgets the choice: the author and assignees '
    'then follow it. For any user who can read it; the system actor gives user_id.';

CREATE FUNCTION wi.list_subscribers(actor bigint, item_id bigint, internal boolean DEFAULT false)
RETURNS SETOF bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_item wi.work_items := (wi._read_widget(actor, item_id, 'notifications')).item;
    v_user_id bigint;
    v_access wi._item_access;
BEGIN
    PERFORM wi._require_system(actor, 'list subscribers');
    FOR v_user_id IN
        SELECT u.id FROM wi.users u
        WHERE NOT u.blocked AND u.id = ANY (v_item.assignee_ids || v_item.author_id || ARRAY(
            SELECT s.user_id FROM wi.work_item_subscriptions s WHERE s.work_item_id = item_id))
        ORDER BY u.id
    LOOP
        CONTINUE WHEN NOT wi._subscribed(v_user_id, v_item);
        v_access := (wi._readable_items(v_user_id, ARRAY[item_id]))[1];
        IF v_access.role IS NOT NULL AND (internal IS FALSE OR wi._sees_internal(v_access)) THEN
            RETURN NEXT v_user_id;
        END IF;
    END LOOP;
END
$$;

COMMENT ON FUNCTION wi.list_subscribers IS
    'Whom to notify about an item: the ids of its followers who may read it now, or with '
    '`internal` its internal notes. For the system actor only.';
