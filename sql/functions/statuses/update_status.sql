CREATE FUNCTION wi._rename_status(root_id bigint, old_name text, new_name text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_namespace_ids bigint[];
    v_ids bigint[];
BEGIN
    IF new_name = old_name THEN
        RETURN;
    ELSIF (wi._find_status(root_id, new_name)).name <> old_name THEN
        PERFORM wi._name_taken('status', new_name);
    END IF;
    v_namespace_ids := wi._affected_namespaces(root_id);

    PERFORM wi._own_statuses(root_id);
    UPDATE wi.work_item_statuses s
    SET name = coalesce(nullif(s.name, old_name), new_name),
        next = array_replace(s.next, old_name, new_name)
    WHERE s.root_namespace_id = root_id AND old_name = ANY (s.next || s.name);
    UPDATE wi.work_item_types t SET default_status = new_name
    WHERE t.root_namespace_id = root_id AND t.default_status = old_name;
    PERFORM wi._adopt_configure_vaults(root_id);
    UPDATE wi.work_item_hidden_values h SET data = jsonb_build_object('status', new_name)
    FROM wi.work_items i
    WHERE i.namespace_id = ANY (v_namespace_ids) AND h.work_item_id = i.id AND h.widget = 'status'
        AND h.data ->> 'status' = old_name;
    v_ids := wi._items_having(v_namespace_ids, 'status', old_name);
    -- In batches, since the items' triggers hold all rows of a statement in memory.
    FOR v_first IN 1..cardinality(v_ids) BY 10000 LOOP
        UPDATE wi.work_items i SET status = new_name
        WHERE i.id = ANY (v_ids[v_first:v_first + 9999]);
    END LOOP;
END
$$;

CREATE FUNCTION wi.update_status(actor bigint, root_id bigint, name text, fields jsonb)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_before jsonb;
BEGIN
    fields := wi._object('fields', fields, '{name, category, position, next}');
    PERFORM wi._lock_configuration(actor, root_id, true);
    name := (wi._status(root_id, wi._given_name('name', name))).name;
    IF fields ? 'name' THEN
        PERFORM wi._rename_status(root_id, name, wi._new_name(fields));
        name := wi._new_name(fields);
    END IF;
    v_before := wi._configuration(root_id);
    PERFORM wi._own_statuses(root_id);
    PERFORM wi._put_status(root_id, name, fields - 'name');
    PERFORM wi._enforce_configuration(actor, root_id, v_before);
END
$$;

COMMENT ON FUNCTION wi.update_status IS
    'Changes a status for one root. Fields: name (renames it on all its items), category, position '
    'and next. A status that items have cannot change between open and closed. Needs maintainer '
    'of the root.';
