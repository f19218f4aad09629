-- History names a note but never holds its text, so that deleting the note erases it.
CREATE FUNCTION wi._record_note(actor bigint, note wi.work_item_notes, action text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._record_events(actor, ARRAY[note.work_item_id], action,
        ARRAY[jsonb_build_object('note_id', note.id, 'thread_id', coalesce(note.thread_id, note.id),
            'internal', note.internal)],
        note.internal);
END
$$;

CREATE FUNCTION wi._notes_inserted() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._record_note(n.author_id, n::wi.work_item_notes, 'note_added') FROM new_rows n;
    INSERT INTO wi.work_item_subscriptions (work_item_id, user_id, subscribed)
    SELECT DISTINCT n.work_item_id, n.author_id, true FROM new_rows n WHERE n.author_id IS NOT NULL
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;

CREATE TRIGGER inserted AFTER INSERT ON wi.work_item_notes REFERENCING NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._notes_inserted();

CREATE FUNCTION wi._note_changed() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' THEN
        PERFORM wi._record_note(NULL, OLD, 'note_deleted');
    ELSIF (OLD.body, OLD.internal) <> (NEW.body, NEW.internal) THEN
        PERFORM wi._record_note(
            CASE WHEN NEW.lock_version > OLD.lock_version THEN NEW.last_edited_by_id END,
            NEW, 'note_edited');
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER changed AFTER UPDATE OR DELETE ON wi.work_item_notes
FOR EACH ROW EXECUTE FUNCTION wi._note_changed();
