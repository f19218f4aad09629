-- Something that the import changed or left out, and the record where it did.
CREATE FUNCTION wi._import_notice(run wi.imports, what text, at text, amount bigint DEFAULT 1)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.import_records (import_id, kind, key, at, number)
    SELECT run.id, '_notice', left(what, 400), _import_notice.at, amount WHERE amount > 0;
END
$$;

CREATE FUNCTION wi._import_count(run wi.imports, what text, amount bigint DEFAULT 1) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.import_records (import_id, kind, key, number)
    SELECT run.id, '_count', what, amount WHERE amount > 0;
END
$$;

CREATE FUNCTION wi._import_needs(run wi.imports, step text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM wi.import_records r
        WHERE r.import_id = run.id AND r.kind = '_step' AND r.project = '' AND r.key = step);
END
$$;

-- For an exception handler: raises the engine's error again, with the record that caused it.
CREATE FUNCTION wi._import_failed(at text, code text, message text, hint text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail(
        coalesce((SELECT e.name FROM wi.error_codes e WHERE e.code = _import_failed.code),
            'invalid_argument'),
        format('%s: %s', at, message), nullif(hint, ''));
END
$$;

CREATE FUNCTION wi._import_report(run wi.imports) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_outcomes constant jsonb :=
        '{"created": 0, "updated": 0, "unchanged": 0, "skipped": 0}'::jsonb;
    v_counts jsonb;
BEGIN
    SELECT coalesce(jsonb_object_agg(c.key, c.total), '{}') INTO v_counts
    FROM (
        SELECT r.key, sum(r.number) AS total FROM wi.import_records r
        WHERE r.import_id = run.id AND r.kind = '_count'
        GROUP BY r.key) c;

    RETURN (
        SELECT jsonb_object_agg(o, coalesce(v_counts -> o, '0'))
        FROM jsonb_object_keys(v_outcomes) o)
        || jsonb_build_object(
            'path', (SELECT n.path FROM wi.namespaces n WHERE n.id = run.namespace_id),
            'added', v_counts - ARRAY(SELECT jsonb_object_keys(v_outcomes)),
            'notices', ARRAY(
                SELECT jsonb_build_object('what', n.key, 'count', n.total, 'examples', ARRAY(
                    SELECT e.at FROM wi.import_records e
                    WHERE e.import_id = run.id AND e.kind = '_notice' AND e.project = ''
                        AND e.key = n.key
                    ORDER BY e.place
                    LIMIT 5))
                FROM (
                    SELECT r.key, sum(r.number) AS total, min(r.place) AS first
                    FROM wi.import_records r
                    WHERE r.import_id = run.id AND r.kind = '_notice'
                    GROUP BY r.key) n
                ORDER BY n.first));
END
$$;
