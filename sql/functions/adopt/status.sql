CREATE FUNCTION wi._adopt_status(examples integer) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_phase text := coalesce(wi._adopt_phase(), 'not_started');
BEGIN
    RETURN jsonb_build_object(
        'phase', v_phase,
        'next', CASE WHEN v_phase <> 'finished' THEN wi._adopt_next_step(v_phase) END,
        'steps', ARRAY(SELECT p FROM wi._adoption_progress p WHERE p.total > 0 ORDER BY p.position),
        'queued', (SELECT count(*) FROM wi.adoption_queue q),
        'queued_reason', (SELECT max(q.reason) FROM wi.adoption_queue q),
        'different_rows', (
            SELECT count(DISTINCT (d.kind, d.source, d.id, d.other_id))
            FROM wi.adoption_differences d),
        'differences', ARRAY(
            SELECT d FROM wi.adoption_differences d
            ORDER BY d.kind, d.source, d.id, d.name LIMIT examples * 10),
        'problem_count', (SELECT count(*) FROM wi.adoption_problems p),
        'problems', ARRAY(
            SELECT p FROM (
                SELECT p.*, count(*) OVER alike AS alike,
                    row_number() OVER (alike ORDER BY p.id) AS place
                FROM wi.adoption_problems p WINDOW alike AS (PARTITION BY p.kind, p.source, p.rule)
            ) p
            WHERE p.place <= examples ORDER BY p.kind, p.source, p.rule, p.id));
END
$$;
