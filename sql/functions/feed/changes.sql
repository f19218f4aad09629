-- Up to `wanted` entries from one range of the log. If the position is draining, they are those of
-- the draining transactions.
CREATE FUNCTION wi._feed_entries(
    reader wi._feed_reader, view wi._feed_view, at wi._feed_position, range wi._feed_range,
    wanted integer
) RETURNS wi.change[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_batch integer := wanted;
    v_events wi.work_item_events[];
    v_event wi.work_item_events;
    v_shown wi.change[];
    v_entry wi.change;
    v_entries wi.change[] := '{}'::wi.change[];
BEGIN
    LOOP
        v_events := wi._scan_events(reader, range, v_batch);
        EXIT WHEN cardinality(v_events) = 0;
        v_shown := wi._shown_events(reader, v_events, true);
        FOR v_index IN 1..cardinality(v_events) LOOP
            v_event := v_events[v_index];
            v_entry := v_shown[v_index];
            CONTINUE WHEN v_entry.action IS NULL;
            IF at.draining = '{}' THEN
                CONTINUE WHEN v_event.epoch = view.epoch AND v_event.xid = ANY (view.running);
                at := wi._feed_advanced(at, view, v_event);
            ELSE
                CONTINUE WHEN v_event.xid <> ALL (at.draining);
                at.late_place := v_event.place;
                at.late_id := v_event.id;
            END IF;
            v_entry.cursor := wi._write_feed_cursor((reader.top).id, at);
            v_entries := v_entries || v_entry;
            IF cardinality(v_entries) = wanted THEN
                RETURN v_entries;
            END IF;
        END LOOP;
        EXIT WHEN cardinality(v_events) < v_batch;
        range.low_place := v_event.place;
        range.low_id := v_event.id;
        v_batch := least(v_batch * 2, wi._event_batch());
    END LOOP;
    RETURN v_entries;
END
$$;

-- The entries that the draining transactions put behind the position by committing late.
CREATE FUNCTION wi._late_entries(
    reader wi._feed_reader, view wi._feed_view, at wi._feed_position, wanted integer
) RETURNS wi.change[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_last_id constant bigint := 9223372036854775807;
    v_place bigint;
    v_entries wi.change[] := '{}'::wi.change[];
BEGIN
    FOR v_place IN
        SELECT p.place
        FROM (
            SELECT unnest(at.draining)
            UNION
            SELECT e.place FROM wi.work_item_events e
            WHERE e.xid = ANY (at.draining) AND e.place <> e.xid
        ) p (place)
        WHERE p.place BETWEEN at.late_place AND at.place
        ORDER BY p.place
    LOOP
        v_entries := v_entries || wi._feed_entries(reader, view, at,
            (at.epoch, v_place, CASE v_place WHEN at.late_place THEN at.late_id ELSE 0 END,
                v_place, CASE v_place WHEN at.place THEN at.id ELSE v_last_id END),
            wanted - cardinality(v_entries));
        EXIT WHEN cardinality(v_entries) = wanted;
    END LOOP;
    RETURN v_entries;
END
$$;

-- The next entries after a position: first the late ones, then the log in its order.
CREATE FUNCTION wi._next_entries(
    reader wi._feed_reader, view wi._feed_view, at wi._feed_position, wanted integer
) RETURNS wi.change[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_epochs bigint[] := wi._feed_epochs(view.epoch);
    v_epoch bigint;
    v_entries wi.change[] := '{}'::wi.change[];
BEGIN
    WHILE at.pending <> '{}' AND cardinality(v_entries) < wanted LOOP
        IF at.draining = '{}' THEN
            at.draining := ARRAY(SELECT x FROM unnest(at.pending) x WHERE x <> ALL (view.running));
            EXIT WHEN at.draining = '{}';
        END IF;
        v_entries := v_entries
            || wi._late_entries(reader, view, at, wanted - cardinality(v_entries));
        at.pending := ARRAY(SELECT x FROM unnest(at.pending) x WHERE x <> ALL (at.draining));
        at.draining := '{}'::bigint[];
        at.late_place := 0;
        at.late_id := 0;
    END LOOP;

    FOREACH v_epoch IN ARRAY v_epochs[coalesce(array_position(v_epochs, at.epoch), 1):] LOOP
        EXIT WHEN cardinality(v_entries) = wanted;
        v_entries := v_entries || wi._feed_entries(reader, view, at,
            (v_epoch,
                CASE v_epoch WHEN at.epoch THEN at.place ELSE 0 END,
                CASE v_epoch WHEN at.epoch THEN at.id ELSE 0 END,
                CASE v_epoch WHEN view.epoch THEN view.bound ELSE 9223372036854775807 END, 0),
            wanted - cardinality(v_entries));
    END LOOP;
    RETURN v_entries;
END
$$;

CREATE FUNCTION wi.changes(
    actor bigint, namespace_id bigint, after text DEFAULT NULL, page_size integer DEFAULT 100
) RETURNS SETOF wi.change
LANGUAGE plpgsql STABLE SET timezone = 'UTC' AS $$
DECLARE
    v_reader wi._feed_reader := wi._open_feed(actor, namespace_id);
    v_view wi._feed_view := wi._view_feed();
    v_at wi._feed_position := wi._feed_start(v_view);
    v_lapse record;
    v_ahead boolean;
    v_entries wi.change[];
BEGIN
    PERFORM wi._check_page_size(page_size);
    IF after IS NOT NULL THEN
        v_at := wi._read_feed_cursor(namespace_id, after);
        v_ahead := wi._feed_is_ahead(v_at, v_view);
        PERFORM wi._check_feed_position(v_at, v_view, v_ahead);
        IF v_ahead THEN
            RETURN;
        END IF;
        v_at.issued_in := v_view.epoch;
        v_lapse := wi._feed_lapse(v_reader, v_at);
        v_at := v_lapse.at;
        IF v_lapse.reason IS NOT NULL THEN
            RETURN NEXT (NULL, 'resync', NULL, statement_timestamp(),
                jsonb_build_object('reason', v_lapse.reason),
                wi._write_feed_cursor(namespace_id, v_at))::wi.change;
            page_size := page_size - 1;
        END IF;
    END IF;

    WHILE page_size > 0 LOOP
        v_entries := wi._next_entries(v_reader, v_view, v_at, least(page_size, wi._event_batch()));
        RETURN QUERY SELECT * FROM unnest(v_entries);
        EXIT WHEN cardinality(v_entries) < wi._event_batch();
        page_size := page_size - cardinality(v_entries);
        v_at := wi._read_feed_cursor(namespace_id, (v_entries[cardinality(v_entries)]).cursor);
    END LOOP;
END
$$;

COMMENT ON FUNCTION wi.changes IS
    'The committed changes to items in and below a namespace (NULL for all) that the actor may '
    'see, each once, and each item''s in order. Pass the last row''s cursor as `after`, or keep '
    'the old one if no row came; NULL starts at the oldest. "deleted" and "removed" are '
    'tombstones, and "resync" says to list the items again.';
