CREATE FUNCTION wi.delete_status(actor bigint, root_id bigint, name text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_name text;
    v_before jsonb;
BEGIN
    PERFORM wi._lock_configuration(actor, root_id, true);
    v_name := (wi._status(root_id, wi._given_name('name', name))).name;
    v_before := wi._configuration(root_id);
    PERFORM wi._own_statuses(root_id);
    DELETE FROM wi.work_item_statuses s WHERE s.root_namespace_id = root_id AND s.name = v_name;
    UPDATE wi.work_item_statuses s SET next = array_remove(s.next, v_name)
    WHERE s.root_namespace_id = root_id AND v_name = ANY (s.next);
    PERFORM wi._enforce_configuration(actor, root_id, v_before);
END
$$;

COMMENT ON FUNCTION wi.delete_status IS
    'Removes from a root a status that no item has and no type starts in. One open and one closed '
    'status must remain. Needs maintainer of the root.';
