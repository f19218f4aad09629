-- Rebuilds every roll-up from the items, if any is wrong. Children keep their order. Writers of
-- items wait meanwhile. Items on or below a cycle of parents are left out until that is undone.
CREATE FUNCTION wi._repair_rollups() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_batch_size constant integer := 10000;
    v_ids bigint[];
    v_batch bigint[];
    v_inherited wi._inherited_dates[] := '{}'::wi._inherited_dates[];
BEGIN
    IF NOT EXISTS (SELECT FROM wi._verify_shares() UNION ALL SELECT FROM wi._verify_tallies()) THEN
        RETURN;
    END IF;
    PERFORM wi._require_read_committed('repair roll-ups');
    LOCK TABLE wi.tree_locks, wi.work_items IN EXCLUSIVE MODE;

    v_ids := ARRAY(
        WITH RECURSIVE walk (id, parent_id, depth, wanted) AS (
            SELECT i.id, i.parent_id, 0,
                coalesce(i.inherited_start_date, i.inherited_due_date) IS NOT NULL
            FROM wi.work_items i WHERE i.parent_id IS NULL
            UNION ALL
            SELECT i.id, i.parent_id, walk.depth + 1, true
            FROM walk JOIN wi.work_items i ON i.parent_id = walk.id
        )
        SELECT walk.id FROM walk
        LEFT JOIN wi.work_item_children c ON c.work_item_id = walk.id
            AND c.parent_id = walk.parent_id
        WHERE walk.wanted
        ORDER BY walk.depth DESC, walk.parent_id, c.position, walk.id);
    DELETE FROM wi.work_item_children;
    DELETE FROM wi.work_item_rollups;
    DELETE FROM wi.work_item_tallies;

    FOR v_first IN 1..cardinality(v_ids) BY v_batch_size LOOP
        v_batch := v_ids[v_first:v_first + v_batch_size - 1];
        v_inherited := v_inherited || wi._pass_shares_up(v_batch, wi._attach_children(v_batch));
    END LOOP;
    PERFORM wi._write_inherited_dates(v_inherited);
END
$$;
