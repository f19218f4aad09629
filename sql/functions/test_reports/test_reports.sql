CREATE FUNCTION wi._test_result(passed boolean) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN passed THEN 'passed' ELSE 'failed' END
$$;

CREATE FUNCTION wi._verification_status(item_id bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce((
        SELECT CASE WHEN r.passed THEN 'satisfied' ELSE 'failed' END
        FROM wi.work_item_test_reports r WHERE r.work_item_id = item_id
        ORDER BY r.created_at DESC, r.id DESC LIMIT 1), 'unverified');
END
$$;

CREATE FUNCTION wi._test_reports_json(item_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN jsonb_build_object('test_reports_count',
        (SELECT count(*) FROM wi.work_item_test_reports r WHERE r.work_item_id = item_id));
END
$$;

CREATE FUNCTION wi.add_test_report(
    actor bigint, item_id bigint, result text, fields jsonb DEFAULT '{}'
) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_before text;
    v_id bigint;
BEGIN
    fields := wi._object('fields', fields, '{summary, author_id, created_at}');
    result := wi._required('result', wi._choice('result', to_jsonb(result), '{passed, failed}'));
    PERFORM wi._write_widget(actor, item_id, 'test_reports', 'reporter', 'add test reports');
    v_before := wi._verification_status(item_id);

    INSERT INTO wi.work_item_test_reports AS r
        (work_item_id, passed, author_id, created_at, summary)
    VALUES (item_id, result = 'passed',
        wi._acting_user(actor, 'author_id', wi._id('author_id', fields -> 'author_id'), false),
        wi._given_created_at(actor, fields), nullif(wi._text('summary', fields -> 'summary'), ''))
    RETURNING r.id INTO v_id;
    PERFORM wi._record_events(actor, ARRAY[item_id], 'test_report_added', ARRAY[
        jsonb_build_object('test_report_id', v_id, 'result', result)
            || wi._change('verification_status',
                to_jsonb(v_before), to_jsonb(wi._verification_status(item_id)))]);
    RETURN v_id;
END
$$;

COMMENT ON FUNCTION wi.add_test_report IS
    'Records that a test of an item passed or failed, and returns the report''s id. The latest '
    'report makes verification_status satisfied or failed. Fields: summary, and for the system '
    'actor author_id and created_at. Needs reporter.';

CREATE FUNCTION wi.list_test_reports(
    actor bigint, item_id bigint, page_size integer DEFAULT 100, after text DEFAULT NULL
) RETURNS TABLE (
    id bigint, result text, author_id bigint, created_at timestamptz, summary text, cursor text
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ordering text := concat('test reports ', item_id);
    v_after record := wi._after_time(v_ordering, after, 'infinity');
BEGIN
    PERFORM wi._read_widget(actor, item_id, 'test_reports'), wi._check_page_size(page_size);
    RETURN QUERY
    SELECT r.id, wi._test_result(r.passed), r.author_id, r.created_at, r.summary,
        wi._time_cursor(v_ordering, r.created_at, r.id)
    FROM wi.work_item_test_reports r
    WHERE r.work_item_id = item_id AND (r.created_at, r.id) < (v_after.at, v_after.id)
    ORDER BY r.created_at DESC, r.id DESC
    LIMIT page_size;
END
$$;

COMMENT ON FUNCTION wi.list_test_reports IS 'An item''s test reports, newest first.';
