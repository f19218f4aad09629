CREATE FUNCTION wi.backlog() RETURNS TABLE (work text, amount bigint, oldest timestamptz)
LANGUAGE plpgsql STABLE SET enable_seqscan = on AS $$
BEGIN
    RETURN QUERY SELECT 'moved namespaces', count(*), min(s.moved_at) FROM wi.stale_namespaces s;
END
$$;

COMMENT ON FUNCTION wi.backlog IS
    'One row for each kind of work that maintain() does: how much is waiting, and since when.';
