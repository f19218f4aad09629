-- When a project gets a new key, the items that no later file has held keep their old one here.
-- This is the item that a key such as XY-12 names, if it came as AB-12.
CREATE FUNCTION wi._item_under_former_key(project_id bigint, key text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_parts text[] := regexp_match(key, '^(.+)-([0-9]{1,15})$');
    v_id bigint := (
        SELECT wi._item_numbered(p.namespace_id, v_parts[2]::bigint) FROM wi.import_projects p
        WHERE p.id = project_id AND p.name = wi._import_project_key(v_parts[1]));
BEGIN
    RETURN (
        SELECT min(o.work_item_id) FROM wi.import_origins o
        -- IS TRUE keeps it from the project's index.
        WHERE o.work_item_id = v_id AND (o.project_id = _item_under_former_key.project_id) IS TRUE
            AND o.source_id IS NOT NULL AND o.key LIKE '%-' || v_parts[2]);
END
$$;

-- The item that a record names as {project, key} or {id}: of this import, or of an earlier one from
-- the same source into this root. NULL if there is none.
CREATE FUNCTION wi._referenced_item(run wi.imports, item wi._imported_item, reference jsonb)
RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_name text := wi._import_project_key(reference ->> 'project');
    v_project_id bigint := item.project_id;
BEGIN
    IF reference ? 'id' THEN
        RETURN (
            SELECT o.work_item_id
            FROM wi.import_origins o, LATERAL (
                SELECT p.target_id FROM wi.import_projects p
                WHERE p.id = o.project_id AND p.source = run.source
                    AND (SELECT n.root_id FROM wi.namespaces n WHERE n.id = p.namespace_id)
                        = run.root_id
                LIMIT 1) p
            WHERE o.source_id = reference ->> 'id'
            ORDER BY o.project_id = item.project_id DESC, p.target_id = run.namespace_id DESC
            LIMIT 1);
    ELSIF reference ->> 'project' <> coalesce(item.record ->> 'project', '') THEN
        v_project_id := coalesce(
            wi._imported_project_id(run, v_name),
            (SELECT p.id FROM wi.import_projects p JOIN wi.namespaces n ON n.id = p.namespace_id
                WHERE p.name = v_name AND v_name <> '' AND p.source = run.source
                    AND n.root_id = run.root_id
                ORDER BY p.target_id = run.namespace_id DESC, p.id
                LIMIT 1));
    END IF;
    RETURN coalesce(
        (SELECT o.work_item_id FROM wi.import_origins o
            WHERE o.project_id = v_project_id AND o.key = reference ->> 'key'),
        wi._item_under_former_key(v_project_id, reference ->> 'key'));
END
$$;

CREATE FUNCTION wi._note_missing(run wi.imports, what text, item wi._imported_item, reference jsonb)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._import_notice(run, format('not carried over: %s that were not imported', what),
        format('%s names %s', item.at,
            wi._quote(coalesce(reference ->> 'key', reference ->> 'id'))));
END
$$;

CREATE FUNCTION wi._note_kept_relation(run wi.imports, item wi._imported_item) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._import_notice(run,
        'links and parents were kept, since their other end is not in the file', item.at);
END
$$;

-- Whether this import has a record of the item, and did not skip it.
CREATE FUNCTION wi._is_in_file(run wi.imports, item_id bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_origin record;
    v_project text;
BEGIN
    FOR v_origin IN
        SELECT o.project_id, o.key, o.digest FROM wi.import_origins o WHERE o.work_item_id = item_id
    LOOP
        v_project :=
            wi._import_record(run, '_project_name', '', v_origin.project_id::text) #>> '{}';
        IF EXISTS (
            SELECT FROM wi.import_records r
            WHERE r.import_id = run.id AND r.kind = 'item' AND r.project = v_project
                AND r.key = v_origin.key AND r.digest = v_origin.digest)
        THEN
            RETURN true;
        END IF;
    END LOOP;
    RETURN false;
END
$$;

-- Whether the record is the one that its item was last made from, and so was not skipped.
CREATE FUNCTION wi._is_current(item wi._imported_item) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (item.origin).digest = item.digest AND (item.origin).work_item_id IS NOT NULL
$$;
