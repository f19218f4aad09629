CREATE FUNCTION wi._adopt_title(title text) RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT nullif(btrim(left(normalize(title, NFC), 255)), '') $$;

CREATE FUNCTION wi._adopt_labels(ids bigint[]) RETURNS wi._adoption_pair[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT (k.id, 0,
            CASE WHEN l.id IS NOT NULL THEN to_jsonb(l)
                || jsonb_build_object('title', wi._adopt_title(l.title)) END,
            (SELECT to_jsonb(d) - '{key, carried}'::text[] FROM wi.labels d WHERE d.id = k.id),
            NULL, NULL)::wi._adoption_pair
        FROM unnest(ids) k (id)
        LEFT JOIN wi._adopt_read(NULL::wi._legacy_labels, 'labels', '', ids) l ON l.id = k.id
        ORDER BY k.id);
END
$$;

-- Has the items that use a definition or its copies copied again, and returns the ids of those.
CREATE FUNCTION wi._adopt_release_definition(definition wi._definitions, title text)
RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    v_copy wi._definitions;
    v_ids bigint[];
BEGIN
    FOR v_copy IN SELECT * FROM wi._adopt_with_copies(definition) LOOP
        PERFORM wi._adopt_items_later('items', wi._lock_items_using(v_copy));
        PERFORM wi._retitle_hidden(v_copy, title);
        v_ids := v_ids || v_copy.id;
    END LOOP;
    RETURN v_ids;
END
$$;

-- Renames a definition, or deletes one that is `gone`, with the items that use it.
CREATE FUNCTION wi._adopt_retitle(definition wi._definitions, title text, gone boolean)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format(CASE WHEN gone THEN $sql$SELECT wi.%I(wi.system_actor(), $1)$sql$
            ELSE $sql$SELECT wi.%I(wi.system_actor(), $1, $2)$sql$ END,
        CASE WHEN gone THEN 'delete_' ELSE 'update_' END || definition.kind)
    USING definition.id, jsonb_build_object('title', title);
END
$$;

-- Until the cutover, the items follow by being copied again. After it they are pywi's to rewrite.
CREATE FUNCTION wi._adopt_write_label(pair wi._adoption_pair) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_new wi._legacy_labels := jsonb_populate_record(NULL::wi._legacy_labels, pair.wanted);
    v_old wi._definitions :=
        (SELECT d FROM wi._definitions d WHERE d.kind = 'label' AND d.id = pair.id);
    v_ids bigint[];
BEGIN
    IF v_old.id IS NULL OR v_new.title = v_old.title AND v_new.namespace_id = v_old.namespace_id
    THEN
        NULL;
    ELSIF NOT wi._adopt_is_cut_over() THEN
        v_ids := wi._adopt_release_definition(v_old, v_new.title);
        DELETE FROM wi.labels l WHERE l.id = ANY (v_ids);
    ELSE
        PERFORM wi._adopt_retitle(d, v_new.title, pair.wanted IS NULL)
        FROM wi._adopt_with_copies(v_old) d;
    END IF;

    IF pair.wanted IS NOT NULL THEN
        -- It takes the place of a label that a move carried, or that an item defined by using it.
        DELETE FROM wi.labels l
        WHERE l.namespace_id = v_new.namespace_id AND l.key = wi._fold(v_new.title) COLLATE "C"
            AND l.id >= (SELECT a.own_ids FROM wi.adoption a);
        INSERT INTO wi.labels (id, namespace_id, title, color, description) SELECT v_new.*
        ON CONFLICT (id) DO UPDATE SET namespace_id = excluded.namespace_id,
            color = excluded.color, description = excluded.description;
    END IF;
END
$$;

-- Milestones and iterations share a table in pywi, where their legacy ids would collide.
CREATE FUNCTION wi._adopt_timebox_id(kind text, id bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$ SELECT id * 2 + (kind = 'iteration')::integer $$;

CREATE FUNCTION wi._adopt_timeboxes(source text, ids bigint[]) RETURNS wi._adoption_pair[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT (k.id, 0,
            CASE WHEN l.id IS NOT NULL THEN to_jsonb(l) - 'id' || jsonb_build_object(
                'title', wi._adopt_title(l.title), 'state', coalesce(l.state, 'opened'),
                'start_date', CASE WHEN (l.start_date > l.due_date) IS NOT TRUE
                    THEN l.start_date END)
            END,
            (SELECT to_jsonb(t) - '{id, kind, key, carried}'::text[] FROM wi.timeboxes t
                WHERE t.id = wi._adopt_timebox_id(source, k.id)), NULL,
            wi._adopt_problem(l.start_date > l.due_date, 'dates',
                format('it starts on %s, after it is due', to_jsonb(l.start_date)), 'no start date')
        )::wi._adoption_pair
        FROM unnest(ids) k (id)
        LEFT JOIN wi._adopt_read(NULL::wi._legacy_timeboxes, 'timeboxes', source, ids) l
            ON l.id = k.id
        ORDER BY k.id);
END
$$;

CREATE FUNCTION wi._adopt_write_timebox(source text, pair wi._adoption_pair) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_id bigint := wi._adopt_timebox_id(source, pair.id);
    v_new wi.timeboxes := jsonb_populate_record(NULL::wi.timeboxes, pair.wanted);
    v_old wi._definitions :=
        (SELECT d FROM wi._definitions d WHERE d.kind = source AND d.id = v_id);
    v_ids bigint[];
BEGIN
    IF v_old.id IS NULL OR v_new.title = v_old.title AND v_new.namespace_id = v_old.namespace_id
    THEN
        NULL;
    ELSIF NOT wi._adopt_is_cut_over() THEN
        v_ids := wi._adopt_release_definition(v_old, v_new.title);
        DELETE FROM wi.timeboxes t WHERE t.id = ANY (v_ids);
    ELSE
        PERFORM wi._adopt_retitle(d, v_new.title, pair.wanted IS NULL)
        FROM wi._adopt_with_copies(v_old) d;
    END IF;

    IF pair.wanted IS NOT NULL THEN
        DELETE FROM wi.timeboxes t
        WHERE t.namespace_id = v_new.namespace_id AND t.kind = source::wi.timebox_kind
            AND t.key = wi._fold(v_new.title) COLLATE "C" AND t.carried;
        INSERT INTO wi.timeboxes
            (id, namespace_id, kind, state, start_date, due_date, title, description)
        VALUES (v_id, v_new.namespace_id, source::wi.timebox_kind, v_new.state, v_new.start_date,
            v_new.due_date, v_new.title, v_new.description)
        ON CONFLICT (id) DO UPDATE SET namespace_id = excluded.namespace_id, state = excluded.state,
            start_date = excluded.start_date, due_date = excluded.due_date,
            description = excluded.description;
    END IF;
END
$$;
