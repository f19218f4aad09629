-- Notes, in records of the kind _account, who in the file is which account that exists already.
-- Anyone can choose a display name, so it counts only if no key or username is spelled so, and a
-- name that two people in the file share stands for neither.
CREATE FUNCTION wi._match_imported_users(run wi.imports) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_found record;
    v_unused jsonb := run.options -> 'users';
BEGIN
    IF v_unused = '{}' AND run.options -> 'match_users' = 'false' THEN
        RETURN;
    END IF;
    FOR v_found IN
        SELECT DISTINCT ON (n.name) n.name, (run.options -> 'users' -> n.name)::bigint AS user_id,
            array_agg(DISTINCT r.key) AS keys,
            -- A file can know one person by an id in one column and by the bare name in another.
            array_agg(DISTINCT r.key) FILTER (WHERE wi._fold(r.key) <> n.name) AS people
        FROM wi.import_records r, LATERAL (VALUES
            (wi._fold(r.key), false),
            (wi._fold(r.record ->> 'username'), false),
            (wi._fold(r.record ->> 'name'), true)) n (name, displayed)
        WHERE r.import_id = run.id AND r.kind = 'user' AND run.options -> 'users' ? n.name
        GROUP BY n.name, n.displayed
        ORDER BY n.name, n.displayed
    LOOP
        IF cardinality(v_found.people) > 1 THEN
            PERFORM wi._fail('invalid_argument',
                format('the records have %s users called %s',
                    cardinality(v_found.people), wi._quote(v_found.name)),
                format('Name one by its key, such as %s or %s.',
                    wi._quote(v_found.people[1]), wi._quote(v_found.people[2])));
        END IF;
        INSERT INTO wi.import_records (import_id, kind, key, number)
        SELECT run.id, '_account', k, v_found.user_id FROM unnest(v_found.keys) k;
        v_unused := v_unused - v_found.name;
    END LOOP;
    -- A name that nobody has is a typing error, and would misattribute items.
    IF v_unused <> '{}' THEN
        PERFORM wi._fail('not_found', format('the records have no user %s',
            wi._quote((SELECT min(k) FROM jsonb_object_keys(v_unused) k))));
    END IF;

    IF run.options -> 'match_users' = 'true' THEN
        INSERT INTO wi.import_records (import_id, kind, key)
        SELECT run.id, '_namesakes', left(n.name, 255)
        FROM wi.import_records r, wi._fold(r.record ->> 'username') n (name)
        WHERE r.import_id = run.id AND r.kind = 'user' AND wi._fold(r.key) <> n.name
        GROUP BY n.name HAVING count(DISTINCT r.key) > 1;
    END IF;
END
$$;

-- The existing account that the options give to a user of the file, if any.
CREATE FUNCTION wi._matched_user(run wi.imports, key text, username text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_name text := wi._fold(username);
    v_id bigint := (
        SELECT r.number FROM wi.import_records r
        WHERE r.import_id = run.id AND r.kind = '_account' AND r.project = ''
            AND r.key = _matched_user.key
        ORDER BY r.place
        LIMIT 1);
BEGIN
    IF v_id IS NOT NULL OR run.options -> 'match_users' = 'false' THEN
        RETURN v_id;
    ELSIF EXISTS (
        SELECT FROM wi.import_records r
        WHERE r.import_id = run.id AND r.kind = '_namesakes' AND r.project = '' AND r.key = v_name)
    THEN
        PERFORM wi._import_notice(run, 'users were not matched, since several share their name',
            format('%s (%s)', username, key));
        RETURN NULL;
    END IF;
    RETURN (SELECT u.id FROM wi.users u WHERE u.key = v_name);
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

    v_id := wi._matched_user(run, key, v_username);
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
