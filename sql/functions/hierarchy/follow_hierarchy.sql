-- Takes the locks that a writer through the API already holds, for the sake of plain SQL. The rows
-- are written by now, so the trees that they left are found through their old parents, or are the
-- items themselves.
CREATE FUNCTION wi._lock_written_trees(
    namespace_ids bigint[], former_top_ids bigint[], parent_ids bigint[]
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_id bigint;
BEGIN
    IF namespace_ids <> '{}' THEN
        -- A parent's root supplies the rules. In the child's root, the child's namespace is enough
        -- to keep them still.
        PERFORM wi._lock_namespaces(namespace_ids || ARRAY(
            SELECT n.id FROM wi.namespaces n
            WHERE n.id = ANY (ARRAY(
                    SELECT p.namespace_id FROM wi.work_items p WHERE p.id = ANY (parent_ids)))
                AND n.root_id <> ALL (ARRAY(
                    SELECT DISTINCT own.root_id FROM wi.namespaces own
                    WHERE own.id = ANY (namespace_ids)))));
    END IF;
    FOREACH v_id IN ARRAY former_top_ids LOOP
        PERFORM wi._lock_top(v_id);
    END LOOP;
    IF parent_ids <> '{}' THEN
        PERFORM wi._lock_trees(parent_ids);
    END IF;
END
$$;

-- Checks the hierarchy and brings the roll-ups up to date after an insert (old_items is NULL) or
-- an update, whoever made it. An item outside every hierarchy costs no query.
CREATE FUNCTION wi._follow_hierarchy(old_items wi.work_items[], new_items wi.work_items[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi.work_items;
    v_new wi.work_items;
    v_moved boolean;
    v_recast boolean;
    v_actor bigint;
    v_ids bigint[] := '{}'::bigint[];
    v_moved_ids bigint[] := '{}'::bigint[];
    v_recast_ids bigint[] := '{}'::bigint[];
    v_namespace_ids bigint[] := '{}'::bigint[];
    v_top_ids bigint[] := '{}'::bigint[];
    v_parent_ids bigint[] := '{}'::bigint[];
BEGIN
    FOR v_index IN 1..cardinality(new_items) LOOP
        v_old := old_items[v_index];
        v_new := new_items[v_index];
        v_moved := v_new.parent_id IS DISTINCT FROM v_old.parent_id;
        v_recast := (v_new.type, v_new.namespace_id, v_new.confidential)
            <> (v_old.type, v_old.namespace_id, v_old.confidential);
        CONTINUE WHEN (v_moved OR v_recast
            OR v_new.parent_id IS NOT NULL AND wi._shares_differ(v_old, v_new)
            OR wi._may_inherit_anew(v_old, v_new)) IS NOT TRUE;

        v_ids := v_ids || v_new.id;
        IF v_moved THEN
            v_moved_ids := v_moved_ids || v_new.id;
        END IF;
        IF v_recast THEN
            v_recast_ids := v_recast_ids || v_new.id;
        END IF;
        IF v_moved AND v_new.parent_id IS NOT NULL OR v_recast
            OR v_new.milestone IS DISTINCT FROM v_old.milestone
        THEN
            v_namespace_ids := v_namespace_ids || v_new.namespace_id;
        END IF;
        IF v_old.id IS NOT NULL AND v_old.parent_id IS NULL THEN
            v_top_ids := v_top_ids || v_old.id;
        END IF;
        IF v_new.parent_id IS NOT NULL THEN
            v_parent_ids := v_parent_ids || v_new.parent_id;
        END IF;
        IF v_moved AND v_old.parent_id IS NOT NULL THEN
            v_parent_ids := v_parent_ids || v_old.parent_id;
        END IF;
        IF v_old.id IS NULL OR v_new.lock_version > v_old.lock_version THEN
            v_actor := coalesce(v_actor, v_new.updated_by_id);
        END IF;
    END LOOP;
    IF v_ids = '{}' THEN
        RETURN;
    ELSIF v_moved_ids || v_recast_ids = '{}' AND wi._adopt_deferring() THEN
        PERFORM wi._adopt_later('rollups', '', v_ids);
        RETURN;
    END IF;

    PERFORM wi._lock_written_trees(v_namespace_ids, v_top_ids, v_parent_ids);
    v_actor := coalesce(v_actor, wi.system_actor());
    IF v_recast_ids <> '{}' THEN
        PERFORM wi._check_pairs(v_actor, v_moved_ids || wi._children_around(v_recast_ids));
    ELSIF v_moved_ids <> '{}' THEN
        PERFORM wi._check_pairs(v_actor, v_moved_ids);
    END IF;
    PERFORM wi._update_rollups(v_ids, v_moved_ids);
    IF v_moved_ids <> '{}' THEN
        PERFORM wi._check_fan_out(v_actor, v_moved_ids);
    END IF;
END
$$;

CREATE FUNCTION wi._check_pairs(actor bigint, child_ids bigint[]) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_found wi._hierarchy_violation[] := wi._pair_violations(child_ids);
BEGIN
    PERFORM wi._refuse_hierarchy(actor, v_found[1]);
END
$$;

-- By the stored number of children, so that adding one does not read its siblings.
CREATE FUNCTION wi._check_fan_out(actor bigint, child_ids bigint[]) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_found wi._hierarchy_violation;
BEGIN
    SELECT 'fan_out', c.work_item_id, c.parent_id, r.detail INTO v_found
    FROM wi.work_item_children c, LATERAL (
        SELECT wi._too_many_children(r.children) AS detail
        FROM wi.work_item_rollups r WHERE r.work_item_id = c.parent_id LIMIT 1) r
    WHERE c.work_item_id = ANY (child_ids) AND r.detail IS NOT NULL
    ORDER BY c.position DESC
    LIMIT 1;
    IF FOUND THEN
        PERFORM wi._refuse_hierarchy(actor, v_found);
    END IF;
END
$$;

-- Takes deleted items out of their ancestors' roll-ups. The foreign key has detached their
-- children, and the trigger of that update follows this one.
CREATE FUNCTION wi._leave_hierarchy(old_items wi.work_items[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[];
    v_parent_ids bigint[];
    v_top_ids bigint[];
BEGIN
    SELECT coalesce(array_agg(o.id) FILTER (WHERE o.parent_id IS NOT NULL), '{}'),
        coalesce(array_agg(o.parent_id) FILTER (WHERE o.parent_id IS NOT NULL), '{}'),
        array_agg(o.id) FILTER (WHERE o.parent_id IS NULL)
    INTO v_ids, v_parent_ids, v_top_ids
    FROM unnest(old_items) o;
    v_top_ids := ARRAY(
        SELECT r.work_item_id FROM wi.work_item_rollups r
        WHERE r.work_item_id = ANY (v_top_ids) ORDER BY r.work_item_id);

    PERFORM wi._lock_written_trees('{}', v_top_ids, v_parent_ids);
    IF v_ids <> '{}' THEN
        PERFORM wi._update_rollups(v_ids, v_ids);
    END IF;
END
$$;
