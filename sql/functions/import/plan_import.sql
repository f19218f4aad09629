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
    PERFORM wi._follow_moved_records(run);
    PERFORM wi._import_scheme(run);
    PERFORM wi._import_definitions(run);
    RETURN run;
END
$$;
