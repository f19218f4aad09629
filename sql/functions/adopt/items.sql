CREATE FUNCTION wi._adopted_id(source text, id bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT r.work_item_id FROM wi.adopted_rows r
        WHERE r.source = _adopted_id.source AND r.id = _adopted_id.id);
END
$$;

-- An adopted item that cannot have its legacy number gets this plus its id: the next free number
-- is the one that the legacy application is about to use. Counters stay below it.
CREATE FUNCTION wi._first_spare_number() RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce((SELECT 1000000000 FROM wi.adoption a WHERE a.only_row), 9223372036854775807);
END
$$;

CREATE FUNCTION wi._adopt_read_items(source text, ids bigint[]) RETURNS wi._legacy_items[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_items wi._legacy_items[];
BEGIN
    EXECUTE format('SELECT %s($1, $2)', wi._adopt_name('whole_items'))
    INTO v_items USING source, ids;
    RETURN v_items;
END
$$;

-- As a join, this would start a scan of every partition.
CREATE FUNCTION wi._adopt_text(id bigint, root_id bigint) RETURNS wi.work_item_descriptions
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_text wi.work_item_descriptions;
BEGIN
    SELECT d.description, d.description_html, d.cached_markdown_version, d.last_edited_by_id,
        d.last_edited_at
    INTO v_text.description, v_text.description_html, v_text.cached_markdown_version,
        v_text.last_edited_by_id, v_text.last_edited_at
    FROM wi.work_item_descriptions d WHERE d.work_item_id = id AND d.root_namespace_id = root_id;
    RETURN v_text;
END
$$;

-- What pywi has of legacy rows, in the mapping's terms. Values that the type hides are included.
CREATE FUNCTION wi._adopt_found_items(source text, ids bigint[])
RETURNS TABLE (id bigint, work_item_id bigint, item jsonb)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT r.id, r.work_item_id, CASE WHEN r.own THEN (
        SELECT to_jsonb((r.id, NULL, wi._adopt_home(i.namespace_id),
            CASE WHEN i.iid < (SELECT wi._first_spare_number()) THEN i.iid END, i.type, i.title,
            d.description, d.description_html, d.cached_markdown_version, i.state::text,
            i.confidential, i.lock_version, i.rank, i.author_id, i.updated_by_id, i.closed_by_id,
            d.last_edited_by_id, i.created_at, i.updated_at, i.closed_at, d.last_edited_at,
            nullif(i.start_date, i.inherited_start_date), nullif(i.due_date, i.inherited_due_date),
            i.milestone, i.iteration, i.weight, i.time_estimate, i.health_status::text, i.color,
            i.labels, i.assignee_ids, r.kept,
            nullif(i.namespace_id = wi._adopt_vault(i.namespace_id), false)
        )::wi._legacy_items) || coalesce((
                SELECT jsonb_object_agg(e.key, e.value)
                FROM wi.work_item_hidden_values h, jsonb_each(h.data) e
                WHERE h.work_item_id = i.id AND h.widget <> 'status'), '{}')
        FROM wi.work_items i, wi._adopt_text(i.id, i.root_namespace_id) d
        WHERE i.id = r.work_item_id
    ) ELSE jsonb_build_object('same_as_id', r.work_item_id, 'kept', r.kept) END
    FROM unnest(ids) k (id), LATERAL (
        SELECT r.* FROM wi.adopted_rows r
        WHERE r.source = _adopt_found_items.source AND r.id = k.id LIMIT 1) r;
END
$$;

-- The nearest that pywi's rules allow to a legacy row, as far as no other table has a say.
CREATE FUNCTION wi._adopt_clean_item(item wi._legacy_items) RETURNS wi._legacy_items
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF (item.title ~ '[^ \t\n\r\f\v\u00a0\u200b\u3000\ufeff]') IS NOT TRUE THEN
        item.title := '(no title)';
    END IF;
    item.title := left(item.title, 1024);
    item.description := nullif(item.description, '');
    item.confidential := item.confidential IS TRUE;
    item.lock_version := coalesce(item.lock_version, 0);
    item.rank := coalesce(item.rank, 2147483648 + item.id) * 1024;
    item.state := CASE item.state WHEN 'closed' THEN 'closed' ELSE 'opened' END;
    item.created_at := CASE WHEN isfinite(item.created_at) THEN item.created_at
        WHEN isfinite(item.updated_at) THEN item.updated_at ELSE 'epoch' END;
    item.updated_at :=
        CASE WHEN isfinite(item.updated_at) THEN item.updated_at ELSE item.created_at END;
    item.closed_at := CASE WHEN item.state = 'opened' THEN NULL
        WHEN isfinite(item.closed_at) THEN item.closed_at ELSE item.updated_at END;
    item.closed_by_id := CASE item.state WHEN 'closed' THEN item.closed_by_id END;
    item.due_date := CASE WHEN isfinite(item.due_date) THEN item.due_date END;
    item.start_date := CASE
        WHEN isfinite(item.start_date) AND (item.start_date > item.due_date) IS NOT TRUE
        THEN item.start_date END;
    IF item.health_status NOT IN ('on_track', 'needs_attention', 'at_risk') THEN
        item.health_status := NULL;
    END IF;
    RETURN item;
END
$$;

CREATE FUNCTION wi._adopt_label_list(titles text[]) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT ON (coalesce(wi._label_scope(t.key), t.key)) t.title
        FROM (
            SELECT wi._adopt_title(g.title) AS title, g.place,
                wi._fold(wi._adopt_title(g.title)) COLLATE "C" AS key
            FROM unnest(titles) WITH ORDINALITY g (title, place) OFFSET 0
        ) t
        WHERE t.key NOT LIKE '%::*'
        ORDER BY coalesce(wi._label_scope(t.key), t.key), t.place DESC
        LIMIT 200);
END
$$;

-- One problem for each column that had to change. Filling in a mere default is none.
CREATE FUNCTION wi._adopt_item_problems(given wi._legacy_items, wanted wi._legacy_items)
RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_given jsonb;
BEGIN
    given.description := wanted.description;
    given.confidential := given.confidential IS TRUE;
    given.withheld := wanted.withheld;
    given.lock_version := wanted.lock_version;
    given.rank := wanted.rank;
    given.type := coalesce(given.type, wanted.type);
    given.state := coalesce(given.state, wanted.state);
    given.updated_at := coalesce(given.updated_at, wanted.updated_at);
    IF coalesce(given.labels <@ wanted.labels, true) THEN
        given.labels := wanted.labels;
    END IF;
    IF coalesce(array_remove(given.assignee_ids, NULL) <@ wanted.assignee_ids, true) THEN
        given.assignee_ids := wanted.assignee_ids;
    END IF;
    IF given = wanted AND wanted.iid IS NOT NULL THEN
        RETURN '[]'::jsonb;
    END IF;
    v_given := to_jsonb(given);
    RETURN (
        SELECT jsonb_agg(jsonb_build_array(w.key, 'was ' || left((v_given -> w.key)::text, 2000),
            CASE WHEN w.key = 'iid' THEN 'given a spare number'
                WHEN w.value = 'null' THEN 'left empty'
                ELSE 'made ' || left(w.value::text, 200) END))
        FROM jsonb_each(to_jsonb(wanted)) w
        WHERE w.value <> v_given -> w.key OR w.key = 'iid' AND w.value = 'null');
END
$$;

-- The item's row in pywi. It has no id yet.
CREATE FUNCTION wi._adopt_item_row(item wi._legacy_items) RETURNS wi.work_items
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_row wi.work_items;
BEGIN
    v_row.namespace_id :=
        CASE WHEN item.withheld THEN wi._adopt_vault(item.namespace_id) ELSE item.namespace_id END;
    v_row.iid := item.iid;
    v_row.type := item.type;
    v_row.title := item.title;
    v_row.state := item.state::wi.state;
    v_row.confidential := item.confidential;
    v_row.lock_version := item.lock_version;
    v_row.rank := item.rank;
    v_row.author_id := item.author_id;
    v_row.updated_by_id := item.updated_by_id;
    v_row.closed_by_id := item.closed_by_id;
    v_row.created_at := item.created_at;
    v_row.updated_at := item.updated_at;
    v_row.closed_at := item.closed_at;
    v_row.start_date := item.start_date;
    v_row.due_date := item.due_date;
    v_row.milestone := item.milestone;
    v_row.iteration := item.iteration;
    v_row.weight := item.weight;
    v_row.time_estimate := item.time_estimate;
    v_row.health_status := item.health_status::wi.health_status;
    v_row.color := item.color;
    v_row.labels := item.labels;
    v_row.assignee_ids := item.assignee_ids;
    RETURN v_row;
END
$$;

-- Whether the number is the row's to have. A row of the table that keeps its ids takes precedence,
-- so another table's row has its own number only where that table puts none: in a group.
CREATE FUNCTION wi._adopt_number_is_free(
    item wi._legacy_items, work_item_id bigint, keeps_ids boolean, kind wi.namespace_kind
) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN item.iid BETWEEN 1 AND 999999999 AND (keeps_ids OR kind = 'group')
        AND NOT EXISTS (
            SELECT FROM wi.work_items i
            WHERE i.namespace_id = item.namespace_id AND i.iid = item.iid
                AND i.id IS DISTINCT FROM work_item_id)
        AND NOT EXISTS (
            SELECT FROM wi.work_items i
            WHERE i.namespace_id = wi._adopt_vault(item.namespace_id) AND i.iid = item.iid
                AND i.id IS DISTINCT FROM work_item_id);
END
$$;

CREATE FUNCTION wi._adopt_items(source text, ids bigint[], given wi._legacy_items[])
RETURNS wi._adoption_pair[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_main text := (SELECT s.name FROM wi.adoption_sources s WHERE s.keeps_ids);
    v_orphanage bigint := (SELECT a.own_ids FROM wi.adoption a WHERE a.only_row);
    v_cut_over boolean := wi._adopt_is_cut_over();
    v_pairs wi._adoption_pair[] := '{}'::wi._adoption_pair[];
    v_pair wi._adoption_pair;
    v_row record;
    v_item wi._legacy_items;
    v_stored wi.work_items;
    v_type wi._item_type;
    v_hidden text[];
BEGIN
    FOR v_row IN
        SELECT k.id, g::wi._legacy_items AS given, f.work_item_id, f.item AS found,
            n.id AS namespace_id, n.kind, CASE WHEN v_cut_over THEN n.root_id END AS root_id,
            (SELECT u.id FROM wi.users u WHERE u.id = g.author_id) AS author_id,
            CASE WHEN g.assignee_ids <> '{}' THEN ARRAY(
                SELECT u.id FROM wi.users u WHERE u.id = ANY (g.assignee_ids) ORDER BY u.id
                LIMIT 200)
            END AS assignee_ids,
            CASE WHEN g.milestone IS NOT NULL THEN (wi._definition(
                'milestone', wi._adopt_title(g.milestone), n.traversal_ids)).title END AS milestone,
            CASE WHEN g.iteration IS NOT NULL THEN (wi._definition(
                'iteration', wi._adopt_title(g.iteration), n.traversal_ids)).title END AS iteration,
            row_number() OVER (PARTITION BY g.namespace_id, g.iid
                ORDER BY f.item -> 'iid' = to_jsonb(g.iid) IS TRUE DESC, k.id) > 1 AS repeated
        FROM unnest(ids) k (id)
        LEFT JOIN unnest(given) g ON g.id = k.id
        LEFT JOIN wi._adopt_found_items(source, ids) f ON f.id = k.id
        LEFT JOIN LATERAL (SELECT n.* FROM wi.namespaces n WHERE n.id = g.namespace_id LIMIT 1) n
            ON true
        ORDER BY g.type, k.id
    LOOP
        v_item := v_row.given;
        v_pair := ROW(v_row.id, 0, NULL, v_row.found, NULL, NULL);
        v_hidden := NULL;
        IF v_item.same_as_id IS NOT NULL THEN
            v_pair.wanted :=
                jsonb_build_object('same_as_id', v_item.same_as_id, 'kept', v_item.kept);
            v_pair.extra := jsonb_build_object(
                'awaits', jsonb_build_array(jsonb_build_array(v_main, v_item.same_as_id)));
        ELSIF v_item.id IS NOT NULL THEN
            v_item := wi._adopt_clean_item(v_item);
            v_item.namespace_id := coalesce(v_row.namespace_id, v_orphanage);
            v_item.withheld := nullif(v_item.withheld AND v_row.namespace_id IS NOT NULL, false);
            v_item.author_id := v_row.author_id;
            v_item.assignee_ids := coalesce(v_row.assignee_ids, '{}');
            v_item.milestone := v_row.milestone;
            v_item.iteration := v_row.iteration;
            v_item.labels :=
                CASE WHEN v_item.labels <> '{}' THEN wi._adopt_label_list(v_item.labels)
                    ELSE '{}' END;
            IF v_cut_over OR (v_item.type = v_type.name) IS NOT TRUE THEN
                v_type := wi._type(v_row.root_id,
                    coalesce((wi._find_type(v_row.root_id, v_item.type)).name, 'issue'));
            END IF;
            IF v_type.groups_only AND v_row.kind = 'project' THEN
                v_type := wi._type(v_row.root_id, 'issue');
            END IF;
            v_item.type := v_type.name;
            IF v_row.repeated OR v_row.namespace_id IS NULL OR (
                (v_row.found ->> 'iid')::bigint = v_item.iid
                    AND (v_row.found ->> 'namespace_id')::bigint = v_item.namespace_id
                OR wi._adopt_number_is_free(v_item, v_row.work_item_id, source = v_main, v_row.kind)
            ) IS NOT TRUE THEN
                v_item.iid := NULL;
            END IF;

            -- Through a variable, so that the function is inlined and not planned each time.
            v_stored := wi._adopt_item_row(v_item);
            v_hidden := wi._widgets_in_use(v_stored);
            IF v_hidden <@ wi._own_widgets(v_type) THEN
                v_hidden := NULL;
            ELSE
                v_hidden := ARRAY(SELECT w FROM unnest(v_hidden) w
                    WHERE w <> ALL (wi._own_widgets(v_type)));
            END IF;
            v_pair.wanted := to_jsonb(v_item);
            v_pair.extra := CASE WHEN v_type.prefilled THEN '{"prefilled": true}'::jsonb END;
            v_pair.problems := wi._adopt_item_problems(v_row.given, v_item);
            IF v_hidden IS NOT NULL OR v_item.withheld THEN
                v_pair.problems := v_pair.problems
                    || wi._adopt_problem(v_hidden IS NOT NULL, 'widget',
                        'the type ' || v_type.name || ' has no ' || array_to_string(v_hidden, ', '),
                        'kept as hidden values')
                    || wi._adopt_problem(v_item.withheld, 'withheld',
                        'the legacy tracker hides it', 'kept in a private root without members');
            END IF;
        END IF;
        v_pair.extra := coalesce(v_pair.extra, '{}') || jsonb_build_object(
            'work_item_id', v_row.work_item_id, 'hidden', v_hidden,
            'namespace_id', (v_row.given).namespace_id, 'iid', (v_row.given).iid);
        v_pairs := v_pairs || v_pair;
    END LOOP;
    RETURN v_pairs;
END
$$;
