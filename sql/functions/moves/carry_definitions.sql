-- Gives the namespace its own copy of each label, milestone and iteration that it inherited, unless
-- its new ancestors define the same. Every name on its items then means what it meant before.
CREATE FUNCTION wi._carry_definitions(id bigint, old_ids bigint[], new_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.labels (namespace_id, title, color, description, carried)
    SELECT _carry_definitions.id, inherited.title, inherited.color, inherited.description, true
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

    INSERT INTO wi.timeboxes
        (namespace_id, kind, state, start_date, due_date, title, description, carried)
    SELECT _carry_definitions.id, inherited.kind, inherited.state, inherited.start_date,
        inherited.due_date, inherited.title, inherited.description, true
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

-- Drops the namespaces' copies of what they now inherit unchanged, as after a move back, so that
-- later edits of the original reach their items again.
CREATE FUNCTION wi._drop_needless_copies(namespace_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM wi.labels copy
    WHERE copy.namespace_id = ANY (namespace_ids) AND copy.carried AND (
        SELECT bool_and((l.title, l.color, l.description)
            IS NOT DISTINCT FROM (copy.title, copy.color, copy.description))
        FROM wi.namespaces n JOIN wi.labels l ON l.namespace_id = ANY (n.traversal_ids)
        WHERE n.id = copy.namespace_id AND l.key = copy.key AND l.id <> copy.id);

    DELETE FROM wi.timeboxes copy
    WHERE copy.namespace_id = ANY (namespace_ids) AND copy.carried AND (
        SELECT bool_and((t.title, t.state, t.start_date, t.due_date, t.description)
            IS NOT DISTINCT FROM
            (copy.title, copy.state, copy.start_date, copy.due_date, copy.description))
        FROM wi.namespaces n JOIN wi.timeboxes t ON t.namespace_id = ANY (n.traversal_ids)
        WHERE n.id = copy.namespace_id AND t.kind = copy.kind AND t.key = copy.key
            AND t.id <> copy.id);
END
$$;
