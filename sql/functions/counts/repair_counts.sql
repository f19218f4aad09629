-- What must be added to each stored count to make it a recount.
CREATE VIEW wi._count_errors AS
SELECT b.root_namespace_id, b.type, b.state, b.confidential, b.status, sum(b.total) AS missing
FROM (
    SELECT c.root_namespace_id, c.type, c.state, c.confidential, c.status, -c.total AS total
    FROM wi.work_item_counts c
    UNION ALL
    SELECT i.root_namespace_id, i.type, i.state, i.confidential, coalesce(i.status, ''), 1
    FROM wi.work_items i
) b
GROUP BY b.root_namespace_id, b.type, b.state, b.confidential, b.status
HAVING sum(b.total) <> 0;

-- Writers keep the difference as it is, so adding it needs no lock.
CREATE FUNCTION wi._repair_counts() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.work_item_counts (root_namespace_id, type, state, confidential, status, total)
    SELECT e.* FROM wi._count_errors e;
END
$$;

-- Removes the slots that add up to nothing, for those of the ids that are no longer roots. Others
-- stay while moved items are still stored under such a root.
CREATE FUNCTION wi._drop_empty_counts(root_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    WITH free AS MATERIALIZED (
        SELECT c.* FROM wi.work_item_counts c
        WHERE c.root_namespace_id = ANY (ARRAY(
            SELECT unnest(root_ids)
            EXCEPT
            SELECT n.id FROM wi.namespaces n WHERE n.id = ANY (root_ids) AND n.id = n.root_id))
        FOR UPDATE SKIP LOCKED
    )
    DELETE FROM wi.work_item_counts c WHERE c.slot = ANY (ARRAY(
        SELECT unnest(array_agg(free.slot)) FROM free
        GROUP BY free.root_namespace_id, free.type, free.state, free.confidential, free.status
        HAVING sum(free.total) = 0));
END
$$;
