CREATE FUNCTION wi._enclosing_group_id(namespace wi.namespaces) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE namespace.kind WHEN 'group' THEN namespace.id ELSE namespace.parent_id END
$$;

-- The group's counter comes before the issue in the lock order, but which group that is can change
-- until the issue is held. If it did, the locks are given up and taken again.
CREATE FUNCTION wi._lock_for_promotion(actor bigint, id bigint, parent_ids bigint[])
RETURNS wi._item_access
LANGUAGE plpgsql AS $$
DECLARE
    v_access wi._item_access := wi._authorize_item(actor, id, 'reporter', 'promote issues');
    v_held wi.namespaces;
BEGIN
    WHILE v_held.traversal_key IS DISTINCT FROM (v_access.namespace).traversal_key LOOP
        BEGIN
            v_held := v_access.namespace;
            PERFORM wi._lock_for_arrival(
                id || parent_ids || (v_access.item).parent_id, wi._enclosing_group_id(v_held));
            v_access := wi._authorize_item(actor, id, 'reporter', 'promote issues');
            IF v_held.traversal_key <> (v_access.namespace).traversal_key THEN
                RAISE no_data_found;
            END IF;
        EXCEPTION WHEN no_data_found THEN
            NULL;
        END;
    END LOOP;
    RETURN v_access;
END
$$;

-- The narrowest audience that reads a namespace's items without being a member.
CREATE FUNCTION wi._items_visibility(namespace wi.namespaces) RETURNS wi.visibility
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN namespace.items_members_only THEN 'private' ELSE namespace.visibility END
$$;

CREATE FUNCTION wi.promote_item(actor bigint, id bigint, fields jsonb DEFAULT '{}') RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_issue wi._item_access := wi._lock_for_promotion(
        actor, id, wi._requested_parents(ARRAY[wi._object('fields', fields)]));
    v_group wi.namespaces;
    v_epic_id bigint;
BEGIN
    IF (v_issue.item).type <> 'issue' THEN
        PERFORM wi._fail('type_rule', format(
            'only an issue can be promoted, and item %s is of the type %s',
            id, wi._quote((v_issue.item).type)));
    ELSIF wi._enclosing_group_id(v_issue.namespace) IS NULL THEN
        PERFORM wi._fail('type_rule', format('an epic lives in a group, and %s is in none',
            wi._quote((v_issue.namespace).path)));
    END IF;
    v_group := wi._authorize_namespace(actor, wi._enclosing_group_id(v_issue.namespace),
        'reporter', 'create an epic in the group');
    IF EXISTS (
        SELECT FROM wi.work_item_transitions t
        WHERE t.work_item_id = id AND t.promoted_to_epic_id IS NOT NULL)
    THEN
        PERFORM wi._fail('already_exists', format('item %s has already been promoted', id));
    END IF;

    fields := wi._object('fields', fields);
    -- The caller did not choose the group, so its wider audience must not get the text by default.
    IF wi._items_visibility(v_group) > wi._items_visibility(v_issue.namespace) THEN
        fields := '{"confidential": true}' || fields;
    END IF;
    v_epic_id :=
        wi._create_copy(actor, v_issue, v_group, wi._type(v_group.root_id, 'epic'), fields);
    PERFORM wi._supersede(actor, v_issue, 'promoted_to_epic_id', v_epic_id);
    RETURN v_epic_id;
END
$$;

COMMENT ON FUNCTION wi.promote_item IS
    'Copies an issue to a new epic in the enclosing group, closes the issue, sets its '
    'promoted_to_epic_id, and returns the epic''s id. fields, as for create_item, replace copied '
    'values. The epic is confidential if the issue is, or if the group is more visible than the '
    'project. Needs reporter in the group.';
