-- For a rule that spans links, and so depends on items whose trees the writer does not hold.
-- `ids` is everything that the check reads, and `changed_ids` what the writer changes among it:
-- whoever reads one of those from an older snapshot then fails with 40001.
CREATE FUNCTION wi._lock_link_ends(ids bigint[], changed_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.link_locks AS l (work_item_id, revision)
    SELECT wanted.id, count(*) FILTER (WHERE wanted.changed)
    FROM (SELECT unnest(ids), false UNION SELECT unnest(changed_ids), true) wanted (id, changed)
    GROUP BY wanted.id ORDER BY wanted.id
    ON CONFLICT (work_item_id) DO UPDATE SET revision = l.revision + 1 WHERE excluded.revision > 0;
END
$$;

-- Holds the sources of new blocks links and all that is downstream of their targets; returns the
-- latter. Links that would close a cycle together need share no item, but the source of each is
-- downstream of another, so their writers meet here.
--
-- More can be downstream after a wait. Locking that as well could deadlock, being out of order,
-- so the locks are given up and taken again.
CREATE FUNCTION wi._lock_downstream(source_ids bigint[], target_ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := wi._downstream(target_ids);
    v_held bigint[];
BEGIN
    WHILE v_held IS DISTINCT FROM v_ids LOOP
        BEGIN
            PERFORM wi._lock_link_ends(v_ids, source_ids);
            v_held := v_ids;
            v_ids := wi._downstream(target_ids);
            IF v_ids <> v_held THEN
                RAISE no_data_found;
            END IF;
        EXCEPTION WHEN no_data_found THEN
            NULL;
        END;
    END LOOP;
    RETURN v_ids;
END
$$;

-- A row that someone holds is left behind rather than waited for; it is only a lock.
CREATE FUNCTION wi._drop_link_locks(items wi.work_items[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := ARRAY(SELECT i.id FROM unnest(items) i);
BEGIN
    v_ids := ARRAY(
        SELECT l.work_item_id FROM wi.link_locks l WHERE l.work_item_id = ANY (v_ids)
        FOR UPDATE SKIP LOCKED);
    IF v_ids <> '{}' THEN
        DELETE FROM wi.link_locks l WHERE l.work_item_id = ANY (v_ids);
    END IF;
END
$$;
