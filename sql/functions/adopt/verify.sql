-- The next keys of a kind that pywi has, so that a row which should be gone is found too.
CREATE FUNCTION wi._adopt_held_keys(kind text, source text, after bigint, most integer)
RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_keys bigint[];
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT h.id FROM (%s) h WHERE h.id > $2 AND h.id < $4 '
        'ORDER BY h.id LIMIT $3)', CASE kind
            WHEN 'users' THEN $sql$SELECT u.id FROM wi.users u$sql$
            WHEN 'members' THEN $sql$SELECT u.id FROM wi.users u$sql$
            WHEN 'namespaces' THEN $sql$SELECT n.id FROM wi.namespaces n$sql$
            WHEN 'labels' THEN $sql$SELECT l.id FROM wi.labels l$sql$
            WHEN 'notes' THEN $sql$SELECT n.id FROM wi.work_item_notes n$sql$
            WHEN 'timeboxes' THEN
                $sql$SELECT t.id / 2 AS id FROM wi.timeboxes t WHERE t.kind::text = $1$sql$
            ELSE $sql$SELECT r.id FROM wi.adopted_rows r WHERE r.source = $1$sql$ || CASE kind
                WHEN 'parents' THEN $sql$ AND (SELECT true FROM wi.work_item_children c
                    WHERE c.work_item_id = r.work_item_id)$sql$
                WHEN 'transitions' THEN $sql$ AND (SELECT true FROM wi.work_item_transitions t
                    WHERE t.work_item_id = r.work_item_id)$sql$
                WHEN 'links' THEN $sql$ AND (SELECT true FROM wi.work_item_links l
                    WHERE l.source_id = r.work_item_id LIMIT 1)$sql$
                ELSE '' END
        END)
    INTO v_keys
    USING source, coalesce(after, -9223372036854775807), most, (
        SELECT CASE WHEN kind IN ('items', 'parents', 'transitions', 'links')
            THEN 9223372036854775807 ELSE a.own_ids END FROM wi.adoption a);
    RETURN v_keys;
END
$$;

-- The columns that differ. It is STABLE, so both sides come from one snapshot, in which a legacy
-- write has either reached pywi or is in the queue. A row that was refused and listed is no
-- difference, unless it is an item.
CREATE FUNCTION wi._adopt_compare(kind text, source text, ids bigint[])
RETURNS SETOF wi.adoption_differences
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_pairs wi._adoption_pair[] := wi._adopt_pairs(kind, source, ids);
BEGIN
    RETURN QUERY
    WITH queued AS MATERIALIZED (
        SELECT * FROM unnest(wi._adopt_resolve(ARRAY(SELECT q FROM wi.adoption_queue q))))
    SELECT kind, source, p.id, p.other_id, c.name, c.legacy, c.pywi
    FROM unnest(v_pairs) p, LATERAL (
        SELECT '(row)', to_jsonb(p.wanted IS NOT NULL), to_jsonb(p.found IS NOT NULL)
        WHERE p.wanted IS NULL OR p.found IS NULL
        UNION ALL
        SELECT w.key, w.value, p.found -> w.key FROM jsonb_each(p.wanted) w
        WHERE p.found IS NOT NULL AND w.value IS DISTINCT FROM p.found -> w.key
    ) c (name, legacy, pywi)
    WHERE p.wanted IS DISTINCT FROM p.found
        AND NOT EXISTS (
            SELECT FROM queued q
            WHERE q.id = p.id AND q.source = _adopt_compare.source
                AND (q.source <> '' OR q.kind = _adopt_compare.kind))
        AND (kind = 'items' OR p.found IS NOT NULL OR NOT EXISTS (
            SELECT FROM wi.adoption_problems r
            WHERE (r.kind, r.source, r.id, r.other_id, r.rule)
                = (_adopt_compare.kind, _adopt_compare.source, p.id, p.other_id, 'refused')));
END
$$;

CREATE FUNCTION wi._adopt_begin_verify() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._adopt_begin_step('verify', '{backfilled, verified}');
    PERFORM wi._adopt_set_phase('backfilled');
    DELETE FROM wi.adoption_differences;
    UPDATE wi.adoption_steps s SET compared_id = NULL, compared = 0, verified = false;
    -- What stood in a row's way may be gone by now.
    INSERT INTO wi.adoption_queue (xid, kind, source, id)
    SELECT DISTINCT NULL::bigint, p.kind, p.source, p.id FROM wi.adoption_problems p
    WHERE p.rule IN ('refused', 'orphan', 'iid', 'username', 'path', 'milestone', 'iteration')
        AND (p.rule <> 'iid'
            OR p.source IN (SELECT s.name FROM wi.adoption_sources s WHERE s.keeps_ids));
END
$$;

-- One batch of the comparison; returns whether more is left. It takes no lock that a writer needs.
-- Rows that differ are queued to be copied again, but only a run without any is clean.
CREATE FUNCTION wi._adopt_verify() RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET jit = off
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET lock_timeout = '50ms' AS $$
DECLARE
    v_size constant integer := 1000;
    v_step wi.adoption_steps;
    v_legacy bigint[];
    v_held bigint[];
    v_last bigint;
    v_ids bigint[];
    v_more bigint[];
BEGIN
    PERFORM wi._adopt_begin_step('verify', '{backfilled, verified}');
    SELECT s.* INTO v_step FROM wi.adoption_steps s WHERE NOT s.verified ORDER BY s.position
    LIMIT 1;
    IF NOT FOUND THEN
        PERFORM wi._adopt_list_dates();
        IF NOT EXISTS (SELECT FROM wi.adoption_differences d) THEN
            PERFORM wi._adopt_set_phase('verified');
        END IF;
        INSERT INTO wi.adoption_queue (xid, kind, source, id)
        SELECT DISTINCT NULL::bigint, d.kind, d.source, d.id FROM wi.adoption_differences d;
        RETURN false;
    END IF;

    v_legacy := wi._adopt_keys(v_step.kind, v_step.source, v_step.compared_id, v_size);
    v_held := wi._adopt_held_keys(v_step.kind, v_step.source, v_step.compared_id, v_size);
    v_last := least(v_legacy[cardinality(v_legacy)], v_held[v_size]);
    v_more := wi._adopt_keys(v_step.kind, v_step.source, v_last, 1);
    v_ids := ARRAY(SELECT DISTINCT k FROM unnest(v_legacy || v_held) k
        WHERE (k > v_last) IS NOT TRUE);
    INSERT INTO wi.adoption_differences
    SELECT * FROM wi._adopt_compare(v_step.kind, v_step.source, v_ids) ON CONFLICT DO NOTHING;
    UPDATE wi.adoption_steps s
    SET compared_id = v_last, compared = s.compared + cardinality(v_ids),
        verified = v_last IS NULL OR v_more = '{}' AND v_held[v_size] IS NULL AND v_held <@ v_ids
    WHERE s.position = v_step.position;
    RETURN true;
END
$$;

-- Follows what is in the queue now; returns whether more of that is left. `up_to` keeps a busy
-- application from making this endless.
CREATE FUNCTION wi._adopt_catch_up(up_to bigint) RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = '50ms' AS $$
BEGIN
    RETURN EXISTS (SELECT FROM wi.adoption_queue q WHERE q.place <= up_to)
        AND wi._adopt_drain_left();
END
$$;

CREATE FUNCTION wi._adopt_queue_end() RETURNS bigint
LANGUAGE sql STABLE AS $$ SELECT max(q.place) FROM wi.adoption_queue q $$;
