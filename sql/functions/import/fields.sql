-- The keys of an item record that are not fields of create_item.
CREATE FUNCTION wi._import_envelope() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT '{
        key, project, id, number, alias, keyless, author, closed_by, status_category,
        parent, position, links, transitions, hidden, last_edited_at, last_edited_by,
        notes, reactions, timelogs, time_spent, subscribers, unsubscribed, todos, test_reports
    }'::text[]
$$;

CREATE FUNCTION wi._is_empty(value jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT value IS NULL OR value IN ('null', '[]', '{}', '""')
$$;

-- Other trackers allow some things that this one does not.
CREATE FUNCTION wi._mended_fields(run wi.imports, at text, fields jsonb, lacks text[]) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    v_key text;
    v_points numeric;
BEGIN
    IF jsonb_typeof(fields -> 'weight') = 'number' THEN
        v_points := (fields -> 'weight')::numeric;
        IF v_points % 1 <> 0 OR v_points < 0 OR 'weight' = ANY (lacks) THEN
            fields := fields || jsonb_build_object(
                'weight', CASE WHEN v_points > 0 AND 'weight' <> ALL (lacks)
                    THEN ceil(v_points) END,
                'custom', coalesce(nullif(fields -> 'custom', 'null'), '{}')
                    || jsonb_build_object('Points', v_points));
            PERFORM wi._import_notice(run,
                'points that a weight cannot hold are in the custom field "Points"', at);
        END IF;
    END IF;
    IF fields ?| lacks THEN
        FOREACH v_key IN ARRAY lacks LOOP
            IF NOT wi._is_empty(fields -> v_key) THEN
                PERFORM wi._import_notice(run, format(
                    'not carried over: %s, whose widget the type %s lacks here',
                    v_key, fields -> 'type'), at);
            END IF;
        END LOOP;
        fields := fields - lacks;
    END IF;

    IF fields ->> 'due_date' < fields ->> 'start_date' COLLATE "C" THEN
        fields := fields || '{"start_date": null}';
        PERFORM wi._import_notice(run, 'not carried over: start dates after their due date', at);
    END IF;
    IF fields ? 'closed_at' AND fields ->> 'state' IS DISTINCT FROM 'closed' THEN
        fields := fields - 'closed_at';
    END IF;
    IF strpos(fields ->> 'labels', '::') > 0 THEN
        PERFORM wi._import_notice(run,
            'not carried over: labels that share a scope with a later one',
            at, count(l.key) - count(DISTINCT wi._label_scope(l.key)))
        FROM (
            SELECT DISTINCT wi._fold(t) FROM unnest(wi._names('labels', fields -> 'labels', 200)) t
        ) l (key)
        WHERE strpos(l.key, '::') > 0;
    END IF;
    RETURN fields;
END
$$;

CREATE FUNCTION wi._imported_user_ids(users jsonb, name text, keys jsonb) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_key jsonb;
    v_ids bigint[] := '{}'::bigint[];
BEGIN
    FOREACH v_key IN ARRAY wi._array(name, keys, 10000) LOOP
        v_ids := v_ids || (users ->> (v_key #>> '{}'))::bigint;
    END LOOP;
    RETURN array_remove(v_ids, NULL);
END
$$;

-- The records as fields of create_item, with their type. Defines all that they need.
CREATE FUNCTION wi._import_fields(run wi.imports, items wi._imported_item[], creating boolean)
RETURNS jsonb[]
LANGUAGE plpgsql AS $$
DECLARE
    v_users jsonb := wi._import_users(run, ARRAY(
        SELECT jsonb_path_query(
            jsonb_build_array(i.record -> 'author', i.record -> 'closed_by',
                i.record -> 'assignees'),
            'lax $[*][*]') #>> '{}'
        FROM unnest(items) i));
    v_types jsonb := wi._import_types(run, items);
    v_statuses jsonb := wi._import_statuses(run, items);
    v_item wi._imported_item;
    v_record jsonb;
    v_type jsonb;
    v_own jsonb;
    v_fields jsonb;
    v_all jsonb[] := '{}'::jsonb[];
BEGIN
    PERFORM wi._import_timeboxes(run, items);
    FOREACH v_item IN ARRAY items LOOP
        v_record := v_item.record;
        v_type := v_types -> coalesce(v_record ->> 'type', 'issue');
        v_own := '{}'::jsonb;
        IF creating OR v_record ? 'type' THEN
            v_own := jsonb_build_object('type', v_type -> 'name');
        END IF;
        IF v_record ? 'author' THEN
            v_own := v_own || jsonb_build_object('author_id', v_users -> (v_record ->> 'author'));
        END IF;
        IF creating AND v_record ->> 'closed_by' IS NOT NULL THEN
            v_own := v_own
                || jsonb_build_object('closed_by_id', v_users -> (v_record ->> 'closed_by'));
        END IF;
        IF NOT wi._is_empty(v_record -> 'assignees') THEN
            v_own := v_own || jsonb_build_object('assignees',
                wi._imported_user_ids(v_users, 'assignees', v_record -> 'assignees'));
        END IF;
        IF v_record ->> 'status' IS NOT NULL THEN
            v_own := v_own
                || (v_statuses -> concat(v_record ->> 'state', ' ', v_record ->> 'status'));
        END IF;
        IF v_item.hide THEN
            v_own := v_own || '{"confidential": true}';
        END IF;
        IF creating AND v_record ->> 'updated_at' IS NULL THEN
            v_own := v_own || jsonb_build_object('updated_at',
                coalesce(v_record ->> 'closed_at', v_record ->> 'created_at'));
        END IF;
        IF creating AND v_record ->> 'created_at' IS NULL THEN
            v_own := v_own || jsonb_build_object('created_at',
                coalesce(v_record ->> 'closed_at', v_record ->> 'updated_at'));
        END IF;

        v_fields := wi._mended_fields(run, v_item.at, (v_record - wi._import_envelope()) || v_own,
            (v_type ->> 'lacks')::text[]);
        v_all := v_all || CASE WHEN creating THEN jsonb_strip_nulls(v_fields) ELSE v_fields END;
    END LOOP;
    RETURN wi._import_custom(run, items, v_all);
END
$$;
