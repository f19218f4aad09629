CREATE FUNCTION wi._apply_timebox_fields(timebox wi.timeboxes, fields jsonb) RETURNS wi.timeboxes
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF fields ? 'title' THEN
        timebox.title := wi._required('title', wi._name('title', fields -> 'title'));
        timebox.key := wi._fold(timebox.title);
    END IF;
    IF fields ? 'description' THEN
        timebox.description := nullif(wi._text('description', fields -> 'description'), '');
    END IF;
    IF fields ? 'state' THEN
        timebox.state := wi._required('state',
            wi._choice('state', fields -> 'state', '{opened, closed}')::wi.state);
    END IF;
    IF fields ? 'start_date' THEN
        timebox.start_date := wi._date('start_date', fields -> 'start_date');
    END IF;
    IF fields ? 'due_date' THEN
        timebox.due_date := wi._date('due_date', fields -> 'due_date');
    END IF;
    IF timebox.due_date < timebox.start_date THEN
        PERFORM wi._fail('invalid_argument', format('due_date %s is before start_date %s',
            to_jsonb(timebox.due_date), to_jsonb(timebox.start_date)));
    END IF;
    RETURN timebox;
END
$$;

CREATE FUNCTION wi._create_timebox(
    actor bigint, kind wi.timebox_kind, namespace_id bigint, title text, fields jsonb
) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_new wi.timeboxes;
BEGIN
    v_new := wi._apply_timebox_fields(v_new, jsonb_build_object('title', title, 'state', 'opened')
        || wi._object('fields', fields, '{description, state, start_date, due_date}'));
    v_new.kind := kind;
    v_new.namespace_id := namespace_id;
    PERFORM wi._authorize_namespace(actor, namespace_id, 'reporter', format('manage %ss', kind));
    -- The trigger would need the subtree then, and two callers that strengthen a lock deadlock.
    IF wi._hides_other_dates(v_new) THEN
        PERFORM wi._lock_subtree(namespace_id);
    ELSE
        PERFORM wi._lock_namespaces(ARRAY[namespace_id]);
    END IF;
    PERFORM wi._authorize_namespace(actor, namespace_id, 'reporter', format('manage %ss', kind));

    INSERT INTO wi.timeboxes AS t
        (namespace_id, kind, title, description, state, start_date, due_date)
    VALUES (namespace_id, kind, v_new.title, v_new.description, v_new.state, v_new.start_date,
        v_new.due_date)
    ON CONFLICT DO NOTHING
    RETURNING t.id INTO v_new.id;
    IF NOT FOUND THEN
        PERFORM wi._title_taken(kind::text, v_new.title);
    END IF;
    RETURN v_new.id;
END
$$;
