CREATE FUNCTION wi._tallies_json(tallies wi.work_item_tallies[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_build_object(
            'rolled_up_counts', coalesce(jsonb_object_agg(s.subject, jsonb_build_object(
                'all', s.opened + s.closed, 'opened', s.opened, 'closed', s.closed
            )) FILTER (WHERE s.opened + s.closed > 0), '{}'),
            'rolled_up_health', '{"on_track": 0, "needs_attention": 0, "at_risk": 0}'::jsonb
                || coalesce(
                    jsonb_object_agg(s.subject, s.health) FILTER (WHERE s.health > 0), '{}'))
        FROM (
            SELECT wi._tally_subject(t.key) AS subject,
                coalesce(sum(t.total) FILTER (WHERE starts_with(t.key, 'opened:')), 0) AS opened,
                coalesce(sum(t.total) FILTER (WHERE starts_with(t.key, 'closed:')), 0) AS closed,
                sum(t.total) FILTER (WHERE starts_with(t.key, 'health:')) AS health
            FROM unnest(tallies) t GROUP BY 1) s);
END
$$;

-- The totals over what the actor may read below an item that has children.
CREATE FUNCTION wi._totals_json(actor bigint, access wi._item_access, sums wi.work_item_rollups)
RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_doubtful jsonb := wi._doubtful_keys(actor, access);
    v_visible record;
    v_tallies wi.work_item_tallies[] := ARRAY(
        SELECT t FROM wi.work_item_tallies t
        WHERE t.work_item_id = sums.work_item_id AND NOT starts_with(t.key, 'in'));
BEGIN
    IF v_doubtful IS NOT NULL THEN
        v_visible := wi._without_hidden(actor, v_doubtful, sums);
        sums := v_visible.sums;
        v_tallies := v_tallies || wi._subtree_tallies(v_visible.hidden, -1);
    END IF;
    IF sums.weighted_children = 0 THEN
        sums.weight := NULL;
        sums.completed_weight := NULL;
    END IF;
    RETURN wi._tallies_json(v_tallies) || jsonb_build_object('child_count', sums.children,
        'rolled_up_weight', sums.weight, 'rolled_up_completed_weight', sums.completed_weight);
END
$$;

-- The keys of get_item that depend on an item's children, for the widgets that its type has.
CREATE FUNCTION wi._rollups_json(actor bigint, access wi._item_access, item_type wi._item_type)
RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_item wi.work_items := access.item;
    v_sums wi.work_item_rollups;
    v_json jsonb := '{
        "child_count": 0, "rolled_up_counts": {},
        "rolled_up_weight": null, "rolled_up_completed_weight": null,
        "rolled_up_health": {"on_track": 0, "needs_attention": 0, "at_risk": 0}
    }'::jsonb;
BEGIN
    SELECT r.* INTO v_sums FROM wi.work_item_rollups r WHERE r.work_item_id = v_item.id;
    IF FOUND THEN
        v_json := wi._totals_json(actor, access, v_sums);
    END IF;

    IF 'hierarchy' <> ALL (item_type.widgets) THEN
        v_json := v_json - '{child_count, rolled_up_counts}'::text[];
    END IF;
    IF 'weight' <> ALL (item_type.widgets) THEN
        v_json := v_json - '{rolled_up_weight, rolled_up_completed_weight}'::text[];
    END IF;
    IF 'health_status' <> ALL (item_type.widgets) THEN
        v_json := v_json - 'rolled_up_health';
    END IF;
    IF 'progress' = ANY (item_type.widgets) THEN
        v_json := v_json || jsonb_build_object('progress', wi._progress(v_item, v_sums));
    END IF;
    IF wi._inherits_dates(item_type) THEN
        v_json := v_json || wi._inherited_dates_json(actor, v_item);
    END IF;
    RETURN v_json;
END
$$;

CREATE FUNCTION wi.get_rollups(actor bigint, id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_access wi._item_access := wi._authorize_item(actor, id);
BEGIN
    RETURN wi._rollups_json(
        actor, v_access, wi._type((v_access.namespace).root_id, (v_access.item).type));
END
$$;

COMMENT ON FUNCTION wi.get_rollups IS
    'The keys of get_item that depend on an item''s children, as far as its type has their '
    'widgets: child_count, rolled_up_counts, rolled_up_weight, rolled_up_completed_weight, '
    'rolled_up_health, progress and inherited dates. Counts, weights and health cover only what '
    'the actor may read. For anyone who can read the item.';
