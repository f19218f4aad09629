-- An id for a new item. Until the cutover the legacy sequence is the only one that may give any.
CREATE FUNCTION wi._adopt_draw_id() RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    RETURN nextval(coalesce((
        SELECT s.id_sequence::regclass FROM wi.adoption_sources s, wi.adoption a
        WHERE s.keeps_ids AND a.phase NOT IN ('planning', 'cut_over', 'finished')
    ), 'wi.work_items_id_seq'::regclass));
END
$$;

-- Has all that hangs off or points at these items copied again, as they are about to go or change.
CREATE FUNCTION wi._adopt_release(item_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._adopt_items_later('parents',
        item_ids || ARRAY(SELECT i.id FROM wi.work_items i WHERE i.parent_id = ANY (item_ids)));
    PERFORM wi._adopt_items_later('links', item_ids || ARRAY(
        SELECT l.source_id FROM wi.work_item_links l WHERE l.target_id = ANY (item_ids)));
    IF NOT wi._adopt_is_cut_over() THEN
        PERFORM wi._adopt_later('notes', '',
            ARRAY(SELECT n.id FROM wi.work_item_notes n WHERE n.work_item_id = ANY (item_ids)));
        INSERT INTO wi.adoption_queue (kind, source, id)
        SELECT p.kind, p.source, p.id FROM wi.adoption_problems p
        WHERE p.rule = 'refused' AND p.other_id = ANY (item_ids) AND p.kind IN ('parents', 'links');
    END IF;
END
$$;

CREATE FUNCTION wi._adopt_update_rows(items wi.work_items[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE wi.work_items i SET
        namespace_id = s.namespace_id, iid = s.iid, type = s.type, title = s.title, state = s.state,
        confidential = s.confidential, lock_version = s.lock_version, rank = s.rank,
        author_id = s.author_id, updated_by_id = s.updated_by_id, closed_by_id = s.closed_by_id,
        created_at = s.created_at, updated_at = s.updated_at, closed_at = s.closed_at,
        start_date = coalesce(s.start_date, i.inherited_start_date),
        due_date = coalesce(s.due_date, i.inherited_due_date),
        inherited_start_date = CASE WHEN s.start_date IS NULL THEN i.inherited_start_date END,
        inherited_due_date = CASE WHEN s.due_date IS NULL THEN i.inherited_due_date END,
        milestone = s.milestone, iteration = s.iteration, weight = s.weight,
        time_estimate = s.time_estimate, health_status = s.health_status, color = s.color,
        labels = s.labels, assignee_ids = s.assignee_ids
    FROM unnest(items) s
    WHERE i.id = s.id;
END
$$;

CREATE FUNCTION wi._adopt_update_text(item wi._legacy_items) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_root_id bigint := (SELECT i.root_namespace_id FROM wi.work_items i WHERE i.id = item.id);
    v_stored boolean;
BEGIN
    -- The trigger clears the HTML of a changed text unless that changed too, so it may take two.
    FOR v_attempt IN 1..2 LOOP
        UPDATE wi.work_item_descriptions d
        SET title = item.title, description = item.description,
            description_html = item.description_html,
            cached_markdown_version = item.cached_markdown_version,
            last_edited_at = item.last_edited_at, last_edited_by_id = item.last_edited_by_id,
            lock_version = d.lock_version + (d.description
                IS DISTINCT FROM item.description)::integer
        WHERE d.work_item_id = item.id AND d.root_namespace_id = v_root_id
            AND (d.title, d.description, d.description_html, d.cached_markdown_version,
                d.last_edited_at, d.last_edited_by_id)
            IS DISTINCT FROM (item.title, item.description, item.description_html,
                item.cached_markdown_version, item.last_edited_at, item.last_edited_by_id)
        RETURNING (d.description_html, d.cached_markdown_version)
            IS NOT DISTINCT FROM (item.description_html, item.cached_markdown_version)
        INTO v_stored;
        EXIT WHEN v_stored IS NOT FALSE;
    END LOOP;
END
$$;

-- `texts` are those that changed. After the cutover the caller holds the items.
CREATE FUNCTION wi._adopt_update_items(items wi.work_items[], texts wi._legacy_items[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_cut_over boolean := wi._adopt_is_cut_over();
    v_ids bigint[];
    v_in_hierarchy boolean;
    v_recast bigint[];
    v_changes_sides boolean;
    v_closes boolean;
    v_hides boolean;
BEGIN
    SELECT array_agg(s.id),
        bool_or(i.parent_id IS NOT NULL
            OR (i.start_date, i.due_date) IS DISTINCT FROM (s.start_date, s.due_date)),
        array_agg(s.id) FILTER (WHERE (i.type, i.namespace_id, i.confidential)
            <> (s.type, s.namespace_id, s.confidential)),
        bool_or(i.namespace_id <> s.namespace_id
            AND wi._adopt_home(i.namespace_id) = wi._adopt_home(s.namespace_id)),
        bool_or(i.state <> s.state),
        bool_or((SELECT true FROM wi.work_item_hidden_values h WHERE h.work_item_id = s.id LIMIT 1))
    INTO v_ids, v_in_hierarchy, v_recast, v_changes_sides, v_closes, v_hides
    FROM unnest(items) s, LATERAL (
        SELECT i.type, i.namespace_id, i.confidential, i.state, i.parent_id, i.start_date,
            i.due_date
        FROM wi.work_items i WHERE i.id = s.id LIMIT 1) i;
    -- An edit that no hierarchy can notice needs only its row, which the update takes.
    IF NOT v_cut_over AND (v_in_hierarchy OR v_recast IS NOT NULL) THEN
        PERFORM wi._lock_items(v_ids);
    END IF;
    FOR v_index IN 1..cardinality(texts) LOOP
        PERFORM wi._adopt_update_text(texts[v_index]);
    END LOOP;
    IF v_hides THEN
        DELETE FROM wi.work_item_hidden_values h
        WHERE h.work_item_id = ANY (v_ids) AND h.widget <> 'status';
    END IF;

    IF v_cut_over AND v_changes_sides THEN
        PERFORM wi._adopt_change_sides(items);
    ELSIF v_cut_over OR v_recast IS NULL THEN
        PERFORM wi._adopt_update_rows(items);
    ELSE
        -- The item's own change always holds. Parents and links that it forbids give way.
        PERFORM wi._adopt_release(v_recast);
        BEGIN
            PERFORM wi._adopt_update_rows(items);
        EXCEPTION WHEN SQLSTATE 'WI021' OR SQLSTATE 'WI022' THEN
            UPDATE wi.work_items i SET parent_id = NULL
            WHERE i.id = ANY (wi._children_around(v_recast));
            DELETE FROM wi.work_item_links l
            WHERE l.source_id = ANY (v_recast) OR l.target_id = ANY (v_recast);
            PERFORM wi._adopt_update_rows(items);
        END;
    END IF;
    -- The trigger credits a closing to whoever made the edit.
    IF v_closes THEN
        UPDATE wi.work_items i SET closed_by_id = s.closed_by_id FROM unnest(items) s
        WHERE i.id = s.id AND i.closed_by_id IS DISTINCT FROM s.closed_by_id;
    END IF;
END
$$;

CREATE FUNCTION wi._adopt_insert_items(items wi.work_items[], texts wi._legacy_items[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- One statement, so that the items' trigger finds the descriptions there.
    WITH inserted AS (
        INSERT INTO wi.work_items SELECT * FROM unnest(items) RETURNING id, root_namespace_id)
    INSERT INTO wi.work_item_descriptions (work_item_id, root_namespace_id, title, description,
        description_html, cached_markdown_version, last_edited_at, last_edited_by_id)
    SELECT i.id, i.root_namespace_id, t.title, t.description, t.description_html,
        t.cached_markdown_version, t.last_edited_at, t.last_edited_by_id
    FROM inserted i JOIN unnest(texts) t ON t.id = i.id;
END
$$;

-- Gives a new item the defaults of its root's custom fields, or refuses it for a required one.
CREATE FUNCTION wi._adopt_prefill(id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_item wi.work_items := (SELECT i FROM wi.work_items i WHERE i.id = _adopt_prefill.id);
    v_access wi._item_access := (
        SELECT (NULL, n, 'owner', false)::wi._item_access
        FROM wi.namespaces n WHERE n.id = v_item.namespace_id);
BEGIN
    PERFORM wi._create_custom_values(NULL, ARRAY[v_item], ARRAY[wi._custom_edits(
        wi.system_actor(), v_access, wi._type(v_item.root_namespace_id, v_item.type), NULL)]);
END
$$;

CREATE FUNCTION wi._adopt_delete_items(source text, pairs wi._adoption_pair[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := ARRAY(SELECT p.id FROM unnest(pairs) p);
    v_item_ids bigint[] := ARRAY(
        SELECT r.work_item_id FROM wi.adopted_rows r
        WHERE r.source = _adopt_delete_items.source AND r.id = ANY (v_ids) AND r.own);
BEGIN
    PERFORM wi._adopt_lock_hierarchies(v_item_ids);
    PERFORM wi._adopt_release(v_item_ids);
    DELETE FROM wi.adopted_rows r WHERE r.source = _adopt_delete_items.source
        AND r.id = ANY (v_ids);
    DELETE FROM wi.work_items i WHERE i.id = ANY (v_item_ids);
END
$$;

CREATE FUNCTION wi._adopt_write_items(source text, pairs wi._adoption_pair[]) RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    v_keeps_ids boolean := (SELECT s.keeps_ids FROM wi.adoption_sources s WHERE s.name = source);
    v_orphanage bigint;
    v_gone wi._adoption_pair[] := '{}'::wi._adoption_pair[];
    v_differing jsonb;
    v_pair wi._adoption_pair;
    v_given wi._legacy_items;
    v_item wi.work_items;
    v_is_new boolean;
    v_new wi.work_items[] := '{}'::wi.work_items[];
    v_changed wi.work_items[] := '{}'::wi.work_items[];
    v_new_texts wi._legacy_items[] := '{}'::wi._legacy_items[];
    v_changed_texts wi._legacy_items[] := '{}'::wi._legacy_items[];
    v_rows wi.adopted_rows[] := '{}'::wi.adopted_rows[];
    v_hiding wi.work_items[] := '{}'::wi.work_items[];
    v_hidden text[] := '{}'::text[];
    v_widget text;
    v_spared bigint[] := '{}'::bigint[];
    v_counters wi.namespace_counters[];
    v_numbered wi.retired_numbers[] := '{}'::wi.retired_numbers[];
    v_prefilled bigint[] := '{}'::bigint[];
    v_withheld wi.work_items[] := '{}'::wi.work_items[];
    v_arrives boolean := false;
BEGIN
    FOREACH v_pair IN ARRAY pairs LOOP
        IF v_pair.found IS NOT NULL AND (v_pair.wanted IS NULL
            OR (v_pair.wanted ->> 'same_as_id' IS NULL) <> (v_pair.found ->> 'same_as_id' IS NULL))
        THEN
            v_gone := v_gone || v_pair;
        END IF;
    END LOOP;
    IF cardinality(v_gone) > 0 THEN
        PERFORM wi._adopt_delete_items(source, v_gone);
    END IF;
    FOREACH v_pair IN ARRAY pairs LOOP
        CONTINUE WHEN v_pair.wanted IS NULL;
        v_given := jsonb_populate_record(NULL::wi._legacy_items, v_pair.wanted);
        v_item := wi._adopt_item_row(v_given);
        v_is_new := v_pair.found IS NULL OR v_pair.found ->> 'same_as_id' IS NOT NULL;
        v_item.id := CASE
            WHEN v_given.same_as_id IS NOT NULL THEN v_given.same_as_id
            WHEN NOT v_is_new THEN (v_pair.extra ->> 'work_item_id')::bigint
            WHEN v_keeps_ids THEN v_pair.id
            ELSE wi._adopt_draw_id() END;
        v_differing := CASE WHEN v_is_new THEN v_pair.wanted
            ELSE wi._adopt_changes(v_pair.found, v_pair.wanted) END;
        IF v_given.iid IS NULL OR v_differing ?| '{kept, iid}' THEN
            v_rows := v_rows || (v_pair.id, v_item.id,
                CASE WHEN v_given.iid IS NULL THEN (v_pair.extra ->> 'namespace_id')::bigint END,
                CASE WHEN v_given.iid IS NULL THEN (v_pair.extra ->> 'iid')::bigint END,
                v_given.same_as_id IS NULL, source, v_given.kept, NULL, NULL)::wi.adopted_rows;
        END IF;
        CONTINUE WHEN v_given.same_as_id IS NOT NULL OR v_differing - 'kept' = '{}';

        IF v_item.iid IS NULL THEN
            v_item.iid := wi._first_spare_number() + v_item.id;
            v_spared := v_spared || v_item.namespace_id;
        END IF;
        IF v_differing ?| '{namespace_id, iid, withheld}' THEN
            v_numbered := v_numbered || (v_item.namespace_id, v_item.iid, NULL)::wi.retired_numbers;
        END IF;
        IF v_given.withheld THEN
            v_withheld := v_withheld || v_item;
            v_arrives := v_arrives OR v_differing ?| '{namespace_id, withheld, type}';
        END IF;
        IF v_pair.extra ->> 'hidden' IS NOT NULL THEN
            FOR v_widget IN SELECT jsonb_array_elements_text(v_pair.extra -> 'hidden') LOOP
                v_hiding := v_hiding || v_item;
                v_hidden := v_hidden || v_widget;
                v_item := jsonb_populate_record(v_item, wi._blank_widgets() -> v_widget);
            END LOOP;
        END IF;
        v_given.id := v_item.id;
        IF v_is_new THEN
            v_new := v_new || v_item;
            v_new_texts := v_new_texts || v_given;
            IF v_pair.extra ? 'prefilled' THEN
                v_prefilled := v_prefilled || v_item.id;
            END IF;
        ELSE
            v_changed := v_changed || v_item;
            IF v_differing ?| '{title, description, description_html, cached_markdown_version,
                last_edited_at, last_edited_by_id}'
            THEN
                v_changed_texts := v_changed_texts || v_given;
            END IF;
        END IF;
    END LOOP;

    IF cardinality(v_withheld) > 0 THEN
        PERFORM wi._adopt_open_vaults(v_withheld, v_arrives AND wi._adopt_is_cut_over());
    END IF;
    IF v_spared <> '{}' THEN
        v_orphanage := (SELECT a.own_ids FROM wi.adoption a WHERE a.only_row);
        IF v_orphanage = ANY (v_spared) THEN
            INSERT INTO wi.namespaces (id, slug, name)
            SELECT v_orphanage, 'orphans-' || v_orphanage, 'Adopted items without a namespace'
            WHERE NOT EXISTS (SELECT FROM wi.namespaces n WHERE n.id = v_orphanage);
        END IF;
        IF NOT wi._adopt_deferring() THEN
            PERFORM wi._lock_counters(v_spared);
            v_counters :=
                ARRAY(SELECT c FROM wi.namespace_counters c WHERE c.namespace_id = ANY (v_spared));
        END IF;
    END IF;
    -- The legacy tables may use a number again.
    IF cardinality(v_numbered) > 0 THEN
        DELETE FROM wi.retired_numbers r USING unnest(v_numbered) i
        WHERE r.namespace_id = i.namespace_id AND r.iid = i.iid;
    END IF;
    IF cardinality(v_changed) > 0 THEN
        PERFORM wi._adopt_update_items(v_changed, v_changed_texts);
    END IF;
    IF cardinality(v_new) > 0 THEN
        PERFORM wi._adopt_insert_items(v_new, v_new_texts);
    END IF;
    FOR v_index IN 1..cardinality(v_prefilled) LOOP
        PERFORM wi._adopt_prefill(v_prefilled[v_index]);
    END LOOP;
    IF v_counters IS NOT NULL THEN
        UPDATE wi.namespace_counters c SET last_iid = greatest(was.last_iid, (
            SELECT max(i.iid) FROM wi.work_items i
            WHERE i.namespace_id = c.namespace_id AND i.iid < wi._first_spare_number()))
        FROM unnest(v_counters) was WHERE c.namespace_id = was.namespace_id;
    END IF;
    IF cardinality(v_withheld) > 0 THEN
        PERFORM wi._adopt_hold_numbers(v_withheld);
    END IF;
    FOR v_index IN 1..cardinality(v_hidden) LOOP
        PERFORM wi._hide_widget(v_hiding[v_index], v_hidden[v_index]);
    END LOOP;

    IF cardinality(v_rows) > 0 THEN
        INSERT INTO wi.adopted_rows AS r SELECT * FROM unnest(v_rows)
        ON CONFLICT (source, id) DO UPDATE
        SET work_item_id = excluded.work_item_id, namespace_id = excluded.namespace_id,
            iid = excluded.iid, kept = excluded.kept
        WHERE (r.work_item_id, r.namespace_id, r.iid, r.kept) IS DISTINCT FROM
            (excluded.work_item_id, excluded.namespace_id, excluded.iid, excluded.kept);
    END IF;
END
$$;
