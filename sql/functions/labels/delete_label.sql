CREATE FUNCTION wi.delete_label(actor bigint, id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_label wi._definitions := wi._lock_definition(actor, 'label', id, true);
BEGIN
    PERFORM wi._retitle_label_on_items(actor, v_label, NULL);
    DELETE FROM wi.labels l WHERE l.id = v_label.id;
END
$$;

COMMENT ON FUNCTION wi.delete_label IS
    'Deletes a label, and takes it off the items that use it. Needs reporter and READ COMMITTED.';
