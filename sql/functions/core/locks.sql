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
    -- A transaction without an id holds no row lock, so queueing cannot deadlock it.
    IF pg_current_xact_id_if_assigned() IS NULL THEN
        PERFORM pg_advisory_xact_lock_shared(wi._turnstile(ids[1]));
    END IF;
    PERFORM FROM wi.namespaces n WHERE n.id = ANY (ids) ORDER BY n.id FOR KEY SHARE;
END
$$;

-- The upper end of the range of traversal keys in a subtree: '0' follows '/'.
CREATE FUNCTION wi._subtree_end(traversal_key text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT left(traversal_key, -1) || '0' $$;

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
