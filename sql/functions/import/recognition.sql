-- How a rerun knows the projects and items of an earlier import, also under new names and keys.

-- The project of an earlier import that this one continues. Some files do not name their project.
CREATE FUNCTION wi._earlier_project(run wi.imports, name text, alone boolean)
RETURNS wi.import_projects
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_project wi.import_projects;
BEGIN
    SELECT p.* INTO v_project
    FROM wi.import_projects p JOIN wi.namespaces n ON n.id = p.namespace_id
    WHERE p.name = _earlier_project.name AND p.source = run.source AND n.root_id = run.root_id
        AND (run.namespace_id IN (p.target_id, p.namespace_id)
            OR p.name <> '' AND n.parent_id = run.namespace_id AND NOT alone)
    ORDER BY p.id
    LIMIT 1;
    IF NOT FOUND AND alone THEN
        SELECT p.* INTO v_project FROM wi.import_projects p
        WHERE p.namespace_id = run.namespace_id AND p.source = run.source
            AND '' IN (p.name, _earlier_project.name)
        ORDER BY p.id
        LIMIT 1;
    END IF;
    RETURN v_project;
END
$$;

-- The same for a project that has a path of its own. An export of more or less of the tree calls it
-- by another name, but puts it in the same namespace.
CREATE FUNCTION wi._earlier_project_at(run wi.imports, name text, path text)
RETURNS wi.import_projects
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_namespace_id bigint := wi._find_namespace(path);
    v_project wi.import_projects;
BEGIN
    SELECT p.* INTO v_project FROM wi.import_projects p
    WHERE (p.namespace_id = v_namespace_id
            OR p.name = _earlier_project_at.name AND p.target_id = run.namespace_id)
        AND p.source = run.source
        AND (SELECT n.root_id FROM wi.namespaces n WHERE n.id = p.namespace_id) = run.root_id
    ORDER BY (p.name = _earlier_project_at.name AND p.target_id = run.namespace_id) IS NOT TRUE,
        p.id
    LIMIT 1;
    RETURN v_project;
END
$$;

-- Numbers and keys repeat between trackers. Taking another project's #1 for an update of this
-- one's would overwrite it.
CREATE FUNCTION wi._require_same_project(run wi.imports, project text, project_id bigint)
RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_found record;
BEGIN
    SELECT count(*) AS matched, count(*) FILTER (WHERE m.foreign) AS foreign,
        bool_or(m.dated) AS dated, min(m.at) FILTER (WHERE m.foreign) AS at
    INTO v_found
    FROM (
        SELECT r.at, o.fields ? 'created_at' AND r.record ->> 'created_at' IS NOT NULL AS dated,
            o.fields -> 'title' <> r.record -> 'title'
                AND (o.fields -> 'created_at' = r.record -> 'created_at') IS NOT TRUE AS foreign
        FROM wi.import_records r, LATERAL (
            SELECT o.fields FROM wi.import_origins o
            WHERE o.project_id = _require_same_project.project_id AND o.key = r.key
                AND o.work_item_id IS NOT NULL
            OFFSET 0) o
        WHERE r.import_id = run.id AND r.kind = 'item' AND r.project = _require_same_project.project
        LIMIT 1000) m;

    IF v_found.foreign * 2 > v_found.matched AND (v_found.dated OR v_found.matched > 1) THEN
        PERFORM wi._fail('already_exists',
            format('%s: an earlier import into %s has the same keys for other items',
                v_found.at, wi._quote(run.path)),
            'This looks like another project. Import it into a path of its own.');
    END IF;
END
$$;

-- A project's records whose key, such as AB-12, has changed since an earlier import into this
-- target. Ids repeat between sites, so the title or creation time must agree too.
CREATE FUNCTION wi._rekeyed_records(run wi.imports, project text)
RETURNS TABLE (
    at text, key text, number bigint, former_project_id bigint, former_key text, untouched boolean
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_project_ids bigint[] := ARRAY(
        SELECT p.id FROM wi.import_projects p
        WHERE p.target_id = run.namespace_id AND p.source = run.source
            AND (SELECT true FROM wi.import_origins o WHERE o.project_id = p.id LIMIT 1));
BEGIN
    RETURN QUERY
    SELECT r.at, r.key::text, r.number, o.project_id, o.key::text,
        o.fields -> 'updated_at' = nullif(r.record -> 'updated_at', 'null')
    FROM wi.import_records r, LATERAL (
        SELECT o.* FROM wi.import_origins o WHERE o.source_id = r.record ->> 'id' OFFSET 0) o
    WHERE v_project_ids <> '{}' AND r.import_id = run.id AND r.kind = 'item'
        AND r.project = _rekeyed_records.project COLLATE "C" AND r.record ? 'alias'
        AND o.project_id = ANY (v_project_ids) AND o.key <> r.key
        AND (o.fields -> 'title' = r.record -> 'title'
            OR o.fields -> 'created_at' = r.record -> 'created_at');
END
$$;

-- The earlier projects that may be this one under a new key. Items that have only moved can keep
-- their numbers by chance. A move updates them and numbers them in a row, so something must speak
-- against that, unless it took a whole project; and no number may have been another item's.
CREATE FUNCTION wi._rekeyed_projects(run wi.imports, project text) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT former.id
        FROM (
            SELECT r.former_project_id, min(rtrim(r.former_key, '0123456789'))
            FROM wi._rekeyed_records(run, project) r
            GROUP BY r.former_project_id
            HAVING bool_and(split_part(r.key, '-', -1) = split_part(r.former_key, '-', -1))
                AND (bool_or(r.untouched) OR max(r.number) - min(r.number) >= count(*)
                    OR count(*) > 1 AND count(*) = (
                        SELECT count(*) FROM wi.import_origins o
                        WHERE o.project_id = r.former_project_id))
        ) former (id, prefix)
        WHERE NOT EXISTS (
            SELECT FROM wi.import_records r, LATERAL (
                SELECT o.source_id FROM wi.import_origins o
                WHERE o.project_id = former.id AND o.key = (former.prefix || r.number) COLLATE "C"
                OFFSET 0) o
            WHERE r.import_id = run.id AND r.kind = 'item'
                AND r.project = _rekeyed_projects.project COLLATE "C"
                AND o.source_id <> r.record ->> 'id'
            OFFSET 0));
END
$$;

-- A project that was imported here under a name which the file no longer has, and that has been
-- renamed to this one. It holds an item with the key, title and creation time of one of this
-- project's, or its items' keys have changed in all but their numbers.
CREATE FUNCTION wi._renamed_project(run wi.imports, name text) RETURNS wi.import_projects
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_project wi.import_projects;
    v_rekeyed_ids bigint[];
BEGIN
    FOR v_project IN
        SELECT p.* FROM wi.import_projects p JOIN wi.namespaces n ON n.id = p.namespace_id
        WHERE p.target_id = run.namespace_id AND p.source = run.source AND n.root_id = run.root_id
        ORDER BY p.id
    LOOP
        CONTINUE WHEN wi._import_record(run, 'project', '', v_project.name) IS NOT NULL OR EXISTS (
            SELECT FROM wi.import_records r
            WHERE r.import_id = run.id AND r.kind = 'item' AND r.project = v_project.name);
        v_rekeyed_ids := coalesce(v_rekeyed_ids, wi._rekeyed_projects(run, name));
        IF v_project.id = ANY (v_rekeyed_ids) OR EXISTS (
            SELECT FROM (
                SELECT o.key, o.fields FROM wi.import_origins o
                WHERE o.project_id = v_project.id
                LIMIT 50) o,
                wi._import_record(run, 'item', _renamed_project.name, o.key) r
            WHERE o.fields -> 'title' = r -> 'title'
                AND o.fields -> 'created_at' = r -> 'created_at')
        THEN
            RETURN v_project;
        END IF;
    END LOOP;
    RETURN NULL;
END
$$;

-- An item that has moved, or whose project has a new key, is still the one imported earlier. An
-- export says so by its former numbers, and other files by its id.
CREATE FUNCTION wi._follow_moved_records(run wi.imports) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_moved record;
    v_project_id bigint;
BEGIN
    FOR v_moved IN
        SELECT r.at, p.key AS project, r.key, r.former_project_id, r.former_key
        FROM wi.import_records p, wi._rekeyed_records(run, p.key) r
        WHERE p.import_id = run.id AND p.kind = '_project'
        UNION ALL
        SELECT r.at, r.project, r.key, wi._imported_project_id(run, f ->> 'project'), f ->> 'number'
        FROM wi.import_records r, jsonb_path_query(r.record, '$.transitions.former_numbers[*]') f
        WHERE run.source = 'pywi' AND r.import_id = run.id AND r.kind = 'item'
    LOOP
        v_project_id := wi._imported_project_id(run, v_moved.project);
        UPDATE wi.import_origins o SET project_id = v_project_id, key = v_moved.key
        WHERE o.project_id = v_moved.former_project_id AND o.key = v_moved.former_key COLLATE "C"
            AND NOT EXISTS (
                SELECT FROM wi.import_origins taken
                WHERE taken.project_id = v_project_id AND taken.key = v_moved.key COLLATE "C");
        IF FOUND AND v_project_id <> v_moved.former_project_id THEN
            PERFORM wi._import_notice(run, 'not carried over: moves to another namespace',
                v_moved.at);
        END IF;
    END LOOP;
END
$$;
