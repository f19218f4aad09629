CREATE FUNCTION wi._is_unused_user(id bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_id bigint := id;
BEGIN
    RETURN NOT (
        EXISTS (SELECT FROM wi.import_users u WHERE u.user_id = v_id)
        OR EXISTS (SELECT FROM wi.members m WHERE m.user_id = v_id)
        OR EXISTS (
            SELECT FROM wi.work_item_custom_values v
            WHERE v.kind = 'user' AND v.value = to_jsonb(v_id))
        OR cardinality(wi._items_of_user(v_id)) > 0);
END
$$;

CREATE FUNCTION wi.purge_root(actor bigint, root_id bigint) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[];
    v_items bigint;
    v_placeholder_ids bigint[];
    v_user_id bigint;
    v_users integer := 0;
BEGIN
    PERFORM wi._require_system(actor, 'purge a root');
    PERFORM wi._require_read_committed('purge a root');
    IF (wi._authorize_namespace(actor, root_id)).parent_id IS NOT NULL THEN
        PERFORM wi._fail('invalid_argument', format('namespace %s is not a root', root_id),
            'delete_namespace with recursive => true deletes a part of a root.');
    END IF;
    v_ids := wi._subtree_ids(root_id);
    v_items := (
        SELECT count(*) FROM wi.work_items i
        WHERE i.namespace_id = ANY (v_ids || wi._adopt_vaults(v_ids)));
    v_placeholder_ids := ARRAY(
        SELECT DISTINCT u.user_id FROM wi.import_users u
        WHERE u.namespace_id = ANY (v_ids) AND u.placeholder AND u.user_id IS NOT NULL ORDER BY 1);

    PERFORM wi.delete_namespace(actor, root_id, true);
    FOREACH v_user_id IN ARRAY v_placeholder_ids LOOP
        CONTINUE WHEN NOT wi._is_unused_user(v_user_id);
        BEGIN
            PERFORM wi.delete_user(actor, v_user_id);
            v_users := v_users + 1;
        EXCEPTION WHEN foreign_key_violation THEN
            NULL;  -- A table of the application's refers to it, so it is in use after all.
        END;
    END LOOP;
    RETURN jsonb_build_object('namespaces', cardinality(v_ids), 'items', v_items, 'users', v_users);
END
$$;

COMMENT ON FUNCTION wi.purge_root IS
    'Deletes a root for good, with all below it, its configuration, history and usage counts, and '
    'the accounts that imports made for it and nothing else uses. Returns the numbers of '
    'namespaces, items and users. For the system actor only, at READ COMMITTED.';
