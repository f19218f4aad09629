CREATE FUNCTION wi.delete_note(actor bigint, id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_note wi.work_item_notes := wi._lock_note(actor, id, 'delete others'' notes');
BEGIN
    DELETE FROM wi.work_item_notes n WHERE n.id = v_note.id;
    PERFORM wi._credit_deletion(actor, ARRAY[v_note.work_item_id], 'note_deleted');
END
$$;

COMMENT ON FUNCTION wi.delete_note IS
    'Deletes a note and its reactions for good. Replies stay in their thread. For its author, and '
    'maintainers.';
