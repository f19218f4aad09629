CREATE FUNCTION wi._import(actor bigint, import_id bigint) RETURNS wi.imports
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_run wi.imports;
BEGIN
    PERFORM wi._require_system(actor, 'import');
    SELECT i.* INTO v_run FROM wi.imports i WHERE i.id = import_id;
    IF NOT FOUND THEN
        PERFORM wi._fail('not_found', format('import %s not found', import_id),
            'An import lasts from start_import to finish_import, in one transaction.');
    END IF;
    RETURN v_run;
END
$$;

CREATE FUNCTION wi.start_import(actor bigint, path text, source text, options jsonb DEFAULT '{}')
RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_users jsonb;
    v_id bigint;
BEGIN
    PERFORM wi._require_system(actor, 'import');
    PERFORM wi._require_read_committed('import');
    PERFORM wi._path_segments(path);
    options := wi._object('options', options, '{users, match_users}');
    SELECT jsonb_object_agg(wi._fold(u.key), wi.user_id(actor, wi._name('users', u.value)))
    INTO v_users
    FROM jsonb_each(wi._object('users', options -> 'users')) u;

    INSERT INTO wi.imports AS i (path, source, options)
    VALUES (path, wi._fold(wi._required('source', wi._name('source', to_jsonb(source)))),
        jsonb_build_object(
            'users', coalesce(v_users, '{}'),
            'match_users', wi._boolean('match_users', options -> 'match_users') IS TRUE))
    RETURNING i.id INTO v_id;
    RETURN v_id;
END
$$;

COMMENT ON FUNCTION wi.start_import IS
    'Begins an import into a path, which is created as needed, and returns the import''s id. '
    'source names the tracker: a later import of the same source into the same path updates what '
    'this one made. Options: users ({"name there": "username here"}); match_users (equal usernames '
    'are the same person). The transaction cannot commit before finish_import. For the system '
    'actor only.';
