CREATE FUNCTION wi.adopted_item_id(actor bigint, source text, id bigint,
    namespace_id bigint DEFAULT NULL)
RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_id bigint;
BEGIN
    PERFORM wi._audience(actor);
    IF namespace_id IS NULL THEN
        v_id := wi._adopted_id(source, id);
    ELSE
        SELECT min(r.work_item_id) INTO v_id FROM wi.adopted_rows r
        WHERE r.source = adopted_item_id.source AND r.work_item_id = ANY (ARRAY(
            SELECT i.id FROM wi.work_items i
            WHERE i.namespace_id = adopted_item_id.namespace_id AND i.iid = adopted_item_id.id
        )) AND r.iid IS NULL;
        SELECT coalesce(v_id, min(r.work_item_id)) INTO v_id FROM wi.adopted_rows r
        WHERE r.source = adopted_item_id.source AND r.namespace_id = adopted_item_id.namespace_id
            AND r.iid = adopted_item_id.id;
    END IF;
    IF wi._readable_ids(actor, ARRAY[v_id]) = '{}' THEN
        PERFORM wi._item_not_found(concat_ws(' ', wi._quote(source), id));
    END IF;
    RETURN v_id;
END
$$;

COMMENT ON FUNCTION wi.adopted_item_id IS
    'The item that a row of a legacy table (source, such as "epics") became. id is the row''s old '
    'id, or with namespace_id its old number there. For anyone who may read the item.';
