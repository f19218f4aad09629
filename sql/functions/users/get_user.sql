CREATE FUNCTION wi.get_user(actor bigint, id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE SET timezone = 'UTC' AS $$
DECLARE
    v_audience wi.visibility := wi._audience(actor);
    v_user wi.users;
BEGIN
    SELECT u.* INTO v_user FROM wi.users u
    WHERE u.id = get_user.id AND (v_audience < 'public' OR u.id = actor);
    IF NOT FOUND THEN
        PERFORM wi._user_not_found(id::text);
    END IF;
    RETURN to_jsonb(wi._user_row(actor, v_user)) - 'cursor';
END
$$;

COMMENT ON FUNCTION wi.get_user IS
    'A user as a JSON object. Anonymous actors find nobody, and external users only themselves.';
