-- Writes the rows back. The caller has locked them, and has raised lock_version if an actor made
-- the change (see wi._edited).
CREATE FUNCTION wi._save_items(items wi.work_items[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE wi.work_items i SET
        namespace_id = s.namespace_id, iid = s.iid, type = s.type, title = s.title,
        state = s.state, status = s.status, confidential = s.confidential,
        author_id = s.author_id, created_at = s.created_at, closed_at = s.closed_at,
        updated_at = s.updated_at, updated_by_id = s.updated_by_id, lock_version = s.lock_version,
        assignee_ids = s.assignee_ids, labels = s.labels,
        milestone = s.milestone, iteration = s.iteration,
        start_date = s.start_date, due_date = s.due_date,
        inherited_start_date = s.inherited_start_date, inherited_due_date = s.inherited_due_date,
        progress_start = s.progress_start, progress_current = s.progress_current,
        progress_end = s.progress_end,
        weight = s.weight, health_status = s.health_status,
        color = s.color, time_estimate = s.time_estimate,
        parent_id = s.parent_id
    FROM unnest(items) s
    WHERE i.id = s.id;
END
$$;

-- The row, marked as just edited by the actor.
CREATE FUNCTION wi._edited(actor bigint, item wi.work_items) RETURNS wi.work_items
LANGUAGE plpgsql STABLE AS $$
BEGIN
    item.lock_version := item.lock_version + 1;
    item.updated_by_id := actor;
    item.updated_at := statement_timestamp();
    RETURN item;
END
$$;

CREATE FUNCTION wi._require_version(item wi.work_items, lock_version jsonb) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF wi._integer('lock_version', lock_version) <> item.lock_version THEN
        PERFORM wi._fail('stale_version',
            format('item %s is at lock_version %s, not %s',
                item.id, item.lock_version, lock_version),
            'Read the item again, and apply your change to that.');
    END IF;
END
$$;

-- The one path by which fields are changed: fields[n] applies to ids[n], and no id comes twice.
-- Returns the lock versions. An item that the fields leave as it was is not written at all.
CREATE FUNCTION wi._update_items(actor bigint, ids bigint[], fields jsonb[]) RETURNS integer[]
LANGUAGE plpgsql AS $$
DECLARE
    v_accesses wi._item_access[];
    v_access wi._item_access;
    v_fields jsonb;
    v_type wi._item_type;
    v_root_id bigint;
    v_item wi.work_items;
    v_changed boolean;
    v_old wi._item_access[] := '{}'::wi._item_access[];
    v_new wi.work_items[] := '{}'::wi.work_items[];
    v_versions integer[] := '{}'::integer[];
BEGIN
    PERFORM wi._lock_items(ids || wi._requested_parents(fields));
    v_accesses := wi._authorize_items(actor, ids, 'guest', 'edit items');

    FOR v_index IN 1..cardinality(ids) LOOP
        v_access := v_accesses[v_index];
        v_fields := wi._object('fields', fields[v_index]);
        IF ((v_access.item).type = v_type.name AND (v_access.namespace).root_id = v_root_id)
            IS NOT TRUE
        THEN
            v_root_id := (v_access.namespace).root_id;
            v_type := wi._type(v_root_id, (v_access.item).type);
        END IF;

        v_item := wi._apply_fields(actor, v_access, v_type, v_fields - 'lock_version');
        IF v_fields ? 'lock_version' THEN
            PERFORM wi._require_version(v_item, v_fields -> 'lock_version');
        END IF;

        v_changed := v_item <> v_access.item;
        IF v_fields ? 'description' THEN
            v_changed := wi._write_description(actor, v_item, v_fields -> 'description')
                OR v_changed;
        END IF;
        IF v_fields ? 'custom' THEN
            v_changed := wi._write_custom(actor, v_access, v_fields -> 'custom') OR v_changed;
        END IF;

        IF v_changed THEN
            v_item := wi._edited(actor, v_item);
            v_item.updated_at :=
                coalesce(wi._timestamp('updated_at', v_fields -> 'updated_at'), v_item.updated_at);
            v_old := v_old || v_access;
            v_new := v_new || v_item;
        END IF;
        v_versions := v_versions || v_item.lock_version;
    END LOOP;

    IF cardinality(v_new) > 0 THEN
        PERFORM wi._save_items(v_new);
        PERFORM wi._track_updates(actor, v_old, v_new);
    END IF;
    RETURN v_versions;
END
$$;

CREATE FUNCTION wi.update_item(actor bigint, id bigint, fields jsonb) RETURNS integer
LANGUAGE plpgsql AS $$
BEGIN
    RETURN (wi._update_items(actor, ARRAY[id], ARRAY[fields]))[1];
END
$$;

COMMENT ON FUNCTION wi.update_item IS
    'Changes an item''s fields and returns its lock version. An absent field stays as it is, and '
    'null clears one. With lock_version, the update is refused if the item has changed since. '
    'The author and assignees may change title, description and state; the rest needs reporter.';
