-- The other items that lose a link or a successor if these are deleted. Each gets an event for it,
-- which is in order with its other events only under its lock.
CREATE FUNCTION wi._neighbours(ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT l.target_id FROM wi.work_item_links l WHERE l.source_id = ANY (ids)
        UNION
        SELECT l.source_id FROM wi.work_item_links l WHERE l.target_id = ANY (ids)
        UNION
        SELECT t.work_item_id FROM wi.work_item_transitions t
        WHERE t.moved_to_id = ANY (ids) OR t.duplicated_to_id = ANY (ids)
            OR t.promoted_to_epic_id = ANY (ids)
        EXCEPT
        SELECT unnest(ids));
END
$$;

CREATE FUNCTION wi.delete_item(actor bigint, id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_expected bigint[] := wi._neighbours(ARRAY[id]);
    v_neighbours bigint[];
BEGIN
    PERFORM wi._lock_items(id || v_expected);
    v_neighbours := wi._neighbours(ARRAY[id]);
    IF NOT v_neighbours <@ v_expected THEN
        PERFORM wi._lock_items(id || v_neighbours);
    END IF;
    PERFORM wi._authorize_item(actor, id, 'owner', 'delete items');
    DELETE FROM wi.work_items i WHERE i.id = delete_item.id;
    PERFORM wi._credit_deletion(actor, ARRAY[id]);
END
$$;

COMMENT ON FUNCTION wi.delete_item IS
    'Deletes an item for good. Its children are detached, and its number is not used again. '
    'Needs owner.';
