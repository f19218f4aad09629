-- The milestone or iteration that a title means at the end of that path: the nearest one.
CREATE FUNCTION wi._timebox(kind wi.timebox_kind, title text, traversal_ids bigint[])
RETURNS wi.timeboxes
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    v_key text := wi._fold(title);
    v_timebox wi.timeboxes;
BEGIN
    SELECT t.* INTO v_timebox FROM wi.timeboxes t
    WHERE t.namespace_id = ANY (traversal_ids) AND t.kind = _timebox.kind AND t.key = v_key
    ORDER BY array_position(traversal_ids, t.namespace_id) DESC
    LIMIT 1;
    IF NOT FOUND THEN
        PERFORM wi._fail('not_found', format('%s %s not found', kind, wi._quote(title)),
            'It must be defined on the item''s namespace or on one above it.');
    END IF;
    RETURN v_timebox;
END
$$;

CREATE FUNCTION wi._apply_planning(item wi.work_items, fields jsonb, traversal_ids bigint[])
RETURNS wi.work_items
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF fields ? 'milestone' THEN
        item.milestone := (wi._timebox(
            'milestone', wi._name('milestone', fields -> 'milestone'), traversal_ids)).title;
    END IF;
    IF fields ? 'iteration' THEN
        item.iteration := (wi._timebox(
            'iteration', wi._name('iteration', fields -> 'iteration'), traversal_ids)).title;
    END IF;
    IF fields ? 'start_date' THEN
        item.start_date := wi._date('start_date', fields -> 'start_date');
    END IF;
    IF fields ? 'due_date' THEN
        item.due_date := wi._date('due_date', fields -> 'due_date');
    END IF;
    IF fields ? 'weight' THEN
        item.weight := wi._integer('weight', fields -> 'weight');
    END IF;
    IF fields ? 'health_status' THEN
        item.health_status := wi._choice('health_status', fields -> 'health_status',
            enum_range(NULL::wi.health_status)::text[])::wi.health_status;
    END IF;
    RETURN item;
END
$$;
