CREATE FUNCTION wi.create_iteration(
    actor bigint, namespace_id bigint, title text, fields jsonb DEFAULT '{}'
) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    RETURN wi._create_timebox(actor, 'iteration', namespace_id, title, fields);
END
$$;

COMMENT ON FUNCTION wi.create_iteration IS
    'Defines an iteration for a namespace and those below it, and returns its id. Fields: '
    'description, start_date, due_date, state. Needs reporter.';

CREATE FUNCTION wi.list_iterations(
    actor bigint, namespace_id bigint, state text DEFAULT NULL, page_size integer DEFAULT 100,
    after text DEFAULT NULL
) RETURNS SETOF wi.timebox_row
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM wi._list_timeboxes(actor, 'iteration', namespace_id, state, page_size, after);
END
$$;

COMMENT ON FUNCTION wi.list_iterations IS
    'The iterations that items in a namespace can use, by due date and then title: its own and '
    'those from above, the nearest of each title.';

CREATE FUNCTION wi.update_iteration(actor bigint, id bigint, fields jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._update_timebox(actor, 'iteration', id, fields);
END
$$;

COMMENT ON FUNCTION wi.update_iteration IS
    'Changes an iteration''s title, description, state, start_date or due_date. Needs reporter. '
    'A new title is written to the items that use it, and needs READ COMMITTED.';

CREATE FUNCTION wi.delete_iteration(actor bigint, id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._delete_timebox(actor, 'iteration', id);
END
$$;

COMMENT ON FUNCTION wi.delete_iteration IS
    'Deletes an iteration, and takes its items out of it. Needs reporter and READ COMMITTED.';
