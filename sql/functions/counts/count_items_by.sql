-- What items can be grouped by, and the filter key that selects one group.
CREATE FUNCTION wi._groupings() RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
    SELECT '{"state": "state", "type": "types", "status": "status", "label": "labels",
        "assignee": "assignees", "milestone": "milestone", "iteration": "iteration",
        "health_status": "health_status"}'::jsonb
$$;

CREATE FUNCTION wi._grouping(group_by text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF wi._groupings() ? group_by THEN
        RETURN group_by;
    END IF;
    RETURN wi._required('group_by', wi._choice('group_by', to_jsonb(group_by),
        ARRAY(SELECT jsonb_object_keys(wi._groupings()))));
END
$$;

CREATE FUNCTION wi.count_items_by(
    actor bigint, namespace_id bigint, group_by text, filter jsonb DEFAULT '{}'
) RETURNS SETOF wi.item_count
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_counts wi.item_count[] := wi._counts(actor, namespace_id, filter, wi._grouping(group_by));
BEGIN
    RETURN QUERY SELECT * FROM unnest(v_counts) c ORDER BY c.total DESC, c.value COLLATE "C";
END
$$;

COMMENT ON FUNCTION wi.count_items_by IS
    'Counts the items that list_items would give, by state, type, status, label, assignee, '
    'milestone, iteration or health_status, largest group first. An item counts once for each of '
    'its labels or assignees. A NULL value is the items that have none; empty groups are left out.';
