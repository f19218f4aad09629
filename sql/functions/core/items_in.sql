-- The items of whole namespaces, for changes of definitions and of the tree. Namespaces differ in
-- size by orders of magnitude, so no estimate suits them: a join planned for the average one makes
-- a small root read a large one's items. Callers get ids here, and look up the rest by those.

CREATE FUNCTION wi._items_in(namespace_ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT i.id FROM wi.work_items i WHERE i.namespace_id = ANY (namespace_ids));
END
$$;

CREATE FUNCTION wi._hold_fewer_items(namespace_ids bigint[], than bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN NOT EXISTS (
        SELECT FROM wi.work_items i WHERE i.namespace_id = ANY (namespace_ids) OFFSET than - 1);
END
$$;

-- Items among which are all those in the namespaces that have the name: either all the namespaces'
-- items or the name's entries in an index, whichever turn out to be fewer.
CREATE FUNCTION wi._items_to_search(namespace_ids bigint[], kind text, name text) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
DECLARE
    v_facet text := wi._facet(kind, wi._fold(name));
    v_budget bigint := 100;
    v_ids bigint[];
BEGIN
    WHILE v_facet <> wi._unindexed_facet() AND NOT wi._hold_fewer_items(namespace_ids, v_budget)
    LOOP
        v_ids := ARRAY(
            SELECT f.work_item_id FROM wi.work_item_facets f WHERE f.facet = v_facet COLLATE "C"
            UNION ALL
            SELECT v.work_item_id FROM wi.work_item_custom_values v
            WHERE kind = 'field' AND v.field_key = name COLLATE "C"
            UNION ALL
            SELECT h.work_item_id FROM wi.work_item_hidden_custom_values h
            WHERE kind = 'field' AND h.field_key = name COLLATE "C"
            LIMIT v_budget);
        IF cardinality(v_ids) < v_budget THEN
            RETURN v_ids;
        END IF;
        v_budget := v_budget * 8;
    END LOOP;
    RETURN wi._items_in(namespace_ids);
END
$$;

-- The items in the namespaces that have a type or a status of that name, or a field (also a hidden
-- one) of that key. For labels, milestones and iterations there is wi._items_using.
CREATE FUNCTION wi._items_having(namespace_ids bigint[], kind text, name text) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
DECLARE
    v_ids bigint[] := wi._items_to_search(namespace_ids, kind, name);
BEGIN
    RETURN ARRAY(
        SELECT i.id FROM wi.work_items i
        -- IS TRUE keeps it from becoming a join.
        WHERE i.id = ANY (v_ids) AND (i.namespace_id IN (SELECT unnest(namespace_ids))) IS TRUE
            AND CASE kind
                WHEN 'type' THEN i.type = name
                WHEN 'status' THEN i.status = name
                WHEN 'field' THEN name IN (
                    SELECT v.field_key FROM wi.work_item_custom_values v WHERE v.work_item_id = i.id
                    UNION ALL
                    SELECT h.field_key FROM wi.work_item_hidden_custom_values h
                    WHERE h.work_item_id = i.id)
            END);
END
$$;

-- NULL stands for all types.
CREATE FUNCTION wi._items_of_types(namespace_ids bigint[], types text[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE WHEN types IS NULL THEN wi._items_in(namespace_ids)
        ELSE ARRAY(
            SELECT unnest(wi._items_having(namespace_ids, 'type', t.name))
            FROM (SELECT DISTINCT unnest(types)) t (name))
    END;
END
$$;
