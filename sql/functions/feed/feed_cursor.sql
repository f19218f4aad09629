CREATE FUNCTION wi.feed_cursor(actor bigint, namespace_id bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_reader wi._feed_reader := wi._open_feed(actor, namespace_id);
    v_view wi._feed_view := wi._view_feed();
    v_at wi._feed_position := wi._feed_start(v_view);
    v_epochs bigint[] := wi._feed_epochs(v_view.epoch);
    v_bound bigint;
    v_last wi.work_item_events;
BEGIN
    FOR v_index IN REVERSE cardinality(v_epochs)..1 LOOP
        v_bound := CASE v_epochs[v_index]
            WHEN v_view.epoch THEN v_view.bound ELSE 9223372036854775807 END;
        SELECT e.* INTO v_last FROM wi.work_item_events e
        WHERE e.epoch = v_epochs[v_index] AND e.place < v_bound
            AND (e.epoch <> v_view.epoch OR e.xid <> ALL (v_view.running))
        ORDER BY e.place DESC, e.id DESC
        LIMIT 1;
        IF FOUND THEN
            v_at := wi._feed_advanced(v_at, v_view, v_last);
            EXIT;
        END IF;
    END LOOP;
    -- Steps over whatever retention has removed beyond that event.
    RETURN wi._write_feed_cursor(namespace_id, (wi._feed_lapse(v_reader, v_at)).at);
END
$$;

COMMENT ON FUNCTION wi.feed_cursor IS
    'A cursor for changes that stands at the present. Take it, list the items, then follow the '
    'feed from it.';
