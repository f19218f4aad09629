-- PostgreSQL lets a shared row lock overtake a waiting exclusive one, so writers that always
-- overlap would starve a move for good. They pass this advisory lock first, whose queue is fair. It
-- guards no invariant.
CREATE FUNCTION wi._turnstile(namespace_id bigint) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT ('wi.namespaces'::regclass::oid::bigint << 32) # namespace_id
$$;

-- Keeps out changes of the namespace and of its list of children, and if asked, writers of items.
CREATE FUNCTION wi._lock_namespace(id bigint, against_writers boolean) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF against_writers THEN
        PERFORM pg_advisory_xact_lock(wi._turnstile(id));
        PERFORM FROM wi.namespaces n WHERE n.id = _lock_namespace.id FOR UPDATE;
    ELSE
        PERFORM FROM wi.namespaces n WHERE n.id = _lock_namespace.id FOR NO KEY UPDATE;
    END IF;
END
$$;

CREATE FUNCTION wi._lock_namespace_briefly(id bigint, against_writers boolean) RETURNS void
LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
BEGIN
    PERFORM wi._lock_namespace(id, against_writers);
END
$$;

CREATE FUNCTION wi._subtree_ids(namespace_id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- As a join, a plan made for a small table can walk all namespaces in the order of their ids.
    v_key text := (SELECT n.traversal_key FROM wi.namespaces n WHERE n.id = namespace_id);
    v_ids bigint[] := ARRAY(
        SELECT n.id FROM wi.namespaces n
        WHERE n.traversal_key >= v_key AND n.traversal_key < wi._subtree_end(v_key));
BEGIN
    RETURN ARRAY(SELECT id FROM unnest(v_ids) id ORDER BY id);
END
$$;

-- Locks those of the namespaces that are free, and returns the others.
CREATE FUNCTION wi._lock_free_namespaces(ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    v_locked bigint[] := ARRAY(
        SELECT n.id FROM wi.namespaces n WHERE n.id = ANY (ids) FOR UPDATE SKIP LOCKED);
BEGIN
    RETURN ARRAY(SELECT unnest(ids) EXCEPT SELECT unnest(v_locked) ORDER BY 1);
END
$$;

-- Locks the hierarchies that reach out of the namespaces. A writer outside can hold no others, and
-- may need one of these namespaces next.
CREATE FUNCTION wi._lock_shared_trees(namespace_ids bigint[], to_delete boolean) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._lock_trees(wi._items_across(namespace_ids, to_delete));
END
$$;

CREATE FUNCTION wi._lock_shared_trees_briefly(namespace_ids bigint[], to_delete boolean)
RETURNS void
LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
BEGIN
    PERFORM wi._lock_shared_trees(namespace_ids, to_delete);
END
$$;

-- Waits for every writer in a subtree, keeps new ones out, and returns the subtree's ids.
-- `other_ids` are held against changes of the tree only, so their writers go on. A caller that
-- will write items or roll-ups must ask for the trees, which reads every item inside the subtree or
-- every item outside it.
--
-- The subtree can grow during a wait, and a writer's transaction can come to need a second
-- namespace, so no order of locks is safe. This waits long only while it holds nothing: when a
-- namespace stays busy, it lets go of the rest and starts again with that one. If long
-- transactions defeat that again and again, it stops letting go.
CREATE FUNCTION wi._hold_subtree(
    namespace_id bigint, other_ids bigint[], with_trees boolean, to_delete boolean DEFAULT false
) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    v_attempts integer := 0;
    v_ids bigint[];
    v_held bigint[];
    v_busy bigint;
    v_patient boolean;
    v_deadline timestamptz;
BEGIN
    LOOP
        v_attempts := v_attempts + 1;
        BEGIN
            v_patient := true;
            IF v_busy IS NOT NULL THEN
                PERFORM wi._lock_namespace(v_busy, v_busy = ANY (v_ids));
            END IF;
            v_patient := v_attempts > 20;
            v_deadline := clock_timestamp() + interval '300 ms';
            v_held := NULL;
            LOOP
                v_ids := wi._subtree_ids(namespace_id);
                EXIT WHEN v_ids = v_held;
                FOREACH v_busy IN ARRAY wi._lock_free_namespaces(v_ids) || other_ids LOOP
                    IF v_patient THEN
                        PERFORM wi._lock_namespace(v_busy, v_busy = ANY (v_ids));
                    ELSIF clock_timestamp() < v_deadline THEN
                        PERFORM wi._lock_namespace_briefly(v_busy, v_busy = ANY (v_ids));
                    ELSE
                        RAISE lock_not_available;
                    END IF;
                END LOOP;
                v_held := v_ids;
            END LOOP;

            v_busy := NULL;
            IF with_trees AND v_patient THEN
                PERFORM wi._lock_shared_trees(v_ids, to_delete);
            ELSIF with_trees THEN
                PERFORM wi._lock_shared_trees_briefly(v_ids, to_delete);
            END IF;
            RETURN v_ids;
        EXCEPTION WHEN lock_not_available THEN
            IF v_patient THEN
                RAISE;  -- The caller's own lock_timeout.
            END IF;
            -- A writer that waited for these locks must wake before they are taken again.
            PERFORM pg_sleep(0.02);
        END;
    END LOOP;
END
$$;

-- wi._hold_subtree, after which a writer with an older snapshot fails with 40001, since the rows
-- were updated under FOR UPDATE.
CREATE FUNCTION wi._lock_subtree(namespace_id bigint) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := wi._hold_subtree(namespace_id, '{}', true);
BEGIN
    UPDATE wi.namespaces n SET revision = n.revision + 1 WHERE n.id = ANY (v_ids);
    RETURN v_ids;
END
$$;

-- Above READ COMMITTED, fails with 40001 if an item arrived in the namespaces, or changed there,
-- after the snapshot. The caller holds the namespaces, so its snapshot then shows all their items.
CREATE FUNCTION wi._require_current_items(namespace_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('transaction_isolation') NOT LIKE 'read %' THEN
        PERFORM wi._lock_counters(namespace_ids);
        PERFORM FROM wi.work_items i WHERE i.namespace_id = ANY (namespace_ids) FOR SHARE;
    END IF;
END
$$;
