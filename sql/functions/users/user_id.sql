CREATE FUNCTION wi._user_not_found(named text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail('not_found', format('user %s not found', coalesce(named, 'null')));
END
$$;

-- Checks that the users exist, and keeps them from being deleted until the transaction ends.
CREATE FUNCTION wi._hold_users(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_found bigint[] := ARRAY(
        SELECT u.id FROM wi.users u WHERE u.id = ANY (ids) ORDER BY u.id FOR KEY SHARE);
BEGIN
    IF NOT v_found @> ids THEN
        PERFORM wi._user_not_found(
            (SELECT min(id)::text FROM unnest(ids) id WHERE id <> ALL (v_found)));
    END IF;
END
$$;

CREATE FUNCTION wi.user_id(actor bigint, username text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_audience wi.visibility := wi._audience(actor);
    v_key text := wi._fold(left(username, 1024));
    v_id bigint;
BEGIN
    SELECT u.id INTO v_id FROM wi.users u
    WHERE u.key = v_key AND (v_audience < 'public' OR u.id = actor);
    IF NOT FOUND THEN
        PERFORM wi._user_not_found(wi._quote(username));
    END IF;
    RETURN v_id;
END
$$;

COMMENT ON FUNCTION wi.user_id IS
    'The id of the user with that name, in any letter case. Anonymous actors find nobody, and '
    'external users only themselves.';
