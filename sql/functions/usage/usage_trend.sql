CREATE FUNCTION wi.usage_trend(
    actor bigint,
    name text,
    until date DEFAULT NULL,
    root_namespace_id bigint DEFAULT NULL,
    window_days integer DEFAULT 28,
    points integer DEFAULT 12,
    step_days integer DEFAULT 7
) RETURNS TABLE (first_day date, last_day date, users bigint)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_until date := coalesce(until, wi._utc_day(now()));
    v_kept_from date;
BEGIN
    PERFORM wi._check_usage_day(v_until);
    PERFORM wi._integer('window_days', to_jsonb(wi._required('window_days', window_days)), 1, 3660);
    PERFORM wi._integer('points', to_jsonb(wi._required('points', points)), 1, 1000);
    PERFORM wi._integer('step_days', to_jsonb(wi._required('step_days', step_days)), 1, 366);
    IF root_namespace_id IS NULL THEN
        PERFORM wi._require_system(actor, 'read the usage of the whole install');
    ELSE
        PERFORM wi._authorize_namespace(actor, root_namespace_id, 'owner', 'read usage');
    END IF;

    SELECT greatest(s.kept_from, s.whole_from) INTO v_kept_from FROM wi.usage_state s;
    FOR v_back IN REVERSE points - 1 .. 0 LOOP
        last_day := v_until - v_back * step_days;
        first_day := last_day - window_days + 1;
        PERFORM wi._check_usage_day(first_day);
        users := wi.unique_users(name, first_day, last_day, root_namespace_id);
        IF first_day < v_kept_from THEN
            users := NULL;
        END IF;
        RETURN NEXT;
    END LOOP;
END
$$;

COMMENT ON FUNCTION wi.usage_trend(bigint, text, date, bigint, integer, integer, integer) IS
'Distinct users in `points` windows of window_days each, step_days apart, oldest first. The last '
'ends on `until`, by default today (UTC). users is NULL for a window that reaches into expired '
'days. A root''s owners may read its figures; only the system actor may read the install''s.';
