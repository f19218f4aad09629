-- The tops of the hierarchies that the items are in, ascending. An item without a parent is a top.
CREATE FUNCTION wi._tops(ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        WITH RECURSIVE climb AS (
            SELECT i.id, i.parent_id FROM wi.work_items i WHERE i.id = ANY (ids)
            UNION
            -- As a join, this can be planned to hash the whole table at each level.
            SELECT climb.parent_id,
                (SELECT i.parent_id FROM wi.work_items i WHERE i.id = climb.parent_id)
            FROM climb WHERE climb.parent_id IS NOT NULL
        )
        SELECT climb.id FROM climb WHERE climb.parent_id IS NULL ORDER BY climb.id);
END
$$;

-- An update rather than a bare lock: a writer with an older snapshot then fails with 40001.
CREATE FUNCTION wi._lock_top(id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.tree_locks AS l (top_id) VALUES (id)
    ON CONFLICT (top_id) DO UPDATE SET revision = l.revision + 1;
END
$$;

CREATE FUNCTION wi._lock_top_briefly(id bigint) RETURNS void
LANGUAGE plpgsql SET lock_timeout = '50ms' AS $$
BEGIN
    PERFORM wi._lock_top(id);
END
$$;

-- Makes the caller the only writer of the hierarchies that the items are in.
--
-- A tree can get a new top while we wait for the old one. The lock is therefore not the top's own
-- row, which the new tree's writers need. And since the new top may come earlier in the order,
-- whoever needs several trees never waits long while holding some: it lets go and starts again
-- with the one that was busy. Only that case costs a subtransaction, once for the whole call.
CREATE FUNCTION wi._lock_trees(ids bigint[], known_tops bigint[] DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_tops bigint[] := coalesce(known_tops, wi._tops(ids));
    v_held bigint[];
    v_top bigint;
    v_patient boolean := true;
BEGIN
    WHILE cardinality(v_tops) = 1 LOOP
        PERFORM wi._lock_top(v_tops[1]);
        v_held := v_tops;
        v_tops := wi._tops(ids);
        IF v_tops = v_held THEN
            RETURN;
        END IF;
    END LOOP;

    v_top := v_tops[1];
    WHILE v_top IS NOT NULL LOOP
        BEGIN
            v_patient := true;
            PERFORM wi._lock_top(v_top);
            v_patient := false;
            LOOP
                FOREACH v_top IN ARRAY array_remove(v_tops, v_top) LOOP
                    PERFORM wi._lock_top_briefly(v_top);
                END LOOP;
                v_held := v_tops;
                v_tops := wi._tops(ids);
                IF v_tops = v_held THEN
                    RETURN;
                END IF;
            END LOOP;
        EXCEPTION WHEN lock_not_available THEN
            IF v_patient THEN
                RAISE;  -- The caller's own lock_timeout.
            END IF;
        END;
    END LOOP;
END
$$;

-- What a writer of existing items calls first. `namespace_ids` are further namespaces to hold.
--
-- An item can move to another namespace while we wait for its tree, and whoever holds that
-- namespace's subtree may need the tree. So a call that has to wait does it in a subtransaction,
-- and lets go of the trees before it turns to the new namespace.
CREATE FUNCTION wi._lock_items(ids bigint[], namespace_ids bigint[] DEFAULT '{}') RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_before bigint[] := ARRAY(
        SELECT i.namespace_id FROM wi.work_items i WHERE i.id = ANY (ids) ORDER BY i.id);
    v_after bigint[];
    v_tops bigint[];
    v_locked boolean := false;
BEGIN
    PERFORM wi._lock_namespaces(namespace_ids || v_before);
    v_tops := wi._tops(ids);
    IF cardinality(v_tops) < 2 THEN
        v_locked := CASE
            WHEN v_before <> ARRAY(
                SELECT i.namespace_id FROM wi.work_items i WHERE i.id = ANY (ids) ORDER BY i.id)
            THEN false
            WHEN NOT EXISTS (SELECT FROM wi.tree_locks l WHERE l.top_id = v_tops[1]) THEN true
            ELSE EXISTS (
                SELECT FROM wi.tree_locks l WHERE l.top_id = v_tops[1]
                FOR NO KEY UPDATE SKIP LOCKED)
        END;
    END IF;
    IF v_locked THEN
        PERFORM wi._lock_trees(ids, v_tops);
    END IF;

    WHILE NOT v_locked LOOP
        BEGIN
            PERFORM wi._lock_trees(ids);
            v_after := ARRAY(
                SELECT i.namespace_id FROM wi.work_items i WHERE i.id = ANY (ids) ORDER BY i.id);
            IF v_after <> v_before THEN
                RAISE SQLSTATE 'WIRTY';
            END IF;
            v_locked := true;
        EXCEPTION WHEN SQLSTATE 'WIRTY' THEN
            PERFORM wi._lock_namespaces(v_after);
            v_before := v_after;
        END;
    END LOOP;

    -- Plain SQL can move an item without its tree.
    v_after := ARRAY(
        SELECT i.namespace_id FROM wi.work_items i WHERE i.id = ANY (ids) ORDER BY i.id
        FOR NO KEY UPDATE);
    IF v_after <> v_before THEN
        PERFORM wi._lock_namespaces(v_after);
    END IF;
END
$$;
