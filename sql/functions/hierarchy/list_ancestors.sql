CREATE FUNCTION wi.list_ancestors(actor bigint, id bigint) RETURNS SETOF wi.item_row
LANGUAGE plpgsql STABLE ROWS 5 AS $$
DECLARE
    v_access wi._item_access := wi._authorize_item(actor, id);
    v_seen bigint[] := ARRAY[id];
BEGIN
    -- v_seen ends the walk even on a cycle that was written past the triggers.
    WHILE (v_access.item).parent_id <> ALL (v_seen) LOOP
        v_seen := v_seen || (v_access.item).parent_id;
        v_access := (wi._readable_items(actor, ARRAY[(v_access.item).parent_id]))[1];
        EXIT WHEN (v_access.item).id IS NULL;
        RETURN NEXT wi._item_row(v_access.item, (v_access.namespace).path, NULL);
    END LOOP;
END
$$;

COMMENT ON FUNCTION wi.list_ancestors IS
    'An item''s parent, that one''s parent and so on, up to the first that the actor may not read.';
