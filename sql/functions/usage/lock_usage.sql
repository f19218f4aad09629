-- Sketches and definitions have one writer at a time. It updates the row, not just locks it, so
-- that a transaction whose snapshot predates another's changes gets 40001 instead of overwriting
-- them. Tracking and reading never take this lock.
CREATE FUNCTION wi._lock_usage() RETURNS wi.usage_state
LANGUAGE plpgsql AS $$
DECLARE
    v_state wi.usage_state;
BEGIN
    UPDATE wi.usage_state s SET kept_from = s.kept_from RETURNING s.* INTO STRICT v_state;
    RETURN v_state;
END
$$;
