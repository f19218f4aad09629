-- Keeps wi.work_item_counts. A writer takes any slot that nobody holds, or adds one, so none waits,
-- and a lane has no more slots for a key than it ever had writers at one time.
CREATE FUNCTION wi._adjust_counts(old_items wi.work_items[], new_items wi.work_items[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    -- Above READ COMMITTED, locking a slot that another writer has used since the snapshot fails
    -- with 40001, so such connections are spread over lanes of their own.
    v_lane integer := CASE WHEN current_setting('transaction_isolation') LIKE 'read %'
        THEN -1 ELSE pg_backend_pid() % 64 END;
    v_change record;
    v_old wi.work_items := old_items[1];
    v_new wi.work_items := new_items[1];
BEGIN
    -- The commonest write: an edit of one item that leaves it in its count.
    IF cardinality(new_items) = 1
        AND (v_old.root_namespace_id, v_old.type, v_old.state, v_old.confidential)
            = (v_new.root_namespace_id, v_new.type, v_new.state, v_new.confidential)
        AND v_old.status IS NOT DISTINCT FROM v_new.status
    THEN
        RETURN;
    END IF;
    FOR v_change IN
        SELECT i.root_namespace_id, i.type, i.state, i.confidential,
            coalesce(i.status, '') AS status,
            sum(CASE WHEN i.ordinality <= cardinality(old_items) THEN -1 ELSE 1 END) AS difference
        FROM unnest(old_items || new_items) WITH ORDINALITY i
        GROUP BY 1, 2, 3, 4, 5
    LOOP
        CONTINUE WHEN v_change.difference = 0;
        UPDATE wi.work_item_counts c SET total = c.total + v_change.difference
        WHERE c.slot = (
            SELECT c.slot FROM wi.work_item_counts c
            WHERE c.root_namespace_id = v_change.root_namespace_id AND c.type = v_change.type
                AND c.state = v_change.state AND c.confidential = v_change.confidential
                AND c.status = v_change.status AND c.lane = v_lane
            LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED);
        IF NOT FOUND THEN
            INSERT INTO wi.work_item_counts
                (root_namespace_id, type, state, confidential, status, lane, total)
            VALUES (v_change.root_namespace_id, v_change.type, v_change.state,
                v_change.confidential, v_change.status, v_lane, v_change.difference);
        END IF;
    END LOOP;
END
$$;
