-- A root's own items can hide values for want of a field or an option that a namespace move has
-- just brought. The move holds the arriving subtree only, and two moves in opposite directions
-- would deadlock if each waited for the other's items. So those that are busy are left as they are.
CREATE FUNCTION wi._restore_awaited_values(actor bigint, root_id bigint, fields wi.custom_fields[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_group record;
    v_free_ids bigint[];
    v_ids bigint[];
    v_changed boolean := false;
BEGIN
    FOR v_group IN
        SELECT i.type, f AS field, array_agg(h.work_item_id) AS ids,
            array_agg(DISTINCT i.namespace_id) AS namespace_ids
        FROM unnest(fields) f, LATERAL (
            SELECT h.* FROM wi.work_item_hidden_custom_values h WHERE h.field_key = f.key OFFSET 0
        ) h, LATERAL (
            SELECT i.type, i.namespace_id
            FROM wi.work_items i JOIN wi.namespaces n ON n.id = i.namespace_id
            WHERE i.id = h.work_item_id AND n.root_id = _restore_awaited_values.root_id
            LIMIT 1) i
        WHERE wi._fitted_values(f.kind, f.options, h.kind, h.held) IS NOT NULL
        GROUP BY 1, 2
    LOOP
        CONTINUE WHEN NOT wi._field_applies((v_group.field).types, wi._type(root_id, v_group.type));
        v_free_ids := ARRAY(
            SELECT n.id FROM wi.namespaces n
            WHERE n.id = ANY (v_group.namespace_ids) AND n.root_id = _restore_awaited_values.root_id
            FOR KEY SHARE SKIP LOCKED);
        v_ids := ARRAY(
            SELECT i.id FROM wi.work_items i
            WHERE i.id = ANY (v_group.ids)
                AND (i.namespace_id = ANY (v_free_ids) AND i.type = v_group.type) IS TRUE
            FOR NO KEY UPDATE SKIP LOCKED);
        v_changed := wi._restore_custom_values(v_ids, ARRAY[v_group.field]) OR v_changed;
    END LOOP;
    IF v_changed THEN
        PERFORM wi._record_resync(actor, root_id, 'configuration');
    END IF;
END
$$;
