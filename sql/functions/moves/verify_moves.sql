CREATE FUNCTION wi._verify_moves() RETURNS SETOF wi.violation
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT 'move_backlog', n.id, 'catch-up would not reach all of its items'
    FROM wi.stale_namespaces s
    JOIN wi.namespaces n ON n.id = s.namespace_id
    LEFT JOIN wi.stale_namespaces place
        ON place.namespace_id = n.id AND place.stored_root_id = n.root_id
    WHERE s.root_id <> n.root_id OR place.namespace_id IS NULL OR EXISTS (
        SELECT FROM wi.work_items i
        WHERE i.namespace_id = n.id AND i.iid < least(place.next_iid, place.skipped_iid)
            AND wi._is_behind(i, n));
END
$$;
