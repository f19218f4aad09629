CREATE FUNCTION wi._check_title(title text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF length(title) > 1024 THEN
        PERFORM wi._fail('limit_exceeded',
            format('title has %s characters; the limit is 1024', length(title)));
    ELSIF title IS NULL
        OR title ~ '^[\u0001- \u007f-\u00a0\u2000-\u200f\u2028-\u202f\u205f\u2060\u3000\ufeff]*$'
    THEN
        PERFORM wi._fail('invalid_argument', 'title must not be blank');
    END IF;
END
$$;

CREATE FUNCTION wi._apply_core(item wi.work_items, fields jsonb) RETURNS wi.work_items
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF fields ? 'title' THEN
        item.title := wi._text('title', fields -> 'title');
        PERFORM wi._check_title(item.title);
    END IF;
    IF fields ? 'state' THEN
        item.state := wi._required('state',
            wi._choice('state', fields -> 'state', '{opened, closed}')::wi.state);
    END IF;
    IF fields ? 'confidential' THEN
        item.confidential := coalesce(wi._boolean('confidential', fields -> 'confidential'), false);
    END IF;
    RETURN item;
END
$$;

-- What an import knows of an item's past. A null number or time means "as usual".
CREATE FUNCTION wi._apply_origin(item wi.work_items, fields jsonb) RETURNS wi.work_items
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_iid bigint := wi._integer('iid', fields -> 'iid', 1, 999999999999999);
BEGIN
    IF v_iid <> item.iid THEN
        PERFORM wi._fail('invalid_argument', 'iid can be given only when an item is created');
    END IF;
    item.iid := coalesce(v_iid, item.iid);
    IF fields ? 'author_id' THEN
        item.author_id := wi._id('author_id', fields -> 'author_id');
    END IF;
    IF fields ? 'closed_by_id' THEN
        IF item.id IS NOT NULL THEN
            PERFORM wi._fail('invalid_argument',
                'closed_by_id can be given only when an item is created');
        END IF;
        item.closed_by_id := wi._id('closed_by_id', fields -> 'closed_by_id');
        IF item.closed_by_id <> wi.system_actor()
            AND NOT EXISTS (SELECT FROM wi.users u WHERE u.id = item.closed_by_id)
        THEN
            PERFORM wi._row_not_found('user', item.closed_by_id);
        END IF;
    END IF;
    item.created_at :=
        coalesce(wi._timestamp('created_at', fields -> 'created_at'), item.created_at);
    item.updated_at :=
        coalesce(wi._timestamp('updated_at', fields -> 'updated_at'), item.updated_at);
    IF fields -> 'closed_at' <> 'null' THEN
        item.closed_at := wi._timestamp('closed_at', fields -> 'closed_at');
        IF item.state <> 'closed' THEN
            PERFORM wi._fail('invalid_argument', 'closed_at is given, but the item is not closed');
        END IF;
    END IF;
    RETURN item;
END
$$;

-- The item's row as the fields leave it, for a create (no id yet) and an update alike. Widgets that
-- keep their data in other tables check and write it once the row exists.
CREATE FUNCTION wi._apply_fields(
    actor bigint, access wi._item_access, item_type wi._item_type, fields jsonb
) RETURNS wi.work_items
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_touched text[] := wi._check_fields(actor, access, item_type, fields);
    v_item wi.work_items := wi._apply_core(access.item, fields);
BEGIN
    IF 'labels' = ANY (v_touched) THEN
        v_item.labels := wi._edited_labels(v_item.labels, fields, (access.namespace).traversal_ids);
    END IF;
    IF 'assignees' = ANY (v_touched) THEN
        v_item.assignee_ids := wi._edited_assignees(v_item.assignee_ids, fields);
    END IF;
    IF v_touched && '{milestone, iteration, start_and_due_date, weight, health_status}' THEN
        v_item := wi._apply_planning(v_item, fields, (access.namespace).traversal_ids);
    END IF;
    IF 'start_and_due_date' = ANY (v_touched) AND wi._inherits_dates(item_type) THEN
        v_item := wi._fix_or_inherit_dates(v_item, fields);
    END IF;
    IF 'hierarchy' = ANY (v_touched) THEN
        v_item.parent_id := wi._edited_parent_id(actor, v_item, fields -> 'parent_id');
    END IF;
    IF 'progress' = ANY (v_touched) THEN
        v_item := wi._apply_progress(v_item, fields);
    END IF;
    IF 'color' = ANY (v_touched) THEN
        v_item.color := wi._color('color', fields -> 'color');
    END IF;
    IF 'time_tracking' = ANY (v_touched) THEN
        v_item.time_estimate := wi._integer('time_estimate', fields -> 'time_estimate');
    END IF;
    IF 'status' = ANY (v_touched) OR v_item.status IS NOT NULL AND fields ? 'state' THEN
        v_item := wi._apply_status(access.item, v_item, fields, (access.namespace).root_id);
    END IF;
    IF 'origin' = ANY (v_touched) THEN
        v_item := wi._apply_origin(v_item, fields);
    END IF;
    RETURN v_item;
END
$$;
