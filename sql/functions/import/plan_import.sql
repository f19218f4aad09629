-- The last record of that kind and key, if there is one.
CREATE FUNCTION wi._import_record(run wi.imports, kind text, project text, key text) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT r.record FROM wi.import_records r
        WHERE r.import_id = run.id AND r.kind = _import_record.kind
            AND r.project = _import_record.project AND r.key = _import_record.key
        ORDER BY r.place DESC
        LIMIT 1);
END
$$;

-- Leaves one record for each key. Pages of an API overlap, so the newest copy of an item counts.
CREATE FUNCTION wi._drop_repeated_records(run wi.imports) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_key record;
    v_record record;
    v_kept record;
BEGIN
    FOR v_key IN
        SELECT r.project, r.key FROM wi.import_records r
        WHERE r.import_id = run.id AND r.kind = 'item'
        GROUP BY r.project, r.key HAVING count(*) > 1
    LOOP
        FOR v_record IN
            SELECT r.place, r.turn, r.at, r.record ? 'keyless' AS keyless,
                r.record ->> 'title' AS title,
                r.record ->> 'created_at' AS created_at,
                row_number() OVER (ORDER BY r.place) AS occurrence,
                row_number() OVER (
                    ORDER BY wi._timestamp('updated_at', r.record -> 'updated_at') DESC NULLS LAST,
                        r.place DESC) AS age
            FROM wi.import_records r
            WHERE r.import_id = run.id AND r.kind = 'item'
                AND r.project = v_key.project AND r.key = v_key.key
            ORDER BY age
        LOOP
            IF v_record.age = 1 THEN
                v_kept := v_record;
            END IF;
            IF v_record.keyless THEN
                UPDATE wi.import_records r SET key = r.key || '/' || v_record.occurrence
                WHERE r.turn = v_record.turn AND v_record.occurrence > 1;
            ELSIF v_record.title <> v_kept.title
                AND (v_record.created_at = v_kept.created_at) IS NOT TRUE
            THEN
                PERFORM wi._fail('already_exists',
                    format('%s and %s are different items with the same key %s',
                        v_record.at, v_kept.at, wi._quote(v_key.key)));
            ELSIF v_record.age > 1 THEN
                DELETE FROM wi.import_records r WHERE r.turn = v_record.turn;
                PERFORM wi._import_notice(run, 'repeated records gave way to their newest copy',
                    v_record.at);
            END IF;
        END LOOP;
    END LOOP;
END
$$;

-- Numbers and keys repeat between trackers. Taking another project's #1 for an update of this
-- one's would overwrite it.
CREATE FUNCTION wi._require_same_project(run wi.imports, project text, project_id bigint)
RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_found record;
BEGIN
    SELECT count(*) AS matched, count(*) FILTER (WHERE m.foreign) AS foreign,
        bool_or(m.dated) AS dated, min(m.at) FILTER (WHERE m.foreign) AS at
    INTO v_found
    FROM (
        SELECT r.at, o.fields ? 'created_at' AND r.record ->> 'created_at' IS NOT NULL AS dated,
            o.fields -> 'title' <> r.record -> 'title'
                AND (o.fields -> 'created_at' = r.record -> 'created_at') IS NOT TRUE AS foreign
        FROM wi.import_records r, LATERAL (
            SELECT o.fields FROM wi.import_origins o
            WHERE o.project_id = _require_same_project.project_id AND o.key = r.key
                AND o.work_item_id IS NOT NULL
            OFFSET 0) o
        WHERE r.import_id = run.id AND r.kind = 'item' AND r.project = _require_same_project.project
        LIMIT 1000) m;

    IF v_found.foreign * 2 > v_found.matched AND (v_found.dated OR v_found.matched > 1) THEN
        PERFORM wi._fail('already_exists',
            format('%s: an earlier import into %s has the same keys for other items',
                v_found.at, wi._quote(run.path)),
            'This looks like another project. Import it into a path of its own.');
    END IF;
END
$$;

-- An item that moved since an earlier export has another key, and is still the one imported then.
CREATE FUNCTION wi._follow_moved_records(run wi.imports) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_moved record;
BEGIN
    FOR v_moved IN
        SELECT r.at, r.key, wi._imported_project_id(run, r.project) AS project_id,
            f ->> 'number' AS former_key,
            wi._imported_project_id(run, f ->> 'project') AS former_project_id
        FROM wi.import_records r, jsonb_path_query(r.record, '$.transitions.former_numbers[*]') f
        WHERE r.import_id = run.id AND r.kind = 'item'
    LOOP
        UPDATE wi.import_origins o SET project_id = v_moved.project_id, key = v_moved.key
        WHERE o.project_id = v_moved.former_project_id AND o.key = v_moved.former_key
            AND NOT EXISTS (
                SELECT FROM wi.import_origins taken
                WHERE taken.project_id = v_moved.project_id AND taken.key = v_moved.key);
        IF FOUND THEN
            PERFORM wi._import_notice(run, 'not carried over: moves to another namespace',
                v_moved.at);
        END IF;
    END LOOP;
END
$$;

-- All that needs the whole file, before any item is written.
CREATE FUNCTION wi._plan_import(run wi.imports) RETURNS wi.imports
LANGUAGE plpgsql AS $$
BEGIN
    IF wi._import_record(run, 'export', '', 'pywi') -> 'version' <> '1' THEN
        PERFORM wi._fail('invalid_argument',
            'the export is in a later format than this pywi reads');
    END IF;
    PERFORM wi._drop_repeated_records(run);
    PERFORM wi._match_imported_users(run);
    run := wi._import_projects(run);
    IF run.source = 'pywi' THEN
        PERFORM wi._follow_moved_records(run);
    END IF;
    PERFORM wi._import_scheme(run);
    PERFORM wi._import_definitions(run);
    RETURN run;
END
$$;
