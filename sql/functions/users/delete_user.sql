-- The items on which the user has written, reacted, logged time or reported, and whether all of
-- that is internal.
CREATE FUNCTION wi._contributions(user_id bigint) RETURNS TABLE (item_id bigint, internal boolean)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT c.work_item_id, bool_and(c.internal)
    FROM (
        SELECT n.work_item_id, n.internal FROM wi.work_item_notes n WHERE n.author_id = user_id
        UNION ALL
        SELECT r.work_item_id, n.internal IS TRUE
        FROM wi.work_item_reactions r LEFT JOIN wi.work_item_notes n ON n.id = r.note_id
        WHERE r.user_id = _contributions.user_id
        UNION ALL
        SELECT l.work_item_id, false FROM wi.work_item_time_logs l
        WHERE l.user_id = _contributions.user_id
        UNION ALL
        SELECT r.work_item_id, false FROM wi.work_item_test_reports r WHERE r.author_id = user_id
    ) c
    GROUP BY c.work_item_id;
END
$$;

-- Every item that deleting the user writes to, or to something that hangs off it.
CREATE FUNCTION wi._items_of_user(user_id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT i.id FROM wi.work_items i WHERE i.author_id = user_id
        UNION SELECT * FROM wi._items_with('assignees', user_id::text)
        UNION SELECT v.work_item_id FROM wi.work_item_custom_values v
            WHERE v.kind = 'user' AND v.value = to_jsonb(user_id)
        UNION SELECT c.item_id FROM wi._contributions(user_id) c
        UNION SELECT t.work_item_id FROM wi.work_item_todos t
            WHERE t.user_id = _items_of_user.user_id
        UNION SELECT s.work_item_id FROM wi.work_item_subscriptions s
            WHERE s.user_id = _items_of_user.user_id
        ORDER BY 1);
END
$$;

CREATE FUNCTION wi.delete_user(actor bigint, id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_item_ids bigint[];
BEGIN
    PERFORM wi._require_system(actor, 'delete users');
    -- Writers take their items before the users that they name, so this must too. If the user gains
    -- an item during the wait, it lets go of everything and starts again.
    LOOP
        BEGIN
            v_item_ids := wi._items_of_user(id);
            PERFORM wi._lock_items(v_item_ids);
            PERFORM FROM wi.users u WHERE u.id = delete_user.id FOR UPDATE;
            IF NOT FOUND THEN
                PERFORM wi._user_not_found(id::text);
            END IF;
            EXIT WHEN NOT EXISTS (
                SELECT unnest(wi._items_of_user(id)) EXCEPT SELECT unnest(v_item_ids));
            RAISE SQLSTATE 'WIRTY';
        EXCEPTION WHEN SQLSTATE 'WIRTY' THEN
        END;
    END LOOP;
    DELETE FROM wi.users u WHERE u.id = delete_user.id;
END
$$;

COMMENT ON FUNCTION wi.delete_user IS
    'Deletes a user, with their memberships, assignments, reactions, subscriptions and to-dos. '
    'Their items, notes, time logs and test reports stay, without an author. For the system actor '
    'only, at READ COMMITTED.';
