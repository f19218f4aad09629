CREATE TYPE wi.note_row AS (
    id bigint,
    thread_id bigint,
    author_id bigint,
    body text,
    internal boolean,
    created_at timestamptz,
    last_edited_at timestamptz,
    last_edited_by_id bigint,
    lock_version integer,
    reactions jsonb,
    cursor text
);

COMMENT ON TYPE wi.note_row IS
    'A note. thread_id is the id of its thread''s first note, and reactions is {emoji: count}.';

CREATE FUNCTION wi.list_notes(
    actor bigint, item_id bigint, page_size integer DEFAULT 100, after text DEFAULT NULL,
    thread_id bigint DEFAULT NULL
) RETURNS SETOF wi.note_row
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_internal boolean := wi._sees_internal(wi._read_widget(actor, item_id, 'notes'));
    v_ordering text := concat('notes ', item_id);
    v_after record := wi._after_time(v_ordering, after, '-infinity');
BEGIN
    PERFORM wi._check_page_size(page_size);
    RETURN QUERY
    SELECT n.id, coalesce(n.thread_id, n.id), n.author_id, n.body, n.internal, n.created_at,
        n.last_edited_at, n.last_edited_by_id, n.lock_version, wi._reaction_counts(item_id, n.id),
        wi._time_cursor(v_ordering, n.created_at, n.id)
    FROM wi.work_item_notes n
    WHERE n.work_item_id = item_id AND (n.created_at, n.id) > (v_after.at, v_after.id)
        AND (v_internal OR NOT n.internal)
        AND (coalesce(n.thread_id, n.id) = list_notes.thread_id) IS NOT FALSE
    ORDER BY n.created_at, n.id
    LIMIT page_size;
END
$$;

COMMENT ON FUNCTION wi.list_notes IS
    'An item''s notes, or one thread''s, oldest first. Only reporters get internal ones.';

CREATE FUNCTION wi._notes_json(access wi._item_access) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_internal boolean := wi._sees_internal(access);
BEGIN
    RETURN jsonb_build_object('notes_count', (
        SELECT count(*) FROM wi.work_item_notes n
        WHERE n.work_item_id = (access.item).id AND (v_internal OR NOT n.internal)));
END
$$;
