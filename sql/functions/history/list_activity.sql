-- The events that the reader is shown, in their order. One user's own are left out, and so are
-- ranks, which every drag on a board changes.
CREATE FUNCTION wi._activity_rows(
    reader wi._feed_reader, events wi.work_item_events[], ordering text
) RETURNS wi.activity_row[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_shown wi.change[] := wi._shown_events(reader, events, false);
BEGIN
    RETURN ARRAY(
        SELECT (s.item_id, wi._reference(i.path, i.iid), i.title, s.action, s.actor_id,
            s.occurred_at, s.data - 'rank',
            wi._cursor(ordering, e.epoch::text || '.' || e.place::text || '.' || e.id::text)
        )::wi.activity_row
        FROM unnest(v_shown) WITH ORDINALITY s
        JOIN unnest(events) WITH ORDINALITY e USING (ordinality)
        LEFT JOIN LATERAL (
            SELECT i.iid, i.title, (SELECT n.path FROM wi.namespaces n WHERE n.id = i.namespace_id)
            FROM wi.work_items i WHERE i.id = s.item_id LIMIT 1) i ON true
        WHERE s.action IS NOT NULL AND e.user_id IS NULL
            AND (s.action <> 'updated' OR s.data - 'rank' <> '{}')
        ORDER BY ordinality);
END
$$;

CREATE FUNCTION wi.list_activity(
    actor bigint, namespace_id bigint, page_size integer DEFAULT 20, after text DEFAULT NULL
) RETURNS SETOF wi.activity_row
LANGUAGE plpgsql STABLE ROWS 20 AS $$
DECLARE
    v_scope wi._feed_reader := wi._open_feed(actor, namespace_id);
    -- An entry may name a namespace outside the scope, such as where an item came from.
    v_reader wi._feed_reader := wi._open_feed(actor, NULL);
    v_ordering text := concat('activity ', namespace_id);
    v_after bigint[] :=
        wi._cursor_parts(v_ordering, after, '^-?[0-9]{1,18}(\.[0-9]{1,18}){2}$')::bigint[];
    v_epochs bigint[] := wi._feed_epochs(wi._current_epoch());
    v_index integer := CASE WHEN after IS NULL
        THEN cardinality(v_epochs) ELSE array_position(v_epochs, v_after[1]) END;
    v_place bigint := v_after[2];
    v_id bigint := v_after[3];
    v_batch integer := least(page_size, wi._event_batch());
    v_events wi.work_item_events[];
    v_rows wi.activity_row[];
BEGIN
    PERFORM wi._check_page_size(page_size);
    WHILE v_index > 0 AND page_size > 0 LOOP
        v_events := wi._scan_item_events(v_scope,
            (v_epochs[v_index], 0, 0,
                coalesce(v_place, 9223372036854775807), coalesce(v_id - 1, 0)),
            true, v_batch);
        v_rows := (wi._activity_rows(v_reader, v_events, v_ordering))[:page_size];
        RETURN QUERY SELECT * FROM unnest(v_rows);
        page_size := page_size - cardinality(v_rows);

        -- A short batch ends its epoch, and leaves these NULL for the one before it.
        v_place := (v_events[v_batch]).place;
        v_id := (v_events[v_batch]).id;
        v_index := v_index - (v_id IS NULL)::integer;
        v_batch := least(v_batch * 2, wi._event_batch());
    END LOOP;
END
$$;

COMMENT ON FUNCTION wi.list_activity IS
    'A page of what happened to the items in and below a namespace (NULL for all), newest first: '
    'the entries of item_history that the actor may see, also of deleted items, without ranks, '
    'subscriptions and to-dos. Pass the last row''s cursor as after for older ones.';
