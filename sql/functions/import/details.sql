-- A subscription, reaction, time log, to-do or test report that no earlier import has brought.
CREATE TYPE wi._imported_detail AS (
    item_id bigint,
    kind text,
    key text,
    user_id bigint,
    value jsonb
);

CREATE FUNCTION wi._new_details(item wi._imported_item, item_id bigint, users jsonb, lists jsonb)
RETURNS wi._imported_detail[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT (item_id, d.kind, d.key, users ->> d.user_key, d.value)::wi._imported_detail
        FROM (
            SELECT l.key AS kind, e.value, e.place,
                coalesce(e.value ->> 'user', e.value #>> '{}') AS user_key,
                -- Without times, which another time zone changes.
                wi._text_digest(concat(l.key, same.value,
                    row_number() OVER (PARTITION BY l.key, same.value ORDER BY e.place))) AS key
            FROM jsonb_each(lists) l,
                jsonb_array_elements(l.value) WITH ORDINALITY e (value, place),
                LATERAL (SELECT CASE WHEN jsonb_typeof(e.value) = 'object'
                    THEN e.value - '{created_at, spent_at}'::text[] ELSE e.value END) same (value)
        ) d
        WHERE ((item.origin).details ? d.key) IS NOT TRUE
        ORDER BY d.kind, d.place);
END
$$;

-- These go straight into their tables, so that data which an export's types hide is kept too.
CREATE FUNCTION wi._insert_details(run wi.imports, details wi._imported_detail[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.work_item_reactions (work_item_id, user_id, note_id, emoji)
    SELECT d.item_id, d.user_id, n.id,
        wi._fold(wi._required('emoji', wi._name('emoji', d.value -> 'emoji')))
    FROM unnest(details) d
    LEFT JOIN LATERAL (
        SELECT n.id FROM wi.work_item_notes n
        WHERE n.id = (d.value -> 'note_id')::bigint AND n.work_item_id = d.item_id
        LIMIT 1) n ON true
    WHERE d.kind = 'reactions' AND d.user_id IS NOT NULL
        AND (n.id IS NOT NULL OR NOT d.value ? 'note_id')
    ON CONFLICT DO NOTHING;

    INSERT INTO wi.work_item_time_logs (work_item_id, user_id, seconds, spent_at, summary)
    SELECT d.item_id, d.user_id, wi._integer('seconds', d.value -> 'seconds', -2147483647),
        coalesce(wi._timestamp('spent_at', d.value -> 'spent_at'), statement_timestamp()),
        wi._text('summary', d.value -> 'summary')
    FROM unnest(details) d
    WHERE d.kind = 'timelogs' AND d.value -> 'seconds' IS DISTINCT FROM '0';

    INSERT INTO wi.work_item_todos (work_item_id, user_id, created_at, done, reason)
    SELECT d.item_id, d.user_id,
        coalesce(wi._timestamp('created_at', d.value -> 'created_at'), statement_timestamp()),
        wi._boolean('done', d.value -> 'done') IS TRUE, wi._name('reason', d.value -> 'reason')
    FROM unnest(details) d
    WHERE d.kind = 'todos' AND d.user_id IS NOT NULL
    ON CONFLICT DO NOTHING;

    INSERT INTO wi.work_item_test_reports (work_item_id, author_id, created_at, passed, summary)
    SELECT d.item_id, d.user_id,
        coalesce(wi._timestamp('created_at', d.value -> 'created_at'), statement_timestamp()),
        wi._choice('result', d.value -> 'result', '{passed, failed}') = 'passed',
        wi._text('summary', d.value -> 'summary')
    FROM unnest(details) d
    WHERE d.kind = 'test_reports';

    PERFORM wi._import_count(run, d.kind, count(*)) FROM unnest(details) d GROUP BY d.kind;
    INSERT INTO wi.import_records (import_id, kind, key) VALUES (run.id, '_step', 'resync');
END
$$;

-- Writes what hangs off the items, and returns for each what wi.import_origins.details is to be.
-- A rerun adds what is new in the source, and never brings back what was removed here.
CREATE FUNCTION wi._import_details(run wi.imports, items wi._imported_item[], ids bigint[])
RETURNS jsonb[]
LANGUAGE plpgsql AS $$
DECLARE
    v_kinds constant text[] :=
        '{subscribers, unsubscribed, reactions, timelogs, todos, test_reports}'::text[];
    v_users jsonb := wi._import_users(run, ARRAY(
        SELECT jsonb_path_query(i.record, p.path) #>> '{}'
        FROM unnest(items) i, (VALUES
            ('subscribers', '$.subscribers[*]'::jsonpath), ('unsubscribed', '$.unsubscribed[*]'),
            ('notes', '$.notes[*].author'), ('notes', '$.notes[*].last_edited_by'),
            ('notes', '$.notes[*].reactions[*].user'), ('reactions', '$.reactions[*].user'),
            ('timelogs', '$.timelogs[*].user'), ('todos', '$.todos[*].user'),
            ('test_reports', '$.test_reports[*].user')) p (key, path)
        WHERE i.record ? p.key));
    v_item wi._imported_item;
    v_kind text;
    v_lists jsonb;
    v_written record;
    v_spent bigint;
    v_new wi._imported_detail[];
    v_details wi._imported_detail[] := '{}'::wi._imported_detail[];
    v_notes wi.work_item_notes[] := '{}'::wi.work_item_notes[];
    v_known jsonb;
    v_all jsonb[] := '{}'::jsonb[];
BEGIN
    FOR v_index IN 1..cardinality(items) LOOP
        v_item := items[v_index];
        v_known := coalesce((v_item.origin).details, '{}');
        v_lists := '{}'::jsonb;
        IF v_item.record ?| v_kinds THEN
            FOREACH v_kind IN ARRAY v_kinds LOOP
                IF NOT wi._is_empty(v_item.record -> v_kind) THEN
                    v_lists := v_lists || jsonb_build_object(v_kind, v_item.record -> v_kind);
                END IF;
            END LOOP;
        END IF;
        IF NOT wi._is_empty(v_item.record -> 'notes') THEN
            v_written := wi._import_notes(run, v_item, ids[v_index], v_users);
            v_notes := v_notes || v_written.notes;
            v_known := v_known || v_written.known;
            IF v_written.reactions <> '[]' THEN
                v_lists := v_lists || jsonb_build_object(
                    'reactions', coalesce(v_lists -> 'reactions', '[]') || v_written.reactions);
            END IF;
        END IF;
        IF v_lists <> '{}' THEN
            v_new := wi._new_details(v_item, ids[v_index], v_users, v_lists);
            v_details := v_details || v_new;
            FOR v_place IN 1..cardinality(v_new) LOOP
                v_known := v_known || jsonb_build_object((v_new[v_place]).key, true);
                IF (v_new[v_place]).kind = 'timelogs' THEN
                    v_known := v_known || jsonb_build_object('logged',
                        coalesce((v_known -> 'logged')::bigint, 0) + wi._integer(
                            'seconds', (v_new[v_place]).value -> 'seconds', -2147483647));
                END IF;
            END LOOP;
        END IF;
        -- A file that has only the total gets one log of what the single logs of other files do not
        -- account for, and one of each later difference.
        IF v_item.record ->> 'time_spent' IS NOT NULL
            OR v_lists ? 'timelogs' AND v_known ? 'time_spent'
        THEN
            v_spent := coalesce(wi._integer('time_spent', v_item.record -> 'time_spent')
                - coalesce((v_known -> 'logged')::bigint, 0), 0);
            IF v_spent <> coalesce((v_known -> 'time_spent')::bigint, 0) THEN
                v_details := v_details || (ids[v_index], 'timelogs', NULL, NULL, jsonb_build_object(
                    'seconds', v_spent - coalesce((v_known -> 'time_spent')::bigint, 0),
                    'spent_at', v_item.record -> 'updated_at'))::wi._imported_detail;
                v_known := v_known || jsonb_build_object('time_spent', v_spent);
            END IF;
        END IF;
        v_all[v_index] := nullif(v_known, '{}');
    END LOOP;

    -- Before the notes, whose authors are subscribed unless they have chosen otherwise.
    INSERT INTO wi.work_item_subscriptions (work_item_id, user_id, subscribed)
    SELECT d.item_id, d.user_id, d.kind = 'subscribers' FROM unnest(v_details) d
    WHERE d.kind IN ('subscribers', 'unsubscribed') AND d.user_id IS NOT NULL
    ON CONFLICT DO NOTHING;
    IF cardinality(v_notes) > 0 THEN
        INSERT INTO wi.work_item_notes SELECT n.* FROM unnest(v_notes) n;
        PERFORM wi._import_count(run, 'notes', cardinality(v_notes));
    END IF;
    IF cardinality(v_details) > 0 THEN
        PERFORM wi._insert_details(run, v_details);
    END IF;
    RETURN v_all;
END
$$;
