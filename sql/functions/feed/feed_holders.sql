CREATE FUNCTION wi.feed_holders()
RETURNS TABLE (transaction_id bigint, pid integer, started_at timestamptz, holds_back text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_snapshot pg_snapshot := pg_current_snapshot();
BEGIN
    IF pg_is_in_recovery() THEN
        RETURN QUERY
        SELECT pg_snapshot_xmin(v_snapshot)::text::bigint, NULL::integer, NULL::timestamptz,
            'the feed on this standby'
        WHERE pg_snapshot_xmin(v_snapshot) < pg_snapshot_xmax(v_snapshot);
    ELSE
        RETURN QUERY
        SELECT x::text::bigint, a.pid, coalesce(a.xact_start, p.prepared),
            'the feed on standbys, and retention'
        FROM pg_snapshot_xip(v_snapshot) x
        LEFT JOIN pg_stat_activity a ON a.backend_xid = x::xid
        LEFT JOIN pg_prepared_xacts p ON p.transaction = x::xid
        ORDER BY x;
    END IF;
END
$$;

COMMENT ON FUNCTION wi.feed_holders IS
    'The open writing transactions, in any database, that a later one has overtaken; oldest first. '
    'Nothing holds back the feed on a primary. A standby''s feed, and retention, stop at the '
    'oldest of these. started_at is NULL if the install''s owner may not see that session.';
