CREATE FUNCTION wi._import_transitions(run wi.imports, item wi._imported_item) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_given jsonb := item.record -> 'transitions';
    v_row wi.work_item_transitions;
BEGIN
    v_row.work_item_id := (item.origin).work_item_id;
    v_row.moved_to_id := wi._referenced_item(run, item, v_given -> 'moved_to');
    v_row.duplicated_to_id := wi._referenced_item(run, item, v_given -> 'duplicated_to');
    v_row.promoted_to_epic_id := wi._referenced_item(run, item, v_given -> 'promoted_to');
    IF coalesce(v_row.moved_to_id, v_row.duplicated_to_id, v_row.promoted_to_epic_id) IS NOT NULL
    THEN
        INSERT INTO wi.work_item_transitions VALUES (v_row.*);
        PERFORM wi._record_events(wi.system_actor(), ARRAY[v_row.work_item_id], 'updated',
            ARRAY[wi._differences('{}', to_jsonb(v_row) - 'work_item_id')]);
    END IF;

    INSERT INTO wi.retired_numbers (namespace_id, iid, work_item_id)
    SELECT f.namespace_id, f.iid, (item.origin).work_item_id
    FROM (
        SELECT (wi._import_record(run, '_project', '', wi._import_project_key(n ->> 'project'))
                -> 'namespace_id')::bigint,
            wi._integer(item.at || ': a former number', n -> 'number', 1, 999999999999999)
        FROM unnest(wi._array(item.at || ': former_numbers', v_given -> 'former_numbers', 10000)) n
    ) f (namespace_id, iid)
    WHERE f.iid <= (SELECT c.last_iid FROM wi.namespace_counters c
        WHERE c.namespace_id = f.namespace_id)
        AND wi._item_numbered(f.namespace_id, f.iid) IS NULL
    ON CONFLICT DO NOTHING;
END
$$;
