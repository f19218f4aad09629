CREATE FUNCTION wi.maintain() RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_more boolean := false;
BEGIN
    -- Each step does a bounded slice, skips what another session holds, and says if more is left.
    v_more := wi._maintain_usage() OR v_more;
    v_more := wi._prune_history() OR v_more;
    -- Legacy writes wait for what this step holds.
    IF wi._maintain_adoption() THEN
        RETURN true;
    END IF;
    -- Catch-up stays last: nothing may wait once it holds item rows.
    v_more := wi._catch_up_next() OR v_more;
    RETURN v_more;
END
$$;

COMMENT ON FUNCTION wi.maintain IS
    'Does one short slice of background work, and returns true while more is left. Call it again, '
    'in a new transaction, until it returns false. It is safe to run twice at once or to kill, and '
    'outside an adoption no answer depends on it: it only keeps reads fast and storage small.';
