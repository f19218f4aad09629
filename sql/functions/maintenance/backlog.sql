CREATE FUNCTION wi.backlog() RETURNS TABLE (work text, amount bigint, oldest timestamptz)
LANGUAGE plpgsql STABLE SET enable_seqscan = on AS $$
BEGIN
    RETURN QUERY
    SELECT unnest('{moved namespaces, moved items}'::text[]),
        unnest(ARRAY[count(*), coalesce(sum(b.items_behind), 0)::bigint]), min(b.moved_at)
    FROM wi.move_backlog b;
    RETURN QUERY SELECT 'expired history', b.amount, b.oldest FROM wi._history_backlog() b;
    -- An event has the day that it counts for, but not the time at which it was queued.
    RETURN QUERY SELECT 'usage events', count(*), NULL::timestamptz FROM wi.usage_events e;
    RETURN QUERY SELECT 'legacy changes', count(*), min(q.queued_at) FROM wi.adoption_queue q
    HAVING count(*) > 0;
END
$$;

COMMENT ON FUNCTION wi.backlog IS
    'One row for each kind of work that maintain() does: how much is waiting, and since when.';
