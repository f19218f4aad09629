CREATE FUNCTION wi.list_children(
    actor bigint, id bigint, page_size integer DEFAULT 20, after text DEFAULT NULL
) RETURNS SETOF wi.item_row
LANGUAGE plpgsql STABLE ROWS 20 AS $$
DECLARE
    v_ordering text := 'children of ' || (wi._authorize_item(actor, id)).item.id;
    v_salt uuid := (SELECT s.salt FROM wi.cursor_salt s);
    v_parts text[] := wi._cursor_parts(v_ordering, after, '^[0-9]{1,18}(\.[0-9a-f]{16}){2}$');
    v_id bigint := coalesce(v_parts[1], '0')::bigint;
    v_position bigint := '-9223372036854775808'::bigint;
    v_batch_size integer := page_size;
    v_ids bigint[];
    v_positions bigint[];
    v_access wi._item_access;
    v_index integer;
BEGIN
    PERFORM wi._check_page_size(page_size);
    IF after IS NOT NULL THEN
        v_position := wi._unmasked(v_salt, v_id, v_parts[2:]);
        IF v_position IS NULL THEN
            PERFORM wi._bad_cursor(after);
        END IF;
        v_position := wi._resumed_rank(id, v_id, v_position);
    END IF;
    -- Hidden children leave a page short, so ever larger batches follow until it is full.
    LOOP
        SELECT array_agg(c.work_item_id), array_agg(c.position) INTO v_ids, v_positions
        FROM (
            SELECT c.work_item_id, c.position FROM wi.work_item_children c
            WHERE c.parent_id = list_children.id
                AND (c.position, c.work_item_id) > (v_position, v_id)
            ORDER BY c.position, c.work_item_id LIMIT v_batch_size) c;
        EXIT WHEN v_ids IS NULL;

        v_index := 1;
        FOREACH v_access IN ARRAY wi._readable_items(actor, v_ids) LOOP
            v_index := array_position(v_ids, (v_access.item).id, v_index);
            RETURN NEXT wi._item_row(v_access.item, (v_access.namespace).path, id,
                wi._cursor(v_ordering, v_ids[v_index] || '.'
                    || wi._masked(v_salt, v_ids[v_index], v_positions[v_index])));
            page_size := page_size - 1;
            IF page_size = 0 THEN
                RETURN;
            END IF;
        END LOOP;
        EXIT WHEN cardinality(v_ids) < v_batch_size;
        v_position := v_positions[v_batch_size];
        v_id := v_ids[v_batch_size];
        v_batch_size := 2 * v_batch_size;
    END LOOP;
END
$$;

COMMENT ON FUNCTION wi.list_children IS
    'A page of the direct children that the actor may read, in their manual order. Pass the last '
    'row''s cursor as after for the next page.';
