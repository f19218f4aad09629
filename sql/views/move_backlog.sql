CREATE VIEW wi.move_backlog AS
SELECT n.id AS namespace_id, n.path, n.root_id, s.moved_at,
    (SELECT count(*) FROM wi.work_items i
        WHERE i.namespace_id = n.id AND i.iid >= s.first_iid
            AND i.traversal_key <> n.traversal_key
    ) AS items_behind
FROM (
    SELECT s.namespace_id, min(s.moved_at) AS moved_at,
        max(least(s.next_iid, s.skipped_iid)) AS first_iid
    FROM wi.stale_namespaces s
    GROUP BY s.namespace_id
) s
JOIN wi.namespaces n ON n.id = s.namespace_id;

COMMENT ON VIEW wi.move_backlog IS
    'Each moved namespace that maintain has yet to finish: since when, and how many of its items '
    'still carry an earlier path. Answers are exact all the same.';
