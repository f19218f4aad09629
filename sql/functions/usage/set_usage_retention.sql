CREATE FUNCTION wi.set_usage_retention(actor bigint, days integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_kept_from date;
BEGIN
    PERFORM wi._require_system(actor, 'set the retention of usage counts');
    PERFORM wi._integer('days', to_jsonb(days), 1, 36500);
    v_kept_from := coalesce(wi._usage_cutoff(days), '0001-01-01');

    -- A longer retention lets late events in again, and the roll-ups that straddled the old
    -- boundary are gone. What had expired must not come back in part.
    IF v_kept_from < (wi._lock_usage()).kept_from THEN
        DELETE FROM wi.usage_sketches k
        WHERE k.first_day + 0 < (SELECT s.kept_from FROM wi.usage_state s);
        UPDATE wi.usage_state SET kept_from = v_kept_from;
        PERFORM wi._repair_usage();
    END IF;
    UPDATE wi.usage_state SET retention_days = days;
END
$$;

COMMENT ON FUNCTION wi.set_usage_retention(bigint, integer) IS
'Keeps usage counts for this many UTC days, today included; maintain deletes older ones, which '
'then count as empty. NULL, the default, keeps them for good. System actor only.';
