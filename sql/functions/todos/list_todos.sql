CREATE TYPE wi.todo_row AS (
    id bigint,
    item_id bigint,
    reference text,
    title text,
    reason text,
    created_at timestamptz,
    cursor text
);

COMMENT ON TYPE wi.todo_row IS 'A to-do, with its item''s reference and title.';

CREATE FUNCTION wi.list_todos(
    actor bigint, state text DEFAULT 'pending', page_size integer DEFAULT 100,
    after text DEFAULT NULL
) RETURNS SETOF wi.todo_row
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_done boolean :=
        wi._required('state', wi._choice('state', to_jsonb(state), '{pending, done}')) = 'done';
    v_ordering text := concat('todos ', v_done);
    v_after record := wi._after_time(v_ordering, after, 'infinity');
    v_todo wi.work_item_todos;
    v_access wi._item_access;
    v_type wi._item_type;
    v_root_id bigint;
BEGIN
    PERFORM wi._audience(actor), wi._check_page_size(page_size);
    FOR v_todo IN
        SELECT t.* FROM wi.work_item_todos t
        WHERE t.user_id = actor AND t.done = v_done
            AND (t.created_at, t.id) < (v_after.at, v_after.id)
        ORDER BY t.created_at DESC, t.id DESC
    LOOP
        v_access := (wi._readable_items(actor, ARRAY[v_todo.work_item_id]))[1];
        CONTINUE WHEN v_access.role IS NULL;
        IF (v_type.name, v_root_id)
            IS DISTINCT FROM ((v_access.item).type, (v_access.namespace).root_id)
        THEN
            v_root_id := (v_access.namespace).root_id;
            v_type := wi._type(v_root_id, (v_access.item).type);
        END IF;
        CONTINUE WHEN 'current_user_todos' <> ALL (v_type.widgets);
        RETURN NEXT (v_todo.id, v_todo.work_item_id,
            wi._reference((v_access.namespace).path, (v_access.item).iid), (v_access.item).title,
            v_todo.reason, v_todo.created_at,
            wi._time_cursor(v_ordering, v_todo.created_at, v_todo.id))::wi.todo_row;
        page_size := page_size - 1;
        EXIT WHEN page_size = 0;
    END LOOP;
END
$$;

COMMENT ON FUNCTION wi.list_todos IS
    'The actor''s pending or done to-dos, newest first, on items that the actor may still read.';
