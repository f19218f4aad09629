CREATE FUNCTION wi.create_milestone(
    actor bigint, namespace_id bigint, title text, fields jsonb DEFAULT '{}'
) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    RETURN wi._create_timebox(actor, 'milestone', namespace_id, title, fields);
END
$$;

COMMENT ON FUNCTION wi.create_milestone IS
    'Defines a milestone for a namespace and those below it, and returns its id. Fields: '
    'description, start_date, due_date, state. Needs reporter.';

CREATE FUNCTION wi.list_milestones(
    actor bigint, namespace_id bigint, state text DEFAULT NULL, page_size integer DEFAULT 100,
    after text DEFAULT NULL
) RETURNS SETOF wi.timebox_row
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM wi._list_timeboxes(actor, 'milestone', namespace_id, state, page_size, after);
END
$$;

COMMENT ON FUNCTION wi.list_milestones IS
    'The milestones that items in a namespace can use, by due date and then title: its own and '
    'those from above, the nearest of each title.';

CREATE FUNCTION wi.update_milestone(actor bigint, id bigint, fields jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._update_timebox(actor, 'milestone', id, fields);
END
$$;

COMMENT ON FUNCTION wi.update_milestone IS
    'Changes a milestone''s title, description, state, start_date or due_date. Needs reporter. '
    'A new title is written to the items that use it, and needs READ COMMITTED.';

CREATE FUNCTION wi.delete_milestone(actor bigint, id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._delete_timebox(actor, 'milestone', id);
END
$$;

COMMENT ON FUNCTION wi.delete_milestone IS
    'Deletes a milestone, and takes its items out of it. Needs reporter and READ COMMITTED.';
