-- The hierarchies that reach out of the namespaces: the only ones that an outside writer can hold.
CREATE FUNCTION wi._lock_shared_trees(namespace_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := ARRAY(
        WITH inside AS (
            SELECT i.id, i.parent_id FROM wi.work_items i WHERE i.namespace_id = ANY (namespace_ids)
        )
        SELECT inside.parent_id FROM inside WHERE inside.parent_id IS NOT NULL
        UNION
        SELECT child.id FROM inside JOIN wi.work_items child ON child.parent_id = inside.id
        EXCEPT
        SELECT inside.id FROM inside);
BEGIN
    PERFORM wi._lock_trees(v_ids);
END
$$;

CREATE FUNCTION wi._delete_subtree(actor bigint, namespace wi.namespaces, ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_item_ids bigint[];
    v_batch bigint[];
    v_stored_root_ids bigint[] := ARRAY(
        SELECT DISTINCT s.stored_root_id FROM wi.stale_namespaces s
        WHERE s.namespace_id = ANY (ids));
BEGIN
    PERFORM wi._require_current_items(ids);
    PERFORM wi._lock_shared_trees(ids);
    -- In batches, since the items' triggers hold all rows of a statement in memory.
    v_item_ids := ARRAY(
        SELECT i.id FROM wi.work_items i WHERE i.namespace_id = ANY (ids) ORDER BY i.id DESC);
    FOR v_first IN 1..cardinality(v_item_ids) BY 10000 LOOP
        v_batch := v_item_ids[v_first:v_first + 9999];
        DELETE FROM wi.work_items i WHERE i.id = ANY (v_batch);
        PERFORM wi._credit_deletion(actor, v_batch);
    END LOOP;
    DELETE FROM wi.namespaces n WHERE n.id = ANY (ids);
    PERFORM wi._drop_empty_counts(v_stored_root_ids);
    PERFORM wi._record_resync(actor, namespace.id, 'deleted', namespace);
END
$$;

CREATE FUNCTION wi._delete_subtree_briefly(actor bigint, namespace wi.namespaces, ids bigint[])
RETURNS void
LANGUAGE plpgsql SET lock_timeout = '300ms' AS $$
BEGIN
    PERFORM wi._delete_subtree(actor, namespace, ids);
END
$$;

CREATE FUNCTION wi.delete_namespace(actor bigint, id bigint, recursive boolean DEFAULT false)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_namespace wi.namespaces := wi._authorize_namespace(actor, id, 'owner', 'delete a namespace');
    v_attempts integer := 0;
    v_patient boolean := true;
    v_ids bigint[];
BEGIN
    -- Items outside are written too, and whoever holds one may be waiting for this subtree. The
    -- first attempts therefore give way.
    LOOP
        v_attempts := v_attempts + 1;
        BEGIN
            v_patient := true;
            v_ids := wi._hold_subtree(id);
            v_namespace := wi._authorize_namespace(actor, id, 'owner', 'delete a namespace');
            IF recursive IS NOT TRUE AND (cardinality(v_ids) > 1 OR EXISTS (
                SELECT FROM wi.work_items i WHERE i.namespace_id = delete_namespace.id))
            THEN
                PERFORM wi._fail('in_use', format('%s is not empty', wi._quote(v_namespace.path)),
                    'Pass recursive => true to delete every namespace and item in it, for good.');
            END IF;

            v_patient := v_attempts > 3;
            IF v_patient THEN
                PERFORM wi._delete_subtree(actor, v_namespace, v_ids);
            ELSE
                PERFORM wi._delete_subtree_briefly(actor, v_namespace, v_ids);
            END IF;
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            IF v_patient THEN
                RAISE;  -- The caller's own lock_timeout.
            END IF;
        END;
    END LOOP;
END
$$;

COMMENT ON FUNCTION wi.delete_namespace IS
    'Deletes a namespace for good. One that holds namespaces or items is refused unless recursive '
    'is true. Items elsewhere lose their parents, children and links in it. A root takes its '
    'configuration, history and usage counts with it. Needs owner.';
