CREATE FUNCTION wi._authorize_deletion(actor bigint, id bigint, recursive boolean)
RETURNS wi.namespaces
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_namespace wi.namespaces := wi._authorize_namespace(actor, id, 'owner', 'delete a namespace');
BEGIN
    IF recursive IS NOT TRUE AND (
        EXISTS (SELECT FROM wi.namespaces n WHERE n.parent_id = v_namespace.id)
        OR EXISTS (SELECT FROM wi.work_items i
            WHERE i.namespace_id IN (v_namespace.id, wi._adopt_vault(v_namespace.id))))
    THEN
        PERFORM wi._fail('in_use', format('%s is not empty', wi._quote(v_namespace.path)),
            'Pass recursive => true to delete every namespace and item in it, for good.');
    END IF;
    RETURN v_namespace;
END
$$;

CREATE FUNCTION wi.delete_namespace(actor bigint, id bigint, recursive boolean DEFAULT false)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    -- Checked before the locks too, so that a call that must fail holds nobody up.
    v_namespace wi.namespaces := wi._authorize_deletion(actor, id, recursive);
    v_ids bigint[] := wi._hold_subtree(id, '{}', with_trees => true, to_delete => true);
    v_stored_root_ids bigint[] := ARRAY(
        SELECT DISTINCT s.stored_root_id FROM wi.stale_namespaces s
        WHERE s.namespace_id = ANY (v_ids));
    v_item_ids bigint[];
    v_batch bigint[];
BEGIN
    PERFORM wi._require_current_items(v_ids);
    v_namespace := wi._authorize_deletion(actor, id, recursive);

    -- In batches, since the items' triggers hold all rows of a statement in memory.
    v_item_ids := ARRAY(SELECT i FROM unnest(wi._items_in(v_ids)) i ORDER BY i DESC);
    FOR v_first IN 1..cardinality(v_item_ids) BY 10000 LOOP
        v_batch := v_item_ids[v_first:v_first + 9999];
        DELETE FROM wi.work_items i WHERE i.id = ANY (v_batch);
        PERFORM wi._credit_deletion(actor, v_batch);
    END LOOP;
    DELETE FROM wi.namespaces n WHERE n.id = ANY (v_ids);
    PERFORM wi._drop_empty_counts(v_stored_root_ids);
    PERFORM wi._record_resync(actor, id, 'deleted', v_namespace);
END
$$;

COMMENT ON FUNCTION wi.delete_namespace IS
    'Deletes a namespace for good. One that holds namespaces or items is refused unless recursive '
    'is true. Items elsewhere lose their parents, children and links in it. A root takes its '
    'configuration, history and usage counts with it. Needs owner.';
