CREATE FUNCTION wi.delete_item(actor bigint, id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._lock_items(ARRAY[id]);
    PERFORM wi._authorize_item(actor, id, 'owner', 'delete items');
    DELETE FROM wi.work_items i WHERE i.id = delete_item.id;
    PERFORM wi._credit_deletion(actor, ARRAY[id]);
END
$$;

COMMENT ON FUNCTION wi.delete_item IS
    'Deletes an item for good. Its children are detached, and its number is not used again. '
    'Needs owner.';
