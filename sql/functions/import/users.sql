-- A name in the `users` option that nobody has is a typing error, and would misattribute items.
CREATE FUNCTION wi._check_user_mapping(run wi.imports) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_unused text;
BEGIN
    IF run.options -> 'users' <> '{}' THEN
        SELECT min(k) INTO v_unused FROM jsonb_object_keys((run.options -> 'users') - ARRAY(
            SELECT wi._fold(n)
            FROM wi.import_records r,
                unnest(ARRAY[r.key, r.record ->> 'username', r.record ->> 'name']) n
            WHERE r.import_id = run.id AND r.kind = 'user')) k;
        IF v_unused IS NOT NULL THEN
            PERFORM wi._fail('not_found',
                format('the records have no user %s', wi._quote(v_unused)));
        END IF;
    END IF;
END
$$;

-- A new account for someone from another tracker. A username that is taken is another person's.
CREATE FUNCTION wi._create_placeholder(run wi.imports, username text, fields jsonb) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_user wi.users := wi._apply_user_fields(NULL, fields);
    v_stem text := left(username, 200) || '-' || left(run.source, 20);
BEGIN
    v_user.username := wi._required('username', wi._name('username', to_jsonb(username)));
    FOR v_attempt IN 1..2147483647 LOOP
        INSERT INTO wi.users AS u (username, name, external, blocked)
        VALUES (v_user.username, v_user.name, v_user.external, v_user.blocked)
        ON CONFLICT (key) DO NOTHING
        RETURNING u.id INTO v_user.id;
        EXIT WHEN FOUND;
        v_user.username := v_stem || CASE WHEN v_attempt > 1 THEN '-' || v_attempt ELSE '' END;
    END LOOP;

    PERFORM wi._import_count(run, 'users');
    IF v_user.username ^@ v_stem THEN
        PERFORM wi._import_notice(run,
            'users got another name, since an account already has theirs',
            format('%s is %s', username, v_user.username));
    END IF;
    RETURN v_user.id;
END
$$;

-- The account that a user's key stands for in this root, or NULL if it has been deleted.
CREATE FUNCTION wi._import_user(run wi.imports, key text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_identity bytea := sha256(convert_to(run.source || ' ' || key, 'UTF8'));
    v_user jsonb;
    v_username text;
    v_earlier wi.import_users;
    v_id bigint;
    v_placeholder boolean;
BEGIN
    SELECT jsonb_object_agg(f.key, f.value ORDER BY r.place) INTO v_user
    FROM wi.import_records r, jsonb_each(jsonb_strip_nulls(r.record)) f
    WHERE r.import_id = run.id AND r.kind = 'user' AND r.project = '' AND r.key = _import_user.key;
    v_username := coalesce(v_user ->> 'username', key);

    SELECT u.* INTO v_earlier
    FROM wi.import_users u
    WHERE u.identity = v_identity
        AND (SELECT n.root_id FROM wi.namespaces n WHERE n.id = u.namespace_id) = run.root_id
    ORDER BY u.namespace_id = run.namespace_id DESC, u.namespace_id
    LIMIT 1;

    v_id := coalesce(
        run.options -> 'users' -> wi._fold(key),
        run.options -> 'users' -> wi._fold(v_username),
        run.options -> 'users' -> wi._fold(v_user ->> 'name'))::bigint;
    IF v_id IS NULL AND run.options -> 'match_users' = 'true' THEN
        SELECT u.id INTO v_id FROM wi.users u WHERE u.key = wi._fold(v_username);
    END IF;
    IF v_id IS NULL AND v_earlier.identity IS NULL THEN
        v_id := wi._create_placeholder(run, v_username,
            wi._object('a user', v_user - '{key, project, username}'::text[],
                '{name, external, blocked}'));
        v_placeholder := true;
    ELSE
        v_id := coalesce(v_id, v_earlier.user_id);
        v_placeholder := coalesce(v_id = v_earlier.user_id AND v_earlier.placeholder, false);
    END IF;

    INSERT INTO wi.import_users (identity, namespace_id, user_id, placeholder)
    VALUES (v_identity, run.namespace_id, v_id, v_placeholder)
    ON CONFLICT (identity, namespace_id)
    DO UPDATE SET user_id = excluded.user_id, placeholder = excluded.placeholder;
    INSERT INTO wi.import_records (import_id, kind, key, record)
    VALUES (run.id, '_user', left(key, 255), coalesce(to_jsonb(v_id), 'null'));
    RETURN v_id;
END
$$;

-- {key: user id} for the keys, which may repeat. The id of a deleted user is null.
CREATE FUNCTION wi._import_users(run wi.imports, keys text[]) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_object_agg(k.key, coalesce(
            (SELECT r.record FROM wi.import_records r
                WHERE r.import_id = run.id AND r.kind = '_user' AND r.project = '' AND r.key = k.key
                LIMIT 1),
            to_jsonb(wi._import_user(run, k.key)))), '{}')
        FROM (
            SELECT DISTINCT u.key COLLATE "C" FROM unnest(keys) u (key) WHERE u.key IS NOT NULL
            ORDER BY 1) k (key));
END
$$;
