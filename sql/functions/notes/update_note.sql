-- A note that the actor may edit or delete, with its item locked.
CREATE FUNCTION wi._lock_note(actor bigint, id bigint, action text) RETURNS wi.work_item_notes
LANGUAGE plpgsql AS $$
DECLARE
    v_item_id bigint;
    v_access wi._item_access;
    v_note wi.work_item_notes;
BEGIN
    PERFORM wi._audience(actor);
    SELECT n.work_item_id INTO v_item_id FROM wi.work_item_notes n WHERE n.id = _lock_note.id;
    PERFORM wi._lock_items(ARRAY[v_item_id]);
    v_access := (wi._readable_items(actor, ARRAY[v_item_id]))[1];
    v_note := wi._note_on(v_access, id);
    PERFORM wi._require_item_widget(v_access, 'notes');
    IF (v_note.author_id = actor) IS NOT TRUE THEN
        PERFORM wi._require_role(actor, v_access.role, 'maintainer', action);
    END IF;
    RETURN v_note;
END
$$;

CREATE FUNCTION wi.update_note(
    actor bigint, id bigint, body text, lock_version integer DEFAULT NULL
) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    v_body text := wi._note_body(to_jsonb(body));
    v_note wi.work_item_notes := wi._lock_note(actor, id, 'edit others'' notes');
BEGIN
    IF lock_version <> v_note.lock_version THEN
        PERFORM wi._fail('stale_version',
            format('note %s is at lock_version %s, not %s', id, v_note.lock_version, lock_version),
            'Read the note again, and apply your change to that.');
    ELSIF v_body = v_note.body THEN
        RETURN v_note.lock_version;
    END IF;
    UPDATE wi.work_item_notes n
    SET body = v_body, lock_version = n.lock_version + 1, last_edited_by_id = actor,
        last_edited_at = statement_timestamp()
    WHERE n.id = v_note.id;
    RETURN v_note.lock_version + 1;
END
$$;

COMMENT ON FUNCTION wi.update_note IS
    'Replaces a note''s text, and returns its lock version. With lock_version, it is refused if '
    'the note has changed since. For its author, and maintainers.';
