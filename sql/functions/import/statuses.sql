-- The fields that give an item that status. Its state never changes to suit a status of the same
-- name here, so a status that is closed here and open there gets a twin.
CREATE FUNCTION wi._import_status(run wi.imports, name text, state text, category text)
RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    v_status record;
    v_closed boolean := coalesce(state = 'closed', category IN ('done', 'canceled'), false);
BEGIN
    SELECT s.name, s.state::text INTO v_status
    FROM wi.list_statuses(wi.system_actor(), run.root_id) s
    WHERE wi._fold(s.name) = wi._fold(_import_status.name);
    IF NOT FOUND THEN
        IF (v_closed = (category IN ('done', 'canceled'))) IS NOT TRUE THEN
            category := CASE WHEN v_closed THEN 'done' ELSE 'to_do' END;
        END IF;
        PERFORM wi.create_status(wi.system_actor(), run.root_id, name, category);
        PERFORM wi._import_notice(run, 'statuses were added', name);
    ELSIF v_status.state <> state THEN
        name := name || CASE WHEN v_closed THEN ' (closed)' ELSE ' (open)' END;
    ELSE
        RETURN jsonb_build_object('status', v_status.name, 'state', v_status.state);
    END IF;
    RETURN wi._import_status(run, name, state, category);
END
$$;

-- {"state status" as the records spell them: the fields to use}.
CREATE FUNCTION wi._import_statuses(run wi.imports, items wi._imported_item[]) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    v_used record;
    v_statuses jsonb := '{}'::jsonb;
BEGIN
    FOR v_used IN
        SELECT i.record ->> 'status' AS name, i.record ->> 'state' AS state,
            max(i.record ->> 'status_category') AS category
        FROM unnest(items) i
        WHERE i.record ->> 'status' IS NOT NULL
        GROUP BY 1, 2 ORDER BY count(*) DESC, 1, 2
    LOOP
        v_statuses := v_statuses || jsonb_build_object(concat(v_used.state, ' ', v_used.name),
            wi._import_status(run, v_used.name,
                wi._choice('state', to_jsonb(v_used.state), '{opened, closed}'), v_used.category));
    END LOOP;
    RETURN v_statuses;
END
$$;
