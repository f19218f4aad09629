CREATE FUNCTION wi._apply_user_fields(account wi.users, fields jsonb) RETURNS wi.users
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF fields ? 'username' THEN
        account.username := wi._required('username', wi._name('username', fields -> 'username'));
    END IF;
    IF fields ? 'name' THEN
        account.name := wi._name('name', fields -> 'name');
    END IF;
    IF fields ? 'external' THEN
        account.external := wi._boolean('external', fields -> 'external');
    END IF;
    IF fields ? 'blocked' THEN
        account.blocked := wi._boolean('blocked', fields -> 'blocked');
    END IF;
    account.external := coalesce(account.external, false);
    account.blocked := coalesce(account.blocked, false);
    RETURN account;
END
$$;

CREATE FUNCTION wi._username_taken(username text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail('already_exists', format('the username %s is taken', wi._quote(username)));
END
$$;

CREATE FUNCTION wi.create_user(actor bigint, username text, fields jsonb DEFAULT '{}')
RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_user wi.users;
BEGIN
    PERFORM wi._require_system(actor, 'create users');
    v_user := wi._apply_user_fields(v_user, jsonb_build_object('username', username)
        || wi._object('fields', fields, '{name, external, blocked}'));

    INSERT INTO wi.users AS u (username, name, external, blocked)
    VALUES (v_user.username, v_user.name, v_user.external, v_user.blocked)
    ON CONFLICT (key) DO NOTHING
    RETURNING u.id INTO v_user.id;
    IF NOT FOUND THEN
        PERFORM wi._username_taken(username);
    END IF;
    RETURN v_user.id;
END
$$;

COMMENT ON FUNCTION wi.create_user IS
    'Creates a user and returns the id. Fields: name; external (gets nothing from internal '
    'visibility); blocked (can do nothing). For the system actor only.';
