CREATE FUNCTION wi._status_disagrees(status text, state wi.state) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail('type_rule',
        format('an item with the status %s cannot be %s', wi._quote(status), state),
        'Give the status or the state; the other follows.');
END
$$;

-- The row after the status and state fields. `before` is the row before any field; it has no id on
-- a create, where any status may be given.
CREATE FUNCTION wi._apply_status(
    before wi.work_items, item wi.work_items, fields jsonb, root_id bigint
) RETURNS wi.work_items
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_status wi.work_item_statuses;
    v_next text[];
BEGIN
    IF fields ? 'status' THEN
        v_status := wi._status(root_id, wi._name('status', fields -> 'status'));
        IF fields ? 'state' AND item.state <> wi._status_state(v_status.category) THEN
            PERFORM wi._status_disagrees(v_status.name, item.state);
        END IF;
        item.status := v_status.name;
        item.state := coalesce(wi._status_state(v_status.category), item.state);
    ELSE
        item.status := wi._fitting_status(root_id, item.status, item.state);
    END IF;

    IF before.id IS NOT NULL AND before.status IS NOT NULL
        AND item.status IS DISTINCT FROM before.status
    THEN
        v_next := (wi._find_status(root_id, before.status)).next;
        -- Clearing a status counts too, or it would be a way round the rule.
        IF v_next IS NOT NULL AND (item.status = ANY (v_next)) IS NOT TRUE THEN
            PERFORM wi._fail('type_rule',
                format('an item cannot go from the status %s to %s',
                    wi._quote(before.status), wi._quote(item.status)),
                coalesce('It can go to: ' || nullif(array_to_string(v_next, ', '), '') || '.',
                    'That status is final.'));
        END IF;
    END IF;
    RETURN item;
END
$$;

-- Keeps status and state together for any writer: whichever was left alone follows the other, and
-- a status that arrives in another root becomes that root's nearest one.
CREATE FUNCTION wi._with_status(before wi.work_items, item wi.work_items) RETURNS wi.work_items
LANGUAGE plpgsql AS $$
DECLARE
    v_root_id bigint;
    v_status wi.work_item_statuses;
BEGIN
    -- The lock waits out a change of the statuses.
    SELECT n.root_id INTO v_root_id FROM wi.namespaces n WHERE n.id = item.namespace_id
    FOR KEY SHARE;
    IF item.status = before.status THEN
        IF item.namespace_id <> before.namespace_id THEN
            v_status := wi._find_status(
                (SELECT n.root_id FROM wi.namespaces n WHERE n.id = before.namespace_id),
                before.status);
        END IF;
        item.status := wi._fitting_status(v_root_id, item.status, item.state, v_status.category);
        RETURN item;
    END IF;

    v_status := wi._status(v_root_id, item.status);
    IF item.state NOT IN (coalesce(before.state, 'opened'), wi._status_state(v_status.category))
    THEN
        PERFORM wi._status_disagrees(v_status.name, item.state);
    END IF;
    item.status := v_status.name;
    item.state := wi._status_state(v_status.category);
    RETURN item;
END
$$;
