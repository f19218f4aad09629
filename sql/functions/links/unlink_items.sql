CREATE FUNCTION wi.unlink_items(actor bigint, source_id bigint, target_id bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_link wi.work_item_links;
BEGIN
    PERFORM wi._authorize_pair(actor, source_id, target_id, 'unlink items');
    v_link := wi._link_between(source_id, target_id);
    IF v_link.source_id IS NULL THEN
        RETURN false;
    END IF;
    DELETE FROM wi.work_item_links l
    WHERE l.source_id = v_link.source_id AND l.target_id = v_link.target_id;
    PERFORM wi._credit_deletion(actor, ARRAY[source_id, target_id], 'unlinked');
    RETURN true;
END
$$;

COMMENT ON FUNCTION wi.unlink_items IS
    'Removes the link between two items, whatever its type or direction, and returns whether there '
    'was one. Needs reporter over the first item; the second must be readable.';
