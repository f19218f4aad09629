CREATE FUNCTION wi._update_timebox(actor bigint, kind text, id bigint, fields jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi._definitions := wi._authorize_definition(actor, kind, id);
    v_new wi.timeboxes;
    v_ids bigint[];
BEGIN
    fields := wi._object('fields', fields, '{title, description, state, start_date, due_date}');
    IF (wi._apply_timebox_fields(v_new, fields)).title = v_old.title THEN
        fields := fields - 'title';
    END IF;
    -- Epics inherit the dates of their children's milestones.
    v_old := wi._lock_definition(actor, kind, id,
        fields ? 'title' OR kind = 'milestone' AND fields ?| '{start_date, due_date}');
    v_new := wi._apply_timebox_fields((SELECT t FROM wi.timeboxes t WHERE t.id = v_old.id), fields);
    IF v_new.title <> v_old.title THEN
        PERFORM wi._require_free_title(v_old, v_new.title);
        v_ids := wi._lock_items_using(v_old);
        PERFORM wi._retitle_hidden(v_old, v_new.title);
    END IF;

    -- One statement, so that no trigger sees items and definition under different titles.
    WITH definition AS (
        UPDATE wi.timeboxes t
        SET title = v_new.title, description = v_new.description, state = v_new.state,
            start_date = v_new.start_date, due_date = v_new.due_date
        WHERE t.id = v_old.id
    )
    UPDATE wi.work_items i
    SET milestone = CASE v_old.kind WHEN 'milestone' THEN v_new.title ELSE i.milestone END,
        iteration = CASE v_old.kind WHEN 'iteration' THEN v_new.title ELSE i.iteration END,
        lock_version = i.lock_version + 1, updated_by_id = actor
    WHERE i.id = ANY (v_ids);
END
$$;

CREATE FUNCTION wi._delete_timebox(actor bigint, kind text, id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi._definitions := wi._lock_definition(actor, kind, id, true);
    v_ids bigint[] := wi._lock_items_using(v_old);
BEGIN
    UPDATE wi.work_items i
    SET milestone = CASE WHEN v_old.kind <> 'milestone' THEN i.milestone END,
        iteration = CASE WHEN v_old.kind <> 'iteration' THEN i.iteration END,
        lock_version = i.lock_version + 1, updated_by_id = actor
    WHERE i.id = ANY (v_ids);
    PERFORM wi._retitle_hidden(v_old, NULL);
    DELETE FROM wi.timeboxes t WHERE t.id = v_old.id;
END
$$;
