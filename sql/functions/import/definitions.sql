-- The label, milestone or iteration that a title means in a namespace, as JSON.
CREATE FUNCTION wi._nearest_definition(namespace_id bigint, kind text, title text) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_id bigint := (wi._definition(kind, title,
        (SELECT n.traversal_ids FROM wi.namespaces n WHERE n.id = namespace_id))).id;
BEGIN
    RETURN CASE kind
        WHEN 'label' THEN (SELECT to_jsonb(l) FROM wi.labels l WHERE l.id = v_id)
        ELSE (SELECT to_jsonb(t) FROM wi.timeboxes t WHERE t.id = v_id)
    END;
END
$$;

CREATE FUNCTION wi._create_imported_definition(
    run wi.imports, namespace_id bigint, kind text, title text, fields jsonb
) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF kind = 'label' THEN
        PERFORM wi.create_label(wi.system_actor(), namespace_id, title, fields);
    ELSE
        PERFORM wi._create_timebox(
            wi.system_actor(), kind::wi.timebox_kind, namespace_id, title, fields);
    END IF;
    PERFORM wi._import_count(run, kind || 's');
END
$$;

-- `base` is what the last import said of it, or NULL if it is new.
CREATE FUNCTION wi._import_definition(
    run wi.imports, namespace_id bigint, record wi.import_records, fields jsonb, base jsonb
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_here jsonb := wi._nearest_definition(namespace_id, record.kind, record.key);
    v_own boolean := coalesce((v_here -> 'namespace_id')::bigint = namespace_id, false);
    v_id bigint := (v_here -> 'id')::bigint;
    v_merged record;
BEGIN
    -- An export says where each definition stands. Other sources make do with one from above.
    IF base IS NULL AND (v_here IS NULL OR run.source = 'pywi' AND NOT v_own) THEN
        PERFORM wi._create_imported_definition(run, namespace_id, record.kind, record.key, fields);
    ELSIF v_own AND base IS NOT NULL THEN
        v_merged := wi._merge_values(base, fields, v_here);
        PERFORM wi._note_local_edits(run, record.at, v_merged.edited);
        CASE
            WHEN v_merged.changes = '{}' THEN NULL;
            WHEN record.kind = 'label' THEN
                PERFORM wi.update_label(wi.system_actor(), v_id, v_merged.changes);
            WHEN record.kind = 'milestone' THEN
                PERFORM wi.update_milestone(wi.system_actor(), v_id, v_merged.changes);
            ELSE PERFORM wi.update_iteration(wi.system_actor(), v_id, v_merged.changes);
        END CASE;
    END IF;
END
$$;

CREATE FUNCTION wi._import_member(
    run wi.imports, namespace_id bigint, record wi.import_records, fields jsonb, base jsonb
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_user_id bigint := (wi._import_users(run, ARRAY[record.key]) ->> record.key)::bigint;
BEGIN
    PERFORM wi._object('a member', fields, '{role, expires_at}');
    IF v_user_id IS NOT NULL AND (base ->> 'role') IS NOT DISTINCT FROM (
        SELECT m.role::text FROM wi.members m
        WHERE m.user_id = v_user_id AND m.namespace_id = _import_member.namespace_id)
    THEN
        PERFORM wi.set_member(wi.system_actor(), namespace_id, v_user_id, fields ->> 'role',
            wi._timestamp('expires_at', fields -> 'expires_at'));
        PERFORM wi._import_count(run, 'members');
    END IF;
END
$$;

CREATE FUNCTION wi._import_definitions(run wi.imports) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_record wi.import_records;
    v_project wi.import_records;
    v_namespace_id bigint;
    v_fields jsonb;
    v_base jsonb;
    v_here jsonb;
    v_hint text;
BEGIN
    FOR v_record IN
        SELECT DISTINCT ON (r.kind, r.project, r.key) r.* FROM wi.import_records r
        WHERE r.import_id = run.id AND r.kind = ANY ('{label, milestone, iteration, member}')
        ORDER BY r.kind, r.project, r.key, r.place DESC
    LOOP
        SELECT p.* INTO v_project FROM wi.import_records p
        WHERE p.import_id = run.id AND p.kind = '_project' AND p.project = ''
            AND p.key = v_record.project;
        IF NOT FOUND THEN
            PERFORM wi._fail('not_found',
                format('there is no project %s', wi._quote(v_record.project)));
        END IF;
        v_namespace_id := (v_project.record -> 'namespace_id')::bigint;
        v_fields := v_record.record - '{key, project}'::text[];
        -- A member's key is a name, which must not outlast the user.
        SELECT d.fields INTO v_base FROM wi.import_definitions d
        WHERE d.project_id = v_project.number AND d.kind = v_record.kind
            AND d.key = wi._text_digest(v_record.key);
        CONTINUE WHEN v_base = v_fields;
        -- An export's top also lists what it inherits, and may inherit that here too.
        IF run.source = 'pywi' AND v_base IS NULL AND v_record.project = ''
            AND v_record.kind <> 'member'
        THEN
            v_here := wi._nearest_definition(v_namespace_id, v_record.kind, v_record.key);
            CONTINUE WHEN (v_here -> 'namespace_id')::bigint <> v_namespace_id
                AND v_here @> (v_fields || jsonb_build_object('title', v_record.key));
        END IF;

        IF v_record.kind = 'member' THEN
            PERFORM wi._import_member(run, v_namespace_id, v_record, v_fields, v_base);
        ELSE
            PERFORM wi._import_definition(run, v_namespace_id, v_record, v_fields, v_base);
        END IF;
        INSERT INTO wi.import_definitions (project_id, kind, key, fields)
        VALUES (v_project.number, v_record.kind, wi._text_digest(v_record.key), v_fields)
        ON CONFLICT (project_id, kind, key) DO UPDATE SET fields = excluded.fields;
    END LOOP;
EXCEPTION WHEN SQLSTATE 'WI000' THEN
    GET STACKED DIAGNOSTICS v_hint = PG_EXCEPTION_HINT;
    PERFORM wi._import_failed(
        format('%s, %s', v_record.at, v_record.kind), SQLSTATE, SQLERRM, v_hint);
END
$$;

-- Defines the milestones and iterations that items name and no record describes.
CREATE FUNCTION wi._import_timeboxes(run wi.imports, items wi._imported_item[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_used record;
BEGIN
    FOR v_used IN
        SELECT DISTINCT i.namespace_id, k.kind, i.record ->> k.kind AS title
        FROM unnest(items) i, unnest('{milestone, iteration}'::text[]) k (kind)
        WHERE i.record ->> k.kind IS NOT NULL
            AND (i.record -> k.kind = (i.origin).fields -> k.kind) IS NOT TRUE
        ORDER BY 1, 2, 3
    LOOP
        IF wi._nearest_definition(v_used.namespace_id, v_used.kind, v_used.title) IS NULL THEN
            PERFORM wi._create_imported_definition(
                run, v_used.namespace_id, v_used.kind, v_used.title, '{}');
        END IF;
    END LOOP;
END
$$;
