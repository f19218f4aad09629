-- An item record on its way in. `origin` is what an earlier import made of it, if one did.
CREATE TYPE wi._imported_item AS (
    at text,
    project_id bigint,
    key text,
    digest bytea,
    namespace_id bigint,
    hide boolean,
    number bigint,
    record jsonb,
    origin wi.import_origins
);

-- An export leaves out what is empty, so there a key that is absent clears its field.
CREATE FUNCTION wi._whole_record(source text, record jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN source = 'pywi' THEN '{
        "description": null, "author": null, "assignees": null, "labels": null, "milestone": null,
        "iteration": null, "start_date": null, "due_date": null, "weight": null, "color": null,
        "health_status": null, "time_estimate": null, "parent": null, "links": null
    }'::jsonb || record ELSE record END
$$;

CREATE FUNCTION wi._imported_items(run wi.imports, records wi.import_records[])
RETURNS wi._imported_item[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT (r.at, p.number, r.key, r.digest, p.record -> 'namespace_id', p.record -> 'hide',
            r.number, wi._whole_record(run.source, r.record),
            (SELECT o FROM wi.import_origins o WHERE o.project_id = p.number AND o.key = r.key)
        )::wi._imported_item
        FROM unnest(records) WITH ORDINALITY r, LATERAL (
            SELECT p.number, p.record FROM wi.import_records p
            WHERE p.import_id = run.id AND p.kind = '_project' AND p.project = ''
                AND p.key = r.project
            LIMIT 1) p
        ORDER BY r.ordinality);
END
$$;

-- The places of the items whose number is not theirs to have.
CREATE FUNCTION wi._taken_numbers(items wi._imported_item[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT n.place
        FROM (
            SELECT i.ordinality AS place, i.namespace_id, i.number,
                row_number()
                    OVER (PARTITION BY i.namespace_id, i.number ORDER BY i.ordinality) AS nth
            FROM unnest(items) WITH ORDINALITY i
            WHERE i.number IS NOT NULL) n
        WHERE n.nth > 1
            OR wi._item_numbered(n.namespace_id, n.number) IS NOT NULL
            OR (SELECT true FROM wi.retired_numbers w
                WHERE w.namespace_id = n.namespace_id AND w.iid = n.number));
END
$$;

-- An item keeps the keys that earlier files gave it.
CREATE FUNCTION wi._import_aliases(items wi._imported_item[], ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.work_item_aliases (work_item_id, alias)
    SELECT ids[i.ordinality], wi._name('alias', a)
    FROM unnest(items) WITH ORDINALITY i, jsonb_path_query(i.record, 'lax $.alias[*]') a
    WHERE i.record ? 'alias' AND a <> 'null'
    ON CONFLICT DO NOTHING;
END
$$;

CREATE FUNCTION wi._create_imported(run wi.imports, items wi._imported_item[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_fields jsonb[] := wi._import_fields(run, items, true);
    v_taken bigint[] := wi._taken_numbers(items);
    v_requests jsonb[] := '{}'::jsonb[];
    v_item wi._imported_item;
    v_ids bigint[];
    v_details jsonb[];
BEGIN
    FOR v_index IN 1..cardinality(items) LOOP
        v_item := items[v_index];
        v_requests[v_index] := v_fields[v_index] || jsonb_build_object(
            'namespace_id', v_item.namespace_id, 'iid', v_item.record -> 'number');
        IF v_index = ANY (v_taken) THEN
            v_requests[v_index] := v_requests[v_index] - 'iid';
            PERFORM wi._import_notice(run, 'items got a new number, since theirs was taken',
                v_item.at);
        END IF;
    END LOOP;
    v_ids := wi._create_items(wi.system_actor(), v_requests);
    v_details := wi._import_details(run, items, v_ids);

    INSERT INTO wi.import_origins
        (project_id, work_item_id, import_id, key, source_id, digest, fields, details)
    SELECT i.project_id, v_ids[i.ordinality], run.id, i.key, i.record ->> 'id', i.digest,
        wi._import_snapshot(v_fields[i.ordinality]), v_details[i.ordinality]
    FROM unnest(items) WITH ORDINALITY i;
    PERFORM wi._import_aliases(items, v_ids);
    UPDATE wi.work_item_descriptions d
    SET last_edited_at = e.at, last_edited_by_id = e.user_id
    FROM (
        SELECT v_ids[i.ordinality], wi._timestamp('last_edited_at', i.record -> 'last_edited_at'),
            (wi._import_users(run, ARRAY[i.record ->> 'last_edited_by'])
                ->> (i.record ->> 'last_edited_by'))::bigint
        FROM unnest(items) WITH ORDINALITY i
        WHERE i.record ->> 'last_edited_at' IS NOT NULL) e (id, at, user_id)
    WHERE d.work_item_id = e.id AND d.root_namespace_id = run.root_id;
    PERFORM wi._import_hidden(run, v_ids[i.ordinality], i.record -> 'hidden')
    FROM unnest(items) WITH ORDINALITY i
    WHERE i.record ? 'hidden';
    PERFORM wi._import_count(run, 'created', cardinality(items));
END
$$;

CREATE FUNCTION wi._load_items(run wi.imports, records wi.import_records[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_item wi._imported_item;
    v_new wi._imported_item[] := '{}'::wi._imported_item[];
    v_changed wi._imported_item[] := '{}'::wi._imported_item[];
    v_unchanged integer := 0;
    v_parents boolean := false;
    v_links boolean := false;
BEGIN
    FOREACH v_item IN ARRAY wi._imported_items(run, records) LOOP
        IF (v_item.origin).key IS NULL THEN
            v_new := v_new || v_item;
        ELSIF (v_item.origin).work_item_id IS NULL THEN
            PERFORM wi._skip_imported(run, v_item, 'their items were deleted here');
        ELSIF (v_item.origin).digest = v_item.digest THEN
            v_unchanged := v_unchanged + 1;
        ELSE
            v_changed := v_changed || v_item;
        END IF;
        v_parents := v_parents OR v_item.record ->> 'parent' IS NOT NULL
            OR (v_item.origin).parent_id IS NOT NULL;
        v_links := v_links OR v_item.record ->> 'links' <> '[]' IS TRUE
            OR (v_item.origin).links IS NOT NULL OR v_item.record ? 'transitions';
    END LOOP;

    IF cardinality(v_new) > 0 THEN
        PERFORM wi._create_imported(run, v_new);
    END IF;
    IF cardinality(v_changed) > 0 THEN
        PERFORM wi._update_imported(run, v_changed);
    END IF;
    PERFORM wi._import_count(run, 'unchanged', v_unchanged);
    INSERT INTO wi.import_records (import_id, kind, key)
    SELECT run.id, '_step', s.step
    FROM (VALUES ('parents', v_parents), ('links', v_links)) s (step, needed)
    WHERE s.needed;
END
$$;

-- Loads a slice in bulk. If that fails, halving it finds the record to blame.
CREATE FUNCTION wi._import_items(run wi.imports, records wi.import_records[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_half integer := cardinality(records) / 2;
    v_hint text;
BEGIN
    PERFORM wi._load_items(run, records);
EXCEPTION WHEN SQLSTATE 'WI000' OR data_exception OR not_null_violation OR check_violation THEN
    IF v_half = 0 THEN
        GET STACKED DIAGNOSTICS v_hint = PG_EXCEPTION_HINT;
        PERFORM wi._import_failed((records[1]).at, SQLSTATE, SQLERRM, v_hint);
    END IF;
    PERFORM wi._import_items(run, records[:v_half]);
    PERFORM wi._import_items(run, records[v_half + 1:]);
END
$$;
