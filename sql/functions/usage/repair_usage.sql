-- Readers go by the leaves from now on, until wi.maintain has rebuilt the roll-ups.
CREATE FUNCTION wi._repair_usage() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._lock_usage();
    UPDATE wi.usage_rollups SET stale_days = NULL;
END
$$;
