CREATE FUNCTION wi.list_ancestors(actor bigint, id bigint) RETURNS SETOF wi.item_row
LANGUAGE plpgsql STABLE ROWS 5 AS $$
DECLARE
    v_access wi._item_access := wi._authorize_item(actor, id);
    v_seen bigint[] := '{}'::bigint[];
    v_parent wi._item_access;
BEGIN
    -- v_seen ends the walk even on a cycle that was written past the triggers.
    WHILE (v_access.item).id <> ALL (v_seen) AND (v_access.item).id IS NOT NULL LOOP
        v_seen := v_seen || (v_access.item).id;
        v_parent := CASE WHEN (v_access.item).parent_id IS NOT NULL
            THEN (wi._readable_items(actor, ARRAY[(v_access.item).parent_id]))[1] END;
        IF (v_access.item).id <> id THEN
            RETURN NEXT wi._item_row(
                v_access.item, (v_access.namespace).path, (v_parent.item).id, NULL);
        END IF;
        v_access := v_parent;
    END LOOP;
END
$$;

COMMENT ON FUNCTION wi.list_ancestors IS
    'An item''s parent, that one''s parent and so on, up to the first that the actor may not read.';
