CREATE FUNCTION wi.update_user(actor bigint, id bigint, fields jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_user wi.users;
BEGIN
    PERFORM wi._audience(actor);
    fields := wi._object('fields', fields, '{username, name, external, blocked}');
    IF (actor = id AND fields - 'name' = '{}') IS NOT TRUE THEN
        PERFORM wi._require_system(actor, 'change users');
    END IF;
    SELECT u.* INTO v_user FROM wi.users u WHERE u.id = update_user.id FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        PERFORM wi._user_not_found(id::text);
    END IF;
    v_user := wi._apply_user_fields(v_user, fields);

    UPDATE wi.users u
    SET username = v_user.username, name = v_user.name, external = v_user.external,
        blocked = v_user.blocked
    WHERE u.id = v_user.id;
-- No check beforehand could see a rival that has not committed.
EXCEPTION WHEN unique_violation THEN
    PERFORM wi._username_taken(v_user.username);
END
$$;

COMMENT ON FUNCTION wi.update_user IS
    'Changes a user''s username, name, external or blocked. For the system actor; users may change '
    'their own name.';
