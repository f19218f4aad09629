-- Whether a move between the roots can change a rule or a roll-up. Finding out which reads
-- items, and is spared while both keep the built-in types and restrictions.
CREATE FUNCTION wi._rules_may_differ(old_root_id bigint, new_root_id bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN old_root_id <> new_root_id AND EXISTS (
        SELECT FROM (
            SELECT t.root_namespace_id FROM wi.work_item_types t
            UNION ALL SELECT d.root_namespace_id FROM wi.work_item_widget_definitions d
            UNION ALL SELECT h.root_namespace_id FROM wi.work_item_hierarchy_restrictions h
            UNION ALL SELECT l.root_namespace_id FROM wi.work_item_related_link_restrictions l
        ) own
        WHERE own.root_namespace_id IN (old_root_id, new_root_id));
END
$$;

CREATE FUNCTION wi._follow_change_of_root(actor bigint, was wi.namespaces, now_is wi.namespaces)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_before jsonb := wi._configuration(was.root_id);
    v_recheck boolean := wi._rules_may_differ(was.root_id, now_is.root_id);
    v_changes wi.configuration_change[];
    v_ids bigint[];
BEGIN
    PERFORM wi._carry_configuration(actor, was, now_is);
    IF v_recheck THEN
        v_ids := wi._configured_namespaces(now_is.id);
        v_changes := wi._configuration_changes(v_before, wi._configuration(now_is.root_id));
        PERFORM wi._refresh_rollups(v_ids, wi._types_to_recheck(v_changes, 'types'));
        PERFORM wi._refuse_hierarchy(actor, (
            SELECT v FROM wi._hierarchy_violations(
                wi._items_of_types(v_ids, wi._types_to_recheck(v_changes, 'hierarchy'))) v
            LIMIT 1));
        PERFORM wi._require_allowed_links(actor,
            wi._links_of(wi._items_of_types(v_ids, wi._types_to_recheck(v_changes, 'links'))));
    END IF;
END
$$;

-- What follows when a namespace has got a new parent, and its subtree the new paths.
CREATE FUNCTION wi._follow_move(actor bigint, was wi.namespaces, now_is wi.namespaces) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._carry_definitions(now_is.id, was.traversal_ids, now_is.traversal_ids);
    IF now_is.root_id <> was.root_id THEN
        PERFORM wi._follow_change_of_root(coalesce(actor, wi.system_actor()), was, now_is);
    END IF;
    PERFORM wi._record_resync(actor, now_is.id, 'moved', was);
END
$$;
