CREATE FUNCTION wi._follow_change_of_root(actor bigint, was wi.namespaces, now_is wi.namespaces)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_roots bigint[] := ARRAY[was.root_id, now_is.root_id];
BEGIN
    -- The checks read every item, and can find nothing while both roots keep the built-in rules.
    IF EXISTS (
        SELECT FROM wi.work_item_related_link_restrictions r
        WHERE r.root_namespace_id = ANY (v_roots))
    THEN
        PERFORM wi._require_allowed_links(actor, wi._links_under(now_is.id));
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
