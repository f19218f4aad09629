-- Raises the error that wi.error_codes lists under `name`. STABLE, so that readers may call it and
-- the planner never folds a call away from the branch that guards it.
CREATE FUNCTION wi._fail(name text, message text, hint text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_code text;
BEGIN
    SELECT e.code INTO STRICT v_code FROM wi.error_codes e WHERE e.name = _fail.name;
    IF hint IS NULL THEN
        RAISE USING ERRCODE = v_code, MESSAGE = message;
    END IF;
    RAISE USING ERRCODE = v_code, MESSAGE = message, HINT = hint;
END
$$;

-- A caller's value as a message shows it: quoted, on one line, and short.
CREATE FUNCTION wi._quote(value text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT coalesce(
        to_json(CASE WHEN length(value) > 80 THEN left(value, 77) || '...' ELSE value END)::text,
        'null')
$$;
