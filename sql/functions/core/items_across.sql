-- A parent and a child on different sides of the namespaces' border can be found from either side.
-- This is the smaller one, since the root that is being changed often is most of the install.
CREATE FUNCTION wi._smaller_side(namespace_ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_budget bigint := 100;
    v_others bigint[];
BEGIN
    WHILE NOT wi._hold_fewer_items(namespace_ids, v_budget) LOOP
        v_others := ARRAY(
            SELECT n.id FROM wi.namespaces n
            WHERE (n.id IN (SELECT unnest(namespace_ids))) IS NOT TRUE LIMIT v_budget);
        IF cardinality(v_others) < v_budget AND wi._hold_fewer_items(v_others, v_budget) THEN
            RETURN v_others;
        END IF;
        v_budget := v_budget * 8;
    END LOOP;
    RETURN namespace_ids;
END
$$;

-- An item of each hierarchy that reaches out of the namespaces, and for a deletion also the items'
-- neighbours. STABLE, so that it sees the other side, which is not locked, in one snapshot.
CREATE FUNCTION wi._items_across(namespace_ids bigint[], to_delete boolean) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_side bigint[] :=
        CASE WHEN to_delete THEN namespace_ids ELSE wi._smaller_side(namespace_ids) END;
    v_ids bigint[] := wi._items_in(v_side);
    v_neighbours bigint[] := CASE WHEN to_delete THEN wi._neighbours(v_ids) END;
BEGIN
    RETURN v_neighbours || ARRAY(
        SELECT i.parent_id FROM wi.work_items i WHERE i.namespace_id = ANY (v_side)
        UNION
        SELECT child.id FROM wi.work_items child WHERE child.parent_id = ANY (v_ids)
        EXCEPT
        SELECT unnest(v_ids || NULL::bigint));
END
$$;
