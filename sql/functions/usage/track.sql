CREATE FUNCTION wi.track(
    event text,
    user_id bigint,
    occurred_at timestamptz DEFAULT now(),
    namespace_id bigint DEFAULT NULL,
    type text DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_event text := (wi._usage_counter(event, 'event')).name;
    v_root bigint := wi._usage_root(namespace_id);
    v_type text := wi._usage_type(type);
    v_day date := wi._utc_day(coalesce(occurred_at, now()));
BEGIN
    PERFORM wi._required('user_id', user_id);
    PERFORM wi._check_usage_day(v_day);
    INSERT INTO wi.usage_events (user_id, root_id, day, event, type)
    VALUES (track.user_id, v_root, v_day, v_event, v_type);
END
$$;

COMMENT ON FUNCTION wi.track(text, bigint, timestamptz, bigint, text) IS
'Records that a user caused an event, on the UTC day of occurred_at (NULL means now), which may be '
'long past. user_id is any bigint. With namespace_id the event also counts for that namespace''s '
'root; type is an item type''s name, for aggregates that are narrowed to types. Only appends, and '
'never waits for another writer. Takes no actor: it is for the application''s backend.';
