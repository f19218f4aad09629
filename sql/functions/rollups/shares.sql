-- Whether an update changed anything that a child's share depends on, besides its type and place.
-- Inherited dates are left out: they are written after the shares that they come from.
CREATE FUNCTION wi._shares_differ(old_item wi.work_items, new_item wi.work_items) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (old_item.state, old_item.health_status, old_item.weight, old_item.milestone,
            nullif(old_item.start_date, old_item.inherited_start_date),
            nullif(old_item.due_date, old_item.inherited_due_date),
            old_item.progress_start, old_item.progress_current, old_item.progress_end)
        IS DISTINCT FROM
        (new_item.state, new_item.health_status, new_item.weight, new_item.milestone,
            nullif(new_item.start_date, new_item.inherited_start_date),
            nullif(new_item.due_date, new_item.inherited_due_date),
            new_item.progress_start, new_item.progress_current, new_item.progress_end)
$$;

-- Takes the old shares out of their parents' sums and puts the new ones in.
CREATE FUNCTION wi._replace_shares(
    old_shares wi.work_item_children[], new_shares wi.work_item_children[]
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_childless bigint[];
BEGIN
    WITH written AS (
        INSERT INTO wi.work_item_rollups AS r
            (work_item_id, weight, completed_weight, progress, children, weighted_children)
        SELECT c.parent_id, coalesce(sum(s.sign * c.weight), 0),
            coalesce(sum(s.sign * c.completed_weight), 0), coalesce(sum(s.sign * c.progress), 0),
            sum(s.sign), coalesce(sum(s.sign) FILTER (WHERE c.weight IS NOT NULL), 0)
        FROM unnest(old_shares || new_shares) WITH ORDINALITY c, LATERAL (
            SELECT CASE WHEN c.ordinality <= cardinality(old_shares) THEN -1 ELSE 1 END) s (sign)
        GROUP BY c.parent_id
        ON CONFLICT (work_item_id) DO UPDATE SET
            weight = r.weight + excluded.weight,
            completed_weight = r.completed_weight + excluded.completed_weight,
            progress = r.progress + excluded.progress,
            children = r.children + excluded.children,
            weighted_children = r.weighted_children + excluded.weighted_children
        RETURNING r.work_item_id, r.children)
    SELECT array_agg(w.work_item_id) INTO v_childless FROM written w WHERE w.children = 0;
    IF v_childless IS NOT NULL THEN
        DELETE FROM wi.work_item_rollups r WHERE r.work_item_id = ANY (v_childless);
    END IF;
END
$$;

CREATE FUNCTION wi._save_shares(shares wi.work_item_children[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- Every row exists. An upsert is a probe for each, where a join would depend on statistics.
    INSERT INTO wi.work_item_children SELECT * FROM unnest(shares)
    ON CONFLICT (work_item_id) DO UPDATE SET
        position = excluded.position, weight = excluded.weight,
        completed_weight = excluded.completed_weight, start_date = excluded.start_date,
        due_date = excluded.due_date, progress = excluded.progress,
        tally_keys = excluded.tally_keys;
END
$$;

-- What the item gives its parent. `share` is its record so far, and `sums` is NULL for a leaf.
CREATE FUNCTION wi._share(
    share wi.work_item_children, item wi.work_items, widgets text[], sums wi.work_item_rollups,
    inherited wi._inherited_dates, milestone wi.timeboxes
) RETURNS wi.work_item_children
LANGUAGE plpgsql STABLE AS $$
BEGIN
    share.weight := CASE WHEN sums.weighted_children > 0 THEN sums.weight ELSE item.weight END;
    share.completed_weight :=
        CASE WHEN item.state = 'closed' THEN share.weight ELSE sums.completed_weight END;
    share.completed_weight := nullif(share.completed_weight, 0);
    share.start_date := least(milestone.start_date,
        coalesce(nullif(item.start_date, item.inherited_start_date), inherited.start_date));
    share.due_date := greatest(milestone.due_date,
        coalesce(nullif(item.due_date, item.inherited_due_date), inherited.due_date));
    share.progress := CASE WHEN 'progress' = ANY (widgets) THEN wi._progress(item, sums) END;
    share.tally_keys := wi._tally_keys(item.type, item.state::text, item.health_status::text,
        item.namespace_id, item.confidential);
    RETURN share;
END
$$;

-- Recomputes the items' shares, then their parents', and so on for as long as any changes.
-- parent_ids are further parents to start the second round with. Returns what the items met on the
-- way inherit; of several entries for one item the last holds.
CREATE FUNCTION wi._pass_shares_up(ids bigint[], parent_ids bigint[]) RETURNS wi._inherited_dates[]
LANGUAGE plpgsql AS $$
DECLARE
    v_row record;
    v_item wi.work_items;
    v_root_id bigint;
    v_type wi._item_type;
    v_inherited wi._inherited_dates;
    v_all_inherited wi._inherited_dates[] := '{}'::wi._inherited_dates[];
    v_before wi.work_item_children;
    v_share wi.work_item_children;
    v_old wi.work_item_children[];
    v_new wi.work_item_children[];
    v_recount boolean;
BEGIN
    WHILE ids <> '{}' LOOP
        v_old := '{}'::wi.work_item_children[];
        v_new := v_old;
        v_recount := false;
        FOR v_row IN
            SELECT i AS item, n.root_id,
                (SELECT c FROM wi.work_item_children c WHERE c.work_item_id = i.id) AS share,
                (SELECT r FROM wi.work_item_rollups r WHERE r.work_item_id = i.id) AS sums,
                -- Not wi._timebox, which raises: a title has no definition while it is renamed.
                (SELECT t FROM wi.timeboxes t
                    WHERE i.milestone IS NOT NULL AND t.namespace_id = ANY (n.traversal_ids)
                        AND t.kind = 'milestone' AND t.key = wi._fold(i.milestone) COLLATE "C"
                    ORDER BY array_position(n.traversal_ids, t.namespace_id) DESC
                    LIMIT 1) AS milestone
            FROM wi.work_items i, LATERAL (
                SELECT n.root_id, n.traversal_ids FROM wi.namespaces n
                WHERE n.id = i.namespace_id LIMIT 1) n
            WHERE i.id = ANY (ids)
            ORDER BY n.root_id, i.type
        LOOP
            v_item := v_row.item;
            -- The type matters only to a parent, and to a leaf with progress.
            IF ((v_row.sums).children IS NOT NULL OR v_item.progress_current IS NOT NULL)
                AND (v_type.name, v_root_id) IS DISTINCT FROM (v_item.type, v_row.root_id)
            THEN
                v_root_id := v_row.root_id;
                v_type := wi._type(v_root_id, v_item.type);
            END IF;

            v_inherited := NULL;
            IF (v_row.sums).children IS NOT NULL AND wi._inherits_dates(v_type) THEN
                v_inherited := wi._dates_of_children(v_item.id);
            END IF;
            IF v_inherited.id IS NOT NULL
                OR coalesce(v_item.inherited_start_date, v_item.inherited_due_date) IS NOT NULL
            THEN
                v_inherited.id := v_item.id;
                v_all_inherited := v_all_inherited || v_inherited;
            END IF;

            v_before := v_row.share;
            CONTINUE WHEN v_before.parent_id IS NULL;
            v_share := wi._share(
                v_before, v_item, v_type.widgets, v_row.sums, v_inherited, v_row.milestone);
            CONTINUE WHEN v_share = v_before;
            v_old := v_old || v_before;
            v_new := v_new || v_share;
            v_recount := v_recount OR v_share.tally_keys <> v_before.tally_keys;
            parent_ids := parent_ids || v_share.parent_id;
        END LOOP;

        IF cardinality(v_new) > 0 THEN
            PERFORM wi._save_shares(v_new), wi._replace_shares(v_old, v_new);
        END IF;
        IF v_recount THEN
            PERFORM wi._replace_tallies(v_old, v_new);
        END IF;
        ids := parent_ids;
        parent_ids := '{}'::bigint[];
    END LOOP;
    RETURN v_all_inherited;
END
$$;
