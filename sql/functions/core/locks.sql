-- Every writer takes its locks in this order, and each kind by ascending id:
--   1. namespaces: FOR KEY SHARE to write items in one, wi._lock_subtree to change what they use;
--   2. number counters;
--   3. trees: wi._lock_trees, before any item of the tree or anything that hangs off one;
--   4. items, then their descriptions and other rows;
--   5. labels created on first use;
--   6. link locks: wi._lock_link_ends.
-- Count slots are taken with SKIP LOCKED and never waited for.

CREATE FUNCTION wi._lock_namespaces(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM wi.namespaces n WHERE n.id = ANY (ids) ORDER BY n.id FOR KEY SHARE;
END
$$;

-- The upper end of the range of traversal keys in a subtree: '0' follows '/'.
CREATE FUNCTION wi._subtree_end(traversal_key text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT left(traversal_key, -1) || '0' $$;

-- Waits for every writer in a subtree, keeps new ones out, and returns the subtree's ids. A writer
-- with an older snapshot then fails with 40001, since the rows were updated under FOR UPDATE.
CREATE FUNCTION wi._lock_subtree(namespace_id bigint) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    v_locked bigint[] := '{}'::bigint[];
    v_ids bigint[];
BEGIN
    -- The subtree can grow or move during a wait, so look again until nothing is new.
    LOOP
        v_ids := ARRAY(
            SELECT n.id
            FROM wi.namespaces top
            JOIN wi.namespaces n ON n.traversal_key >= top.traversal_key
                AND n.traversal_key < wi._subtree_end(top.traversal_key)
            WHERE top.id = _lock_subtree.namespace_id
            ORDER BY n.id);
        EXIT WHEN v_ids = v_locked;
        PERFORM FROM wi.namespaces n WHERE n.id = ANY (v_ids) ORDER BY n.id FOR UPDATE;
        v_locked := v_ids;
    END LOOP;
    UPDATE wi.namespaces n SET revision = n.revision + 1 WHERE n.id = ANY (v_ids);
    RETURN v_ids;
END
$$;

-- For a change that is checked against existing items, or rewrites them: no lock makes an old
-- snapshot show the items that were committed after it.
CREATE FUNCTION wi._require_read_committed(action text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF current_setting('transaction_isolation') NOT LIKE 'read %' THEN
        PERFORM wi._fail('isolation_level',
            format('cannot %s at %s', action, upper(current_setting('transaction_isolation'))),
            'Run it in a READ COMMITTED transaction.');
    END IF;
END
$$;
