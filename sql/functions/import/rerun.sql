-- A rerun merges three ways: what was last imported, what the record says now, and the item as it
-- stands. Only what changed in the source and not here is written.

CREATE FUNCTION wi._note_local_edits(run wi.imports, at text, keys text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._import_notice(run, 'edits made here were kept over changes in the source',
        at || ', ' || k)
    FROM unnest(keys) k;
END
$$;

-- The fields of update_item that bring one item up to date.
CREATE FUNCTION wi._import_changes(run wi.imports, item wi._imported_item, fields jsonb)
RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    v_base jsonb := (item.origin).fields;
    v_row wi.work_items := wi._follow_imported_type(run, item, fields ->> 'type');
    v_here jsonb := wi._import_snapshot(wi._own_fields(v_row, run.root_id));
    v_merged record;
    v_changes jsonb;
BEGIN
    v_merged := wi._merge_values(v_base, wi._import_snapshot(
        fields - '{type, labels, assignees, custom, created_at, updated_at, closed_at}'::text[]),
            v_here);
    PERFORM wi._note_local_edits(run, item.at, v_merged.edited);
    v_changes := v_merged.changes || wi._merge_list('labels', v_base, fields)
        || wi._merge_list('assignees', v_base, fields)
        || wi._merge_custom(run, item, fields -> 'custom', v_here -> 'custom');
    IF v_changes ? 'description' THEN
        v_changes := v_changes || jsonb_build_object('description', fields -> 'description');
    END IF;

    -- These go in pairs, so an edit of either keeps both.
    IF v_merged.edited && '{state, status}' OR v_changes ? 'status'
        AND wi._comparable('state', v_here -> 'state') <> wi._comparable('state', v_base -> 'state')
        AND v_here -> 'state' <> fields -> 'state'
    THEN
        v_changes := v_changes - '{state, status}'::text[];
    END IF;
    v_here := v_here || v_changes;
    IF v_here ->> 'due_date' < v_here ->> 'start_date' COLLATE "C" THEN
        v_changes := v_changes - '{start_date, due_date}'::text[];
        PERFORM wi._note_local_edits(run, item.at, '{dates}');
    END IF;

    IF fields ->> 'created_at' IS DISTINCT FROM v_base ->> 'created_at' THEN
        v_changes := v_changes || jsonb_build_object('created_at', fields -> 'created_at');
    END IF;
    IF v_here ->> 'state' = 'closed'
        AND fields ->> 'closed_at' IS DISTINCT FROM v_base ->> 'closed_at'
    THEN
        v_changes := v_changes || jsonb_build_object('closed_at', fields -> 'closed_at');
    END IF;
    IF fields ->> 'updated_at' IS DISTINCT FROM v_base ->> 'updated_at' AND (
        v_row.updated_at = wi._timestamp('updated_at', v_base -> 'updated_at')
        OR v_row.updated_at < wi._timestamp('updated_at', fields -> 'updated_at'))
    THEN
        v_changes := v_changes || jsonb_build_object('updated_at', fields -> 'updated_at');
    END IF;
    RETURN v_changes - wi._lacking_fields(wi._type(run.root_id, v_row.type));
END
$$;

CREATE FUNCTION wi._skip_imported(run wi.imports, item wi._imported_item, reason text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._import_count(run, 'skipped');
    PERFORM wi._import_notice(run, 'records were skipped, since ' || reason, item.at);
END
$$;

-- How long after its creation an item was last changed. Unlike the time itself, this stays the
-- same when a file is read again in another time zone.
CREATE FUNCTION wi._imported_age(fields jsonb, other jsonb) RETURNS interval
LANGUAGE sql STABLE AS $$
    SELECT wi._timestamp('updated_at', fields -> 'updated_at') - CASE
        WHEN fields ->> 'created_at' IS NULL OR other ->> 'created_at' IS NULL THEN 'epoch'
        ELSE wi._timestamp('created_at', fields -> 'created_at')
    END
$$;

CREATE FUNCTION wi._update_imported(run wi.imports, items wi._imported_item[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_item wi._imported_item;
    v_namespace wi.namespaces;
    v_items wi._imported_item[] := '{}'::wi._imported_item[];
    v_ids bigint[] := '{}'::bigint[];
    v_fields jsonb[];
    v_changes jsonb[] := '{}'::jsonb[];
    v_details jsonb[];
BEGIN
    PERFORM wi._lock_items(ARRAY(SELECT (i.origin).work_item_id FROM unnest(items) i));
    FOREACH v_item IN ARRAY items LOOP
        SELECT n.* INTO v_namespace
        FROM wi.work_items i JOIN wi.namespaces n ON n.id = i.namespace_id
        WHERE i.id = (v_item.origin).work_item_id;
        IF v_namespace.root_id IS DISTINCT FROM run.root_id THEN
            PERFORM wi._skip_imported(run, v_item, 'their items have left this root');
        ELSIF wi._imported_age(v_item.record, (v_item.origin).fields)
            < wi._imported_age((v_item.origin).fields, v_item.record)
        THEN
            PERFORM wi._skip_imported(run, v_item, 'a newer copy was imported before');
        ELSE
            v_item.namespace_id := v_namespace.id;
            v_items := v_items || v_item;
            v_ids := v_ids || (v_item.origin).work_item_id;
        END IF;
    END LOOP;
    IF cardinality(v_ids) = 0 THEN
        RETURN;
    END IF;

    v_fields := wi._import_fields(run, v_items, false);
    FOR v_index IN 1..cardinality(v_ids) LOOP
        v_fields[v_index] :=
            wi._with_cleared_custom(run, (v_items[v_index]).origin.fields, v_fields[v_index]);
        v_changes := v_changes || wi._import_changes(run, v_items[v_index], v_fields[v_index]);
    END LOOP;
    v_details := wi._import_details(run, v_items, v_ids);
    PERFORM wi._import_aliases(v_items, v_ids);
    PERFORM wi._update_items(wi.system_actor(), v_ids, v_changes);

    FOR v_index IN 1..cardinality(v_ids) LOOP
        v_item := v_items[v_index];
        UPDATE wi.import_origins o
        SET digest = v_item.digest, source_id = coalesce(v_item.record ->> 'id', o.source_id),
            details = v_details[v_index],
            fields = jsonb_strip_nulls(o.fields || wi._import_snapshot(v_fields[v_index])
                || jsonb_build_object('custom',
                    coalesce(o.fields -> 'custom', '{}') || (v_fields[v_index] -> 'custom')))
        WHERE o.project_id = v_item.project_id AND o.key = v_item.key;
        PERFORM wi._import_count(run, CASE
            WHEN v_changes[v_index] <> '{}'
                OR v_details[v_index] IS DISTINCT FROM (v_item.origin).details
                OR v_fields[v_index] -> 'type' <> (v_item.origin).fields -> 'type'
            THEN 'updated' ELSE 'unchanged' END);
    END LOOP;
END
$$;
