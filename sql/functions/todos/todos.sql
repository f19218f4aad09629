CREATE FUNCTION wi._record_todo(actor bigint, item wi.work_items, todo wi.work_item_todos)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._record_events(actor, ARRAY[item.id],
        CASE WHEN todo.done THEN 'todo_done' ELSE 'todo_added' END,
        ARRAY[jsonb_build_object(
            'todo_id', todo.id, 'user_id', todo.user_id, 'reason', todo.reason)],
        user_id => todo.user_id);
    PERFORM wi._track_item(actor, 'users_updating_work_item_todo', item);
END
$$;

CREATE FUNCTION wi.add_todo(actor bigint, item_id bigint, fields jsonb DEFAULT '{}') RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_fields jsonb := wi._object('fields', fields, '{reason, user_id}');
    v_reason text := coalesce(wi._name('reason', v_fields -> 'reason'), 'marked');
    v_item wi.work_items :=
        (wi._write_widget(actor, item_id, 'current_user_todos', 'guest', 'add a to-do')).item;
    v_user_id bigint :=
        wi._acting_user(actor, 'user_id', wi._id('user_id', v_fields -> 'user_id'), true);
    v_todo wi.work_item_todos;
BEGIN
    INSERT INTO wi.work_item_todos AS t (work_item_id, user_id, reason)
    VALUES (item_id, v_user_id, v_reason)
    ON CONFLICT (work_item_id, user_id, reason)
        DO UPDATE SET done = false, created_at = excluded.created_at WHERE t.done
    RETURNING t.* INTO v_todo;
    IF FOUND THEN
        PERFORM wi._record_todo(actor, v_item, v_todo);
        RETURN v_todo.id;
    END IF;
    RETURN (
        SELECT t.id FROM wi.work_item_todos t
        WHERE t.work_item_id = item_id AND t.user_id = v_user_id AND t.reason = v_reason);
END
$$;

COMMENT ON FUNCTION wi.add_todo IS
    'Puts an item on the actor''s to-do list, and returns the to-do''s id. Fields: reason '
    '("marked" by default), and for the system actor user_id. A user has one to-do for each item '
    'and reason; adding a done one brings it back. For any user who can read the item.';

CREATE FUNCTION wi.complete_todos(actor bigint, item_id bigint, fields jsonb DEFAULT '{}')
RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    v_fields jsonb := wi._object('fields', fields, '{reason, user_id}');
    v_reason text := wi._name('reason', v_fields -> 'reason');
    v_item wi.work_items :=
        (wi._write_widget(actor, item_id, 'current_user_todos', 'guest', 'complete to-dos')).item;
    v_user_id bigint :=
        wi._acting_user(actor, 'user_id', wi._id('user_id', v_fields -> 'user_id'), true);
    v_todo wi.work_item_todos;
    v_count integer := 0;
BEGIN
    FOR v_todo IN
        UPDATE wi.work_item_todos t SET done = true
        WHERE t.work_item_id = item_id AND t.user_id = v_user_id AND NOT t.done
            AND (t.reason = v_reason) IS NOT FALSE
        RETURNING t.*
    LOOP
        PERFORM wi._record_todo(actor, v_item, v_todo);
        v_count := v_count + 1;
    END LOOP;
    RETURN v_count;
END
$$;

COMMENT ON FUNCTION wi.complete_todos IS
    'Marks the actor''s pending to-dos on an item as done, and returns how many there were. '
    'Fields: reason (only that one), and for the system actor user_id.';

CREATE FUNCTION wi._todos_json(actor bigint, item_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN jsonb_build_object('current_user_todos', ARRAY(
        SELECT jsonb_build_object('id', t.id, 'reason', t.reason, 'created_at', t.created_at)
        FROM wi.work_item_todos t
        WHERE t.work_item_id = item_id AND t.user_id = actor AND NOT t.done
        ORDER BY t.reason));
END
$$;
