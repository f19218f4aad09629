-- After the cutover both sides write, so a legacy write carries over only what it changed.

CREATE FUNCTION wi._adopt_changes(was jsonb, now_is jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_object_agg(e.key, e.value), '{}')
        FROM jsonb_each(now_is) e WHERE e.value IS DISTINCT FROM was -> e.key);
END
$$;

-- Records what the mapping gave. After the cutover the pairs come back wanting only what differs
-- from the last time: renaming a legacy project must not undo its being made private in pywi.
CREATE FUNCTION wi._adopt_remember(kind text, source text, pairs wi._adoption_pair[])
RETURNS wi._adoption_pair[]
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    v_pairs wi._adoption_pair[] := pairs;
BEGIN
    IF wi._adopt_is_cut_over() THEN
        v_pairs := ARRAY(
            SELECT (p.id, p.other_id, CASE WHEN c.copied IS NULL OR p.wanted IS NULL THEN p.wanted
                ELSE p.found || wi._adopt_changes(c.copied, p.wanted) END,
                p.found, p.extra, p.problems)::wi._adoption_pair
            FROM unnest(pairs) WITH ORDINALITY p
            LEFT JOIN wi.adoption_copies c ON (c.kind, c.source, c.id)
                = (_adopt_remember.kind, _adopt_remember.source, p.id)
            ORDER BY p.ordinality);
    END IF;
    DELETE FROM wi.adoption_copies c
    WHERE (c.kind, c.source) = (_adopt_remember.kind, _adopt_remember.source)
        AND c.id = ANY (ARRAY(SELECT p.id FROM unnest(pairs) p));
    INSERT INTO wi.adoption_copies (kind, source, id, copied)
    SELECT _adopt_remember.kind, _adopt_remember.source, p.id, p.wanted
    FROM unnest(pairs) p WHERE p.wanted IS NOT NULL;
    RETURN v_pairs;
END
$$;

-- Writes items as they are in pywi, but for `changes`, which are in the mapping's terms.
CREATE FUNCTION wi._adopt_patch_item(source text, id bigint, changes jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_row wi.adopted_rows := (
        SELECT r FROM wi.adopted_rows r
        WHERE r.source = _adopt_patch_item.source AND r.id = _adopt_patch_item.id);
    v_found jsonb;
    v_given wi._legacy_items;
    v_pair wi._adoption_pair;
BEGIN
    IF v_row.own AND changes ->> 'type' IS NOT NULL THEN
        -- As in convert_item: a status, of which the legacy side knows nothing, is hidden, not
        -- lost.
        PERFORM wi._save_items(ARRAY[wi._refitted(i, wi._type(n.root_id, changes ->> 'type'), n)])
        FROM wi.work_items i JOIN wi.namespaces n ON n.id = i.namespace_id
        WHERE i.id = v_row.work_item_id;
    END IF;
    SELECT f.item INTO v_found FROM wi._adopt_found_items(source, ARRAY[id]) f;
    v_given := jsonb_populate_record(v_given, coalesce(v_found - 'rank', '{}')
        || jsonb_strip_nulls(jsonb_build_object('id', id, 'iid', v_row.iid,
            'namespace_id', CASE WHEN NOT v_row.own THEN v_row.namespace_id END))
        || changes);
    v_pair := (wi._adopt_items(source, ARRAY[id], ARRAY[v_given]))[1];
    IF v_found ? 'rank' AND NOT changes ? 'rank' AND v_pair.wanted ? 'rank' THEN
        v_pair.wanted := v_pair.wanted || jsonb_build_object('rank', v_found -> 'rank');
    END IF;
    IF changes ->> 'iid' IS NOT NULL AND v_pair.wanted -> 'iid' = 'null' AND EXISTS (
        SELECT FROM wi.work_items i JOIN wi.adopted_rows r ON r.work_item_id = i.id
        WHERE i.namespace_id IN (v_given.namespace_id, wi._adopt_vault(v_given.namespace_id))
            AND i.iid = v_given.iid AND r.source = _adopt_patch_item.source)
    THEN
        RAISE unique_violation USING MESSAGE =
            format('the number %s is taken in namespace %s', v_given.iid, v_given.namespace_id);
    END IF;
    PERFORM wi._adopt_settle('items', source, ARRAY[id], ARRAY[v_pair]);
END
$$;

-- One label or assignee was added to, or taken from, a legacy row. A label goes by its legacy id,
-- or where labels have no table by the hashtext of its title.
CREATE FUNCTION wi._adopt_forward_use(kind text, source text, id bigint, other_id bigint)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_item jsonb;
    v_field text := CASE kind WHEN 'assignees' THEN 'assignee_ids' ELSE 'labels' END;
    v_value jsonb;
    v_present boolean;
BEGIN
    PERFORM wi._adopt_lock_item(wi._adopted_id(source, id));
    SELECT f.item INTO v_item FROM wi._adopt_found_items(source, ARRAY[id]) f;
    IF kind = 'assignees' THEN
        v_value := to_jsonb(other_id);
        v_present := EXISTS (
            SELECT FROM wi._adopt_read(NULL::wi._legacy_assignees, kind, source, ARRAY[id]) a
            WHERE a.user_id = other_id);
    ELSE
        SELECT to_jsonb(min(l.title)) INTO v_value
        FROM wi._adopt_read(NULL::wi._legacy_label_uses, kind, source, ARRAY[id]) l
        WHERE l.label_id = other_id;
        v_present := v_value IS NOT NULL;
        v_value :=
            coalesce((SELECT to_jsonb(l.title) FROM wi.labels l WHERE l.id = other_id), v_value,
            (SELECT c.copied -> 'title' FROM wi.adoption_copies c
                WHERE (c.kind, c.source, c.id) = ('labels', '', other_id)),
            (SELECT t FROM jsonb_array_elements(v_item -> 'labels') t
                WHERE hashtext(t #>> '{}') = other_id LIMIT 1));
    END IF;
    IF v_item ? v_field AND v_value IS NOT NULL THEN
        PERFORM wi._adopt_patch_item(source, id, jsonb_build_object(v_field, (
            SELECT coalesce(jsonb_agg(e), '[]') FROM jsonb_array_elements(v_item -> v_field) e
            WHERE wi._fold(e::text) <> wi._fold(v_value::text)
        ) || CASE WHEN v_present THEN v_value ELSE '[]' END));
    END IF;
END
$$;

CREATE FUNCTION wi._adopt_forward(kind text, source text, ids bigint[], other_id bigint)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_other_id bigint := CASE kind WHEN 'links' THEN wi._adopted_id(source, other_id)
        ELSE other_id END;
BEGIN
    IF kind IN ('users', 'namespaces', 'labels', 'timeboxes', 'notes')
        AND (SELECT a.own_ids FROM wi.adoption a) <= ANY (ids)
    THEN
        PERFORM wi._fail('limit_exceeded',
            format('the legacy ids of %s have reached those that pywi gives out', kind));
    ELSIF kind = 'rollups' THEN
        PERFORM wi._adopt_roll_up(ids);
    ELSIF kind = 'counters' THEN
        UPDATE wi.namespace_counters c SET last_iid = other_id
        WHERE c.namespace_id = ANY (ids) AND c.last_iid < other_id;
    ELSIF kind IN ('label_uses', 'assignees') THEN
        PERFORM wi._adopt_forward_use(kind, source, k.id, other_id) FROM unnest(ids) k (id);
    ELSIF kind IN ('members', 'links') THEN
        PERFORM wi._adopt_lock(CASE source WHEN '' THEN kind ELSE source END, ids);
        PERFORM wi._adopt_settle(kind, source, ids, ARRAY(
            SELECT p FROM unnest(wi._adopt_pairs(kind, source, ids)) p
            WHERE p.other_id = v_other_id));
    ELSIF kind = 'items' THEN
        PERFORM wi._adopt_forward_fed(source, ids);
    ELSE
        PERFORM wi._adopt_sync(kind, source, ids);
    END IF;
END
$$;

CREATE FUNCTION wi._adopt_forward_entries(entries wi.adoption_queue[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_kinds text[];
    v_alone boolean;
    v_group record;
BEGIN
    SELECT array_agg(e.kind),
        bool_or(CASE WHEN wi._adopt_goes_alone(e.kind) THEN true
            WHEN e.kind = 'members' THEN false END)
    INTO v_kinds, v_alone FROM unnest(entries) e;
    PERFORM wi._adopt_enter(v_alone);
    PERFORM wi._adopt_take_turn(v_kinds);
    IF 'dependents' = ANY (v_kinds) THEN
        INSERT INTO wi.adoption_queue (kind, source, id, changed_row)
        SELECT 'latecomers', e.source, e.id, e.changed_row FROM unnest(entries) e
        WHERE e.kind = 'dependents';
    END IF;
    -- Single items come after hierarchies, and by id, as in the order of locks.
    FOR v_group IN
        SELECT e.kind, e.source, e.other_id, array_agg(DISTINCT e.id) AS ids,
            CASE WHEN e.kind IN ('label_uses', 'assignees') THEN e.id END AS single
        FROM unnest(wi._adopt_resolve(entries)) e LEFT JOIN wi._adoption_kinds k ON k.kind = e.kind
        GROUP BY k.position, e.kind, e.source, e.other_id, single
        ORDER BY single NULLS FIRST, k.position, e.kind, e.source, e.other_id
    LOOP
        PERFORM wi._adopt_forward(v_group.kind, v_group.source, v_group.ids, v_group.other_id);
    END LOOP;
END
$$;
