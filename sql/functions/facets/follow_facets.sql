-- Adds the items' missing rows. It reads the table, not a trigger's rows, since a user's own
-- trigger may have written an item again by now.
CREATE FUNCTION wi._add_facets(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.work_item_facets
    SELECT d.* FROM wi._due_facets d WHERE d.work_item_id = ANY (ids)
    ON CONFLICT DO NOTHING;
END
$$;

-- Keeps wi.work_item_facets. Only an item's writer touches its rows, so nobody waits for them.
CREATE FUNCTION wi._follow_facets(old_items wi.work_items[], new_items wi.work_items[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi.work_items;
    v_new wi.work_items;
    v_index integer := 0;
    v_gone text[];
    v_ids bigint[];
BEGIN
    IF old_items IS NULL THEN
        PERFORM wi._add_facets(ARRAY(SELECT n.id FROM unnest(new_items) n));
        RETURN;
    END IF;
    FOREACH v_old IN ARRAY old_items LOOP
        v_index := v_index + 1;
        v_new := new_items[v_index];
        IF (v_new.id, v_new.state, v_new.traversal_key, v_new.root_namespace_id, v_new.created_at)
            = (v_old.id, v_old.state, v_old.traversal_key, v_old.root_namespace_id,
                v_old.created_at)
        THEN
            CONTINUE WHEN v_new.facets = v_old.facets;
            v_gone := wi._indexed_facets(ts_delete(v_old.facets, tsvector_to_array(v_new.facets)));
        ELSE
            v_gone := wi._indexed_facets(v_old.facets);
        END IF;
        v_ids := v_ids || v_old.id;
        CONTINUE WHEN v_gone = '{}';
        DELETE FROM wi.work_item_facets f
        WHERE f.facet = ANY (v_gone) AND f.state = v_old.state
            AND f.traversal_key = v_old.traversal_key AND f.created_at = v_old.created_at
            AND f.work_item_id = v_old.id;
    END LOOP;
    IF v_ids IS NOT NULL AND new_items IS NOT NULL THEN
        PERFORM wi._add_facets(v_ids);
    END IF;
END
$$;
