-- Gives the namespace its own copy of each label, milestone and iteration that it inherited, unless
-- its new ancestors define the same. Every name on its items then means what it meant before.
CREATE FUNCTION wi._carry_definitions(id bigint, old_ids bigint[], new_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.labels (namespace_id, title, color, description)
    SELECT _carry_definitions.id, inherited.title, inherited.color, inherited.description
    FROM (
        SELECT DISTINCT ON (l.key) l.* FROM wi.labels l WHERE l.namespace_id = ANY (old_ids)
        ORDER BY l.key, array_position(old_ids, l.namespace_id) DESC
    ) inherited
    WHERE inherited.title IS DISTINCT FROM (
        SELECT l.title FROM wi.labels l
        WHERE l.namespace_id = ANY (new_ids) AND l.key = inherited.key
        ORDER BY array_position(new_ids, l.namespace_id) DESC
        LIMIT 1)
    ON CONFLICT DO NOTHING;

    INSERT INTO wi.timeboxes (namespace_id, kind, state, start_date, due_date, title, description)
    SELECT _carry_definitions.id, inherited.kind, inherited.state, inherited.start_date,
        inherited.due_date, inherited.title, inherited.description
    FROM (
        SELECT DISTINCT ON (t.kind, t.key) t.* FROM wi.timeboxes t
        WHERE t.namespace_id = ANY (old_ids)
        ORDER BY t.kind, t.key, array_position(old_ids, t.namespace_id) DESC
    ) inherited
    WHERE (
        SELECT (t.title, t.start_date, t.due_date)
            IS NOT DISTINCT FROM (inherited.title, inherited.start_date, inherited.due_date)
        FROM wi.timeboxes t
        WHERE t.namespace_id = ANY (new_ids) AND t.kind = inherited.kind AND t.key = inherited.key
        ORDER BY array_position(new_ids, t.namespace_id) DESC
        LIMIT 1) IS NOT TRUE
    ON CONFLICT DO NOTHING;
END
$$;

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
