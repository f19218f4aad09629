-- The namespace at a path. What is missing of the path is created, and private unless `fields`
-- says otherwise; it is never more visible than its parent.
CREATE FUNCTION wi._import_namespace(run wi.imports, path text, kind text, fields jsonb)
RETURNS wi.namespaces
LANGUAGE plpgsql AS $$
DECLARE
    v_id bigint := wi._find_namespace(path);
    v_parent wi.namespaces;
    v_namespace wi.namespaces;
BEGIN
    IF v_id IS NULL THEN
        IF strpos(path, '/') > 0 THEN
            v_parent :=
                wi._import_namespace(run, regexp_replace(path, '/[^/]*$', ''), 'group', '{}');
            path := v_parent.path || substring(path FROM '/[^/]*$');
        END IF;
        IF wi._choice('visibility', fields -> 'visibility', enum_range(NULL::wi.visibility)::text[])
            ::wi.visibility > v_parent.visibility
        THEN
            fields := fields || jsonb_build_object('visibility', v_parent.visibility);
            PERFORM wi._import_notice(run,
                'namespaces were made no more visible than their parent', path);
        END IF;
        BEGIN
            v_id := wi.create_namespace(wi.system_actor(), path, kind, fields);
            PERFORM wi._import_count(run, 'namespaces');
        EXCEPTION WHEN SQLSTATE 'WI006' THEN
            v_id := wi.namespace_id(wi.system_actor(), path);  -- Another import has just made it.
        END;
    END IF;
    SELECT n.* INTO v_namespace FROM wi.namespaces n WHERE n.id = v_id FOR KEY SHARE;
    RETURN v_namespace;
END
$$;

-- Only a project with a path of its own, as wi.export_records writes it, sets a visibility.
CREATE FUNCTION wi._import_namespace_fields(project jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT jsonb_strip_nulls(jsonb_build_object(
        'name', project -> 'name',
        'description', project -> 'description',
        'visibility', CASE WHEN project ? 'path' THEN project -> 'visibility' END,
        'items_members_only', project -> 'items_members_only'))
$$;

-- A path under the target for one of several projects, which no other project has been given.
CREATE FUNCTION wi._import_project_path(target wi.namespaces, name text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_whole text := left(btrim(regexp_replace(name, '[^A-Za-z0-9_./]+', '-', 'g'), '-./'), 200);
    v_slug text;
    v_id bigint;
BEGIN
    FOREACH v_slug IN ARRAY ARRAY[
        btrim(regexp_replace(v_whole, '^.*/', ''), '-.'),
        replace(v_whole, '/', '-'),
        'project-' || left(encode(sha256(convert_to(name, 'UTF8')), 'hex'), 8)]
    LOOP
        v_id := wi._find_namespace(target.path || '/' || v_slug);
        EXIT WHEN v_slug <> ''
            AND NOT EXISTS (SELECT FROM wi.import_projects p WHERE p.namespace_id = v_id);
    END LOOP;
    RETURN target.path || '/' || v_slug;
END
$$;

-- Finds or makes one project's namespace, and locks the project against other imports.
CREATE FUNCTION wi._import_project(
    run wi.imports, target wi.namespaces, called text, project jsonb, alone boolean
) RETURNS wi.import_projects
LANGUAGE plpgsql AS $$
DECLARE
    v_project wi.import_projects;
    v_path text;
BEGIN
    IF project ? 'path' THEN
        v_path := target.path || coalesce('/' || nullif(project ->> 'path', ''), '');
        v_project := wi._earlier_project_at(run, called, v_path);
        IF v_project.id IS NOT NULL THEN
            PERFORM FROM wi.import_projects p WHERE p.id = v_project.id FOR NO KEY UPDATE;
            RETURN v_project;
        END IF;
    ELSE
        v_project := wi._earlier_project(run, called, alone);
    END IF;
    IF v_project.id IS NULL AND called <> '' THEN
        v_project := wi._renamed_project(run, called);
        IF v_project.id IS NOT NULL THEN
            PERFORM wi._import_notice(run, 'renamed projects stay in their namespace here',
                format('%s is now %s', v_project.name, called));
        END IF;
    END IF;
    IF v_project.id IS NOT NULL THEN
        UPDATE wi.import_projects p SET name = coalesce(nullif(called, ''), p.name)
        WHERE p.id = v_project.id;
        RETURN v_project;
    END IF;

    v_path := CASE
        WHEN v_path IS NOT NULL THEN v_path
        WHEN called = '' OR alone AND (target.kind = 'project' OR NOT EXISTS (
            SELECT FROM wi.import_projects p
            WHERE p.target_id = target.id AND p.source = run.source))
        THEN target.path
        ELSE wi._import_project_path(target, coalesce(project ->> 'spelled', called))
    END;
    IF v_path <> target.path AND target.kind = 'project' THEN
        PERFORM wi._fail('namespace_rule',
            format('the records are of several projects, and %s is a project',
                wi._quote(target.path)),
            'Import into a group or a new path, where each gets a namespace of its own.');
    END IF;
    PERFORM wi._path_segments(v_path);
    v_project.namespace_id := (wi._import_namespace(run, v_path,
        coalesce(project ->> 'type', 'project'), wi._import_namespace_fields(project))).id;

    INSERT INTO wi.import_projects AS p (namespace_id, target_id, source, name)
    VALUES (v_project.namespace_id, target.id, run.source, called)
    ON CONFLICT (namespace_id, source, name) DO UPDATE SET target_id = excluded.target_id
    RETURNING p.* INTO v_project;
    RETURN v_project;
END
$$;

-- Whether people who could not read the project where it came from can read the namespace's items.
CREATE FUNCTION wi._import_would_reveal(run wi.imports, project wi.import_projects, record jsonb)
RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_there wi.visibility := coalesce(
        CASE WHEN record -> 'items_members_only' = 'true' THEN 'private'::wi.visibility END,
        wi._choice('visibility', record -> 'visibility', '{private, internal, public}')
            ::wi.visibility,
        project.visibility);
    v_here record;
BEGIN
    UPDATE wi.import_projects p SET visibility = v_there WHERE p.id = project.id;
    SELECT n.path, CASE WHEN n.items_members_only THEN 'private' ELSE n.visibility END AS visibility
    INTO v_here FROM wi.namespaces n WHERE n.id = project.namespace_id;
    IF v_here.visibility > v_there THEN
        PERFORM wi._import_notice(run,
            'new and changed items are confidential, since the source is less visible than here',
            v_here.path);
    ELSIF v_here.visibility > 'private' AND v_there IS NULL THEN
        PERFORM wi._import_notice(run,
            format('non-members can read the items, since the namespace is %s', v_here.visibility),
            v_here.path);
    END IF;
    RETURN coalesce(v_here.visibility > v_there, false);
END
$$;

-- Gives each project of the records a namespace, and notes it in a record of the kind _project.
-- One of the kind _project_name leads back from its id.
CREATE FUNCTION wi._import_projects(run wi.imports) RETURNS wi.imports
LANGUAGE plpgsql AS $$
DECLARE
    v_found record;
    v_record jsonb;
    v_target wi.namespaces;
    v_project wi.import_projects;
BEGIN
    run.total := 0;
    FOR v_found IN
        SELECT named.project, sum(named.items) AS items, max(named.highest) AS highest,
            count(*) OVER () = 1 AS alone
        FROM (
            SELECT r.project, count(*), max(r.number) FROM wi.import_records r
            WHERE r.import_id = run.id AND r.kind = 'item' GROUP BY r.project
            UNION ALL
            SELECT r.key, 0,
                wi._integer('last_number', r.record -> 'last_number', 0, 999999999999999)
            FROM wi.import_records r WHERE r.import_id = run.id AND r.kind = 'project'
        ) named (project, items, highest)
        GROUP BY named.project
        ORDER BY named.project
    LOOP
        v_record := coalesce(wi._import_record(run, 'project', '', v_found.project), '{}');
        IF v_target.id IS NULL THEN
            v_target := CASE WHEN v_found.alone OR v_record ->> 'path' = ''
                THEN wi._import_namespace(run, run.path,
                    coalesce(v_record ->> 'type',
                        CASE WHEN strpos(run.path, '/') > 0 THEN 'project' ELSE 'group' END),
                    wi._import_namespace_fields(v_record))
                ELSE wi._import_namespace(run, run.path, 'group', '{}')
            END;
            run.namespace_id := v_target.id;
            run.root_id := v_target.root_id;
        END IF;

        v_project := wi._import_project(run, v_target, v_found.project,
            v_record || jsonb_build_object('spelled', (
                SELECT r.record -> 'project' FROM wi.import_records r
                WHERE r.import_id = run.id AND r.kind = 'item' AND r.project = v_found.project
                LIMIT 1)),
            v_found.alone);
        PERFORM wi._require_same_project(run, v_found.project, v_project.id);
        -- An item that needs a new number must not take that of a record still to come.
        UPDATE wi.namespace_counters c SET last_iid = v_found.highest
        WHERE c.namespace_id = v_project.namespace_id AND c.last_iid < v_found.highest;

        INSERT INTO wi.import_records (import_id, kind, key, number, record)
        VALUES (run.id, '_project', v_found.project, v_project.id, jsonb_build_object(
            'namespace_id', v_project.namespace_id,
            'hide', wi._import_would_reveal(run, v_project, v_record))),
            (run.id, '_project_name', v_project.id::text, NULL, to_jsonb(v_found.project));
        run.total := run.total + v_found.items;
    END LOOP;

    IF v_target.id IS NULL THEN
        v_target := wi._import_namespace(run, run.path, 'group', '{}');
        run.namespace_id := v_target.id;
        run.root_id := v_target.root_id;
    END IF;
    RETURN run;
END
$$;

CREATE FUNCTION wi._imported_project_id(run wi.imports, name text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT r.number FROM wi.import_records r
        WHERE r.import_id = run.id AND r.kind = '_project' AND r.project = ''
            AND r.key = wi._import_project_key(name));
END
$$;
