CREATE FUNCTION wi.item_history(
    actor bigint, id bigint, page_size integer DEFAULT 100, after text DEFAULT NULL,
    newest_first boolean DEFAULT false
) RETURNS SETOF wi.change
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_reader wi._feed_reader := wi._open_feed(actor, NULL);
    v_ordering text := concat('history ', id, CASE WHEN newest_first THEN ' backwards' END);
    v_parts text[] := wi._cursor_parts(v_ordering, after, '^[0-9]{1,9}(\.[0-9]{1,18}){2}$');
    v_era integer :=
        coalesce(v_parts[1]::integer, CASE WHEN newest_first THEN 2147483647 ELSE 0 END);
    v_place bigint := coalesce(v_parts[2]::bigint, 0);
    v_id bigint := coalesce(v_parts[3]::bigint, 0);
    v_left integer := page_size;
    v_batch integer := least(page_size, wi._event_batch());
    v_events wi.work_item_events[];
    v_shown wi.change[];
    v_entry wi.change;
BEGIN
    PERFORM wi._check_page_size(page_size);
    PERFORM wi._authorize_item(actor, id);
    LOOP
        v_events := CASE WHEN newest_first THEN ARRAY(
            SELECT e FROM wi.work_item_events e
            WHERE e.work_item_id = item_history.id
                AND (e.era, e.place, e.id) < (v_era, v_place, v_id)
            ORDER BY e.era DESC, e.place DESC, e.id DESC
            LIMIT v_batch)
        ELSE ARRAY(
            SELECT e FROM wi.work_item_events e
            WHERE e.work_item_id = item_history.id
                AND (e.era, e.place, e.id) > (v_era, v_place, v_id)
            ORDER BY e.era, e.place, e.id
            LIMIT v_batch)
        END;
        v_shown := wi._shown_events(v_reader, v_events, false);
        FOR v_index IN 1..cardinality(v_events) LOOP
            v_era := (v_events[v_index]).era;
            v_place := (v_events[v_index]).place;
            v_id := (v_events[v_index]).id;
            v_entry := v_shown[v_index];
            CONTINUE WHEN v_entry.action IS NULL OR v_left = 0;
            v_entry.cursor := wi._cursor(v_ordering, concat_ws('.', v_era, v_place, v_id));
            v_left := v_left - 1;
            RETURN NEXT v_entry;
        END LOOP;
        EXIT WHEN v_left = 0 OR cardinality(v_events) < v_batch;
    END LOOP;
END
$$;

COMMENT ON FUNCTION wi.item_history IS
    'Who changed what in an item, from and to, oldest first unless newest_first. Anyone who may '
    'read the item may call it; internal notes, other users'' to-dos and items that the actor may '
    'not read are left out.';
