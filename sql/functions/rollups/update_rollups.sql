-- Roll-ups are kept by difference. wi.work_item_children records what each child was last counted
-- as, so an item is brought up to date by comparing that with its row and passing the difference up
-- through its ancestors. No step reads a sibling, and repeating one changes nothing.

-- Takes the items, with all that is below them, out of the totals of the parents that they are
-- recorded under, and returns those parents.
CREATE FUNCTION wi._detach_children(ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    v_children wi.work_item_children[];
BEGIN
    -- All go before any total changes: a child below another of them is then subtracted only up to
    -- that one, whose own totals are subtracted from there on.
    WITH gone AS (
        DELETE FROM wi.work_item_children c WHERE c.work_item_id = ANY (ids) RETURNING c.*)
    SELECT array_agg(gone::wi.work_item_children) INTO v_children FROM gone;
    IF v_children IS NULL THEN
        RETURN '{}'::bigint[];
    END IF;
    PERFORM wi._add_tallies(wi._subtree_tallies(v_children, -1));
    PERFORM wi._replace_shares(v_children, NULL);
    RETURN ARRAY(SELECT DISTINCT c.parent_id FROM unnest(v_children) c);
END
$$;

-- Records the items as their parents' last children, in the order given, and returns the parents.
CREATE FUNCTION wi._attach_children(ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    v_children wi.work_item_children[] := ARRAY(
        SELECT (wanted.id, i.parent_id,
            coalesce((SELECT max(c.position) FROM wi.work_item_children c
                WHERE c.parent_id = i.parent_id), 0)
                + 1048576 * row_number() OVER (PARTITION BY i.parent_id ORDER BY wanted.place),
            NULL, NULL, NULL, NULL, NULL, i.keys)::wi.work_item_children
        FROM unnest(ids) WITH ORDINALITY AS wanted (id, place), LATERAL (
            SELECT i.parent_id, wi._tally_keys(i.type, i.state::text, i.health_status::text,
                i.namespace_id, i.confidential) AS keys
            FROM wi.work_items i WHERE i.id = wanted.id LIMIT 1) i
        -- Inside the LIMIT, this lets a plan read the whole index of children for each item.
        WHERE i.parent_id IS NOT NULL);
BEGIN
    IF cardinality(v_children) = 0 THEN
        RETURN '{}'::bigint[];
    END IF;
    INSERT INTO wi.work_item_children SELECT * FROM unnest(v_children);
    PERFORM wi._add_tallies(wi._subtree_tallies(v_children, 1));
    PERFORM wi._replace_shares(NULL, v_children);
    RETURN ARRAY(SELECT DISTINCT c.parent_id FROM unnest(v_children) c);
END
$$;

-- Brings every roll-up that depends on the items up to date. moved_ids are those of them whose
-- parent changed, or that were deleted. The caller holds their trees, which have no cycle.
CREATE FUNCTION wi._update_rollups(ids bigint[], moved_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_parent_ids bigint[] := '{}'::bigint[];
BEGIN
    IF moved_ids <> '{}' THEN
        v_parent_ids := wi._detach_children(moved_ids);
        v_parent_ids := v_parent_ids || wi._attach_children(moved_ids);
    END IF;
    PERFORM wi._write_inherited_dates(wi._pass_shares_up(ids, v_parent_ids));
END
$$;

-- For a change that alters what items give or inherit without writing them: of a type's widgets,
-- of a milestone, or of the namespace tree.
CREATE FUNCTION wi._refresh_items(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF ids <> '{}' THEN
        PERFORM wi._lock_trees(ids);
        PERFORM wi._update_rollups(ids, '{}');
    END IF;
END
$$;

-- The same for the items of some types, or of all, in namespaces that the caller has locked.
CREATE FUNCTION wi._refresh_rollups(namespace_ids bigint[], types text[] DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._refresh_items(wi._hierarchy_members(wi._items_of_types(namespace_ids, types)));
END
$$;
