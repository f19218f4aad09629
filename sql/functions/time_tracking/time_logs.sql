CREATE FUNCTION wi._time_spent(item_id bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT coalesce(sum(l.seconds), 0) FROM wi.work_item_time_logs l
        WHERE l.work_item_id = item_id);
END
$$;

-- Follows a time log that added `seconds` to the total by being written or deleted.
CREATE FUNCTION wi._time_spent_changed(
    actor bigint, log wi.work_item_time_logs, action text, seconds integer
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_total bigint := wi._time_spent(log.work_item_id);
BEGIN
    IF v_total < 0 THEN
        PERFORM wi._fail('invalid_argument',
            format('the time spent on item %s would be %s seconds', log.work_item_id, v_total),
            'A correction cannot take away more than has been logged.');
    END IF;
    PERFORM wi._record_events(actor, ARRAY[log.work_item_id], action, ARRAY[
        jsonb_build_object('time_log_id', log.id, 'user_id', log.user_id, 'seconds', log.seconds)
            || wi._change('time_spent', to_jsonb(v_total - seconds), to_jsonb(v_total))]);
END
$$;

CREATE FUNCTION wi.log_time(
    actor bigint, item_id bigint, seconds integer, fields jsonb DEFAULT '{}'
) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_log wi.work_item_time_logs;
BEGIN
    fields := wi._object('fields', fields, '{spent_at, summary, user_id}');
    IF wi._required('seconds', seconds) = 0 OR seconds NOT BETWEEN -315360000 AND 315360000 THEN
        PERFORM wi._bad_value('seconds', to_jsonb(seconds), 'other than 0, and within ten years');
    END IF;
    PERFORM wi._write_widget(actor, item_id, 'time_tracking', 'reporter', 'log time');

    INSERT INTO wi.work_item_time_logs AS l (work_item_id, seconds, user_id, spent_at, summary)
    VALUES (item_id, seconds,
        wi._acting_user(actor, 'user_id', wi._id('user_id', fields -> 'user_id'), false),
        coalesce(wi._timestamp('spent_at', fields -> 'spent_at'), clock_timestamp()),
        nullif(wi._text('summary', fields -> 'summary', 4096), ''))
    RETURNING l.* INTO v_log;
    PERFORM wi._time_spent_changed(actor, v_log, 'time_log_added', seconds);
    RETURN v_log.id;
END
$$;

COMMENT ON FUNCTION wi.log_time IS
    'Records time spent on an item, and returns the log''s id. Negative seconds correct the total, '
    'which cannot fall below 0. Fields: spent_at, summary, and for the system actor user_id. '
    'Needs reporter.';

CREATE FUNCTION wi.delete_time_log(actor bigint, id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_log wi.work_item_time_logs;
    v_access wi._item_access;
BEGIN
    PERFORM wi._audience(actor);
    SELECT l.* INTO v_log FROM wi.work_item_time_logs l WHERE l.id = delete_time_log.id;
    PERFORM wi._lock_items(ARRAY[v_log.work_item_id]);
    v_access := (wi._readable_items(actor, ARRAY[v_log.work_item_id]))[1];
    IF v_access.role IS NULL THEN
        PERFORM wi._row_not_found('time log', id);
    END IF;
    PERFORM wi._require_item_widget(v_access, 'time_tracking');
    PERFORM wi._require_role(actor, v_access.role,
        CASE WHEN v_log.user_id = actor THEN 'reporter'::wi.role ELSE 'maintainer' END,
        'delete this time log');

    DELETE FROM wi.work_item_time_logs l WHERE l.id = v_log.id;
    IF NOT FOUND THEN
        PERFORM wi._row_not_found('time log', id);
    END IF;
    PERFORM wi._time_spent_changed(actor, v_log, 'time_log_deleted', -v_log.seconds);
END
$$;

COMMENT ON FUNCTION wi.delete_time_log IS
    'Deletes a time log. Reporters may delete their own, and maintainers any.';

CREATE FUNCTION wi.list_time_logs(
    actor bigint, item_id bigint, page_size integer DEFAULT 100, after text DEFAULT NULL
) RETURNS TABLE (
    id bigint, user_id bigint, seconds integer, spent_at timestamptz, summary text, cursor text
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ordering text := concat('time logs ', item_id);
    v_after record := wi._after_time(v_ordering, after, '-infinity');
BEGIN
    PERFORM wi._read_widget(actor, item_id, 'time_tracking'), wi._check_page_size(page_size);
    RETURN QUERY
    SELECT l.id, l.user_id, l.seconds, l.spent_at, l.summary,
        wi._time_cursor(v_ordering, l.spent_at, l.id)
    FROM wi.work_item_time_logs l
    WHERE l.work_item_id = item_id AND (l.spent_at, l.id) > (v_after.at, v_after.id)
    ORDER BY l.spent_at, l.id
    LIMIT page_size;
END
$$;

COMMENT ON FUNCTION wi.list_time_logs IS 'An item''s time logs, by when the time was spent.';
