-- Every copy is the same act: lock some keys, read the mapping, and make pywi agree with it. Only
-- keys are ever passed along, never values, so the backfill and the dual writes may meet in any
-- order: no deleted row returns, and no newer value is overwritten.

-- A problem, as a list that can be joined to others with ||. Empty unless `broken`.
CREATE FUNCTION wi._adopt_problem(broken boolean, rule text, detail text, action text) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN broken THEN jsonb_build_array(jsonb_build_array(rule, detail, action))
        ELSE '[]' END
$$;

CREATE FUNCTION wi._adopt_pairs(kind text, source text, ids bigint[]) RETURNS wi._adoption_pair[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    CASE kind
        WHEN 'users' THEN RETURN wi._adopt_users(ids);
        WHEN 'namespaces' THEN RETURN wi._adopt_namespaces(ids);
        WHEN 'members' THEN RETURN wi._adopt_members(ids);
        WHEN 'labels' THEN RETURN wi._adopt_labels(ids);
        WHEN 'timeboxes' THEN RETURN wi._adopt_timeboxes(source, ids);
        WHEN 'items' THEN RETURN wi._adopt_items(source, ids, wi._adopt_read_items(source, ids));
        WHEN 'parents' THEN RETURN wi._adopt_parents(source, ids,
            ARRAY(SELECT r FROM wi._adopt_read(NULL::wi._legacy_parents, kind, source, ids) r));
        WHEN 'transitions' THEN RETURN wi._adopt_transitions(source, ids,
            ARRAY(SELECT r FROM wi._adopt_read(NULL::wi._legacy_transitions, kind, source, ids) r));
        WHEN 'links' THEN RETURN wi._adopt_links(source, ids);
        ELSE RETURN wi._adopt_notes(ids);
    END CASE;
END
$$;

CREATE FUNCTION wi._adopt_write(kind text, source text, pairs wi._adoption_pair[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    CASE kind
        WHEN 'users' THEN PERFORM wi._adopt_write_users(pairs);
        WHEN 'namespaces' THEN PERFORM wi._adopt_write_namespace(p) FROM unnest(pairs) p;
        WHEN 'members' THEN PERFORM wi._adopt_write_members(pairs);
        WHEN 'labels' THEN PERFORM wi._adopt_write_label(p) FROM unnest(pairs) p;
        WHEN 'timeboxes' THEN PERFORM wi._adopt_write_timebox(source, p) FROM unnest(pairs) p;
        WHEN 'items' THEN PERFORM wi._adopt_write_items(source, pairs);
        WHEN 'parents' THEN PERFORM wi._adopt_write_parents(source, pairs);
        WHEN 'transitions' THEN PERFORM wi._adopt_write_transitions(source, pairs);
        WHEN 'links' THEN PERFORM wi._adopt_write_links(source, pairs);
        ELSE PERFORM wi._adopt_write_notes(pairs);
    END CASE;
END
$$;

-- The engine's own triggers are the judge. A batch that they refuse is halved until the row stands
-- alone; that row is listed, and its earlier copy removed, since that may show more than it should.
CREATE FUNCTION wi._adopt_write_or_list(kind text, source text, pairs wi._adoption_pair[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_pair wi._adoption_pair := pairs[1];
BEGIN
    PERFORM wi._adopt_write(kind, source, pairs);
EXCEPTION WHEN SQLSTATE 'WI000' OR data_exception OR integrity_constraint_violation
    OR program_limit_exceeded
THEN
    IF SQLSTATE = 'WI012' THEN
        RAISE;  -- The row is sound; it has to wait for a READ COMMITTED transaction.
    ELSIF cardinality(pairs) > 1 THEN
        PERFORM wi._adopt_write_or_list(kind, source, pairs[:cardinality(pairs) / 2]);
        PERFORM wi._adopt_write_or_list(kind, source, pairs[cardinality(pairs) / 2 + 1:]);
        RETURN;
    END IF;
    INSERT INTO wi.adoption_problems (kind, source, id, other_id, rule, detail, action)
    VALUES (kind, source, v_pair.id, v_pair.other_id, 'refused', SQLERRM, 'left out')
    ON CONFLICT DO NOTHING;
    IF v_pair.found IS NOT NULL THEN
        v_pair.wanted := NULL;
        PERFORM wi._adopt_write(kind, source, ARRAY[v_pair]);
    END IF;
END
$$;

-- After the cutover, what was done to a row stays listed though the row is now in order. Only what
-- is still in force is lifted: a seal, a withholding, or a parent that may be joined again.
CREATE FUNCTION wi._adopt_list_problems(
    kind text, source text, ids bigint[], pairs wi._adoption_pair[]
) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM wi.adoption_problems p
    WHERE p.kind = _adopt_list_problems.kind AND p.source = _adopt_list_problems.source
        AND p.id = ANY (ids) AND (p.rule IN ('sealed', 'withheld')
            OR p.kind = 'parents' AND p.rule = 'refused' OR NOT wi._adopt_is_cut_over());
    IF cardinality(pairs) > 1 OR (pairs[1]).problems <> '[]' THEN
        INSERT INTO wi.adoption_problems (kind, source, id, other_id, rule, detail, action)
        SELECT kind, source, p.id, p.other_id, e ->> 0, e ->> 1, e ->> 2
        FROM unnest(pairs) p, jsonb_array_elements(p.problems) e
        ON CONFLICT DO NOTHING;
    END IF;
END
$$;

CREATE FUNCTION wi._adopt_settle(kind text, source text, ids bigint[], pairs wi._adoption_pair[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_changed wi._adoption_pair[] :=
        ARRAY(SELECT p FROM unnest(pairs) p WHERE p.wanted IS DISTINCT FROM p.found);
BEGIN
    PERFORM wi._adopt_list_problems(kind, source, ids, pairs);
    IF cardinality(v_changed) = 0 THEN
        RETURN;
    ELSIF wi._adopt_is_cut_over() THEN
        PERFORM wi._adopt_write(kind, source, v_changed);
    ELSE
        PERFORM wi._adopt_write_or_list(kind, source, v_changed);
    END IF;
END
$$;

-- A key may have no row on either side, so the locks are advisory. A batch takes the few ranges
-- that its keys lie in; a small write shares its ranges and takes its keys. Both are folded onto
-- 256.
CREATE FUNCTION wi._adopt_lock(space text, ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_class integer := hashtext(wi._adoption_schema() || space);
BEGIN
    IF cardinality(ids) = 1 THEN
        PERFORM pg_advisory_xact_lock_shared(v_class, 256 + (ids[1] >> 8 & 255)::integer),
            pg_advisory_xact_lock(v_class, (ids[1] & 255)::integer);
    ELSIF cardinality(ids) > 32 THEN
        PERFORM pg_advisory_xact_lock(v_class, r.slot)
        FROM (SELECT DISTINCT 256 + (k >> 8 & 255)::integer FROM unnest(ids) k ORDER BY 1) r (slot);
    ELSE
        PERFORM pg_advisory_xact_lock_shared(v_class, r.slot)
        FROM (SELECT DISTINCT 256 + (k >> 8 & 255)::integer FROM unnest(ids) k ORDER BY 1) r (slot);
        PERFORM pg_advisory_xact_lock(v_class, r.slot)
        FROM (SELECT DISTINCT (k & 255)::integer FROM unnest(ids) k ORDER BY 1) r (slot);
    END IF;
END
$$;

-- Lets the transaction write what pywi's own functions may not yet. A change of a user, namespace,
-- label or timebox alters what items map to, so it goes `alone`. NULL takes no side: after the
-- cutover pywi's own locks guard the items, and a write to a view would hold this one for long.
CREATE FUNCTION wi._adopt_enter(alone boolean) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM wi.schema_versions v WHERE false;  -- Waits for an upgrade, as every call does.
    IF alone THEN
        PERFORM pg_advisory_xact_lock(hashtext(wi._adoption_schema()), -1);
    ELSIF NOT alone THEN
        PERFORM pg_advisory_xact_lock_shared(hashtext(wi._adoption_schema()), -1);
    END IF;
    PERFORM set_config('pywi.adopting',
        CASE WHEN wi._adopt_is_cut_over() THEN 'deferring' ELSE 'on' END, true);
END
$$;

CREATE FUNCTION wi._adopt_goes_alone(kind text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT kind IN ('users', 'namespaces', 'labels', 'timeboxes') $$;

CREATE FUNCTION wi._adopt_sync(kind text, source text, ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_pairs wi._adoption_pair[];
BEGIN
    PERFORM wi._adopt_lock(CASE source WHEN '' THEN kind ELSE source END, ids);
    IF kind = 'namespaces' THEN
        ids := wi._adopt_namespaces_concerned(ids);
    END IF;
    v_pairs := wi._adopt_pairs(kind, source, ids);
    IF wi._adopt_fetch_awaited(v_pairs) THEN
        v_pairs := wi._adopt_pairs(kind, source, ids);
    END IF;
    IF kind = 'namespaces' THEN
        PERFORM wi._adopt_follow_seals(ids, v_pairs);
    END IF;
    IF wi._adopt_goes_alone(kind) THEN
        v_pairs := wi._adopt_remember(kind, source, v_pairs);
    END IF;
    PERFORM wi._adopt_settle(kind, source, ids, v_pairs);
    IF kind = 'items' THEN
        PERFORM wi._adopt_take_as_fed(source, ids);
    END IF;
END
$$;

-- A pair's extra.awaits lists the [source, id] of items that it needs and pywi lacks. This copies
-- them ahead of the backfill, and returns whether there were any.
CREATE FUNCTION wi._adopt_fetch_awaited(pairs wi._adoption_pair[]) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_awaited record;
BEGIN
    IF cardinality(pairs) = 1 AND (pairs[1]).extra -> 'awaits' IS NULL THEN
        RETURN false;
    END IF;
    FOR v_awaited IN
        SELECT a ->> 0 AS source, array_agg(DISTINCT (a ->> 1)::bigint) AS ids
        FROM unnest(pairs) p, jsonb_array_elements(p.extra -> 'awaits') a
        WHERE a ->> 0 IS NOT NULL AND a ->> 1 IS NOT NULL AND NOT wi._adopt_is_cut_over()
            AND wi._adopted_id(a ->> 0, (a ->> 1)::bigint) IS NULL
        GROUP BY 1 ORDER BY 1
    LOOP
        PERFORM wi._adopt_sync('items', v_awaited.source, v_awaited.ids);
    END LOOP;
    RETURN FOUND;
END
$$;

-- Has these rows copied before the transaction ends.
CREATE FUNCTION wi._adopt_later(kind text, source text, ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.adoption_queue (kind, source, id) SELECT DISTINCT kind, source, unnest(ids);
END
$$;

CREATE FUNCTION wi._adopt_items_later(kind text, item_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.adoption_queue (kind, source, id)
    SELECT kind, r.source, r.id FROM wi.adopted_rows r
    WHERE r.work_item_id = ANY (item_ids) AND NOT wi._adopt_is_cut_over();
END
$$;

-- Copies what the entries of the queue name, before the cutover.
CREATE FUNCTION wi._adopt_copy_entries(entries wi.adoption_queue[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_of_items constant text[] := '{items, label_uses, assignees}'::text[];
    v_group record;
BEGIN
    IF (entries[1]).kind = ANY (v_of_items) AND cardinality(entries) = 1 THEN
        -- Most transactions are this one, and need no grouping.
        PERFORM wi._adopt_enter(false);
        PERFORM wi._adopt_sync_whole((entries[1]).source, ARRAY[(entries[1]).id]);
        RETURN;
    END IF;
    PERFORM wi._adopt_enter((
        SELECT bool_or(wi._adopt_goes_alone(e.kind) OR e.kind = 'dependents')
        FROM unnest(entries) e));
    FOR v_group IN
        SELECT CASE WHEN e.kind = ANY (v_of_items) THEN 'items' ELSE e.kind END AS kind, e.source,
            array_agg(DISTINCT e.id) AS ids
        FROM unnest(wi._adopt_resolve(entries)) e JOIN wi._adoption_kinds k ON k.kind = e.kind
        GROUP BY k.position, 1, 2 ORDER BY k.position, 2
    LOOP
        IF v_group.kind = 'items' THEN
            PERFORM wi._adopt_sync_whole(v_group.source, v_group.ids);
        ELSE
            PERFORM wi._adopt_sync(v_group.kind, v_group.source, v_group.ids);
        END IF;
    END LOOP;
END
$$;

-- Copies items with their parents and transitions, which their own rows may hold.
CREATE FUNCTION wi._adopt_sync_whole(source text, ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._adopt_sync('items', source, ids);
    ids := wi._adopt_related(source, ids);
    IF ids <> '{}' THEN
        PERFORM wi._adopt_sync('parents', source, ids);
        PERFORM wi._adopt_sync('transitions', source, ids);
    END IF;
END
$$;

-- Follows this transaction's entries up to an urgency, and those that following them adds.
CREATE FUNCTION wi._adopt_drain_own(urgency integer DEFAULT 4) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_xid bigint := pg_current_xact_id()::text::bigint;
    v_was text := coalesce(current_setting('pywi.adopting', true), '');
    v_entries wi.adoption_queue[];
BEGIN
    PERFORM set_config('pywi.draining', 'on', true);
    LOOP
        WITH taken AS (
            DELETE FROM wi.adoption_queue q WHERE q.place = ANY (ARRAY(
                SELECT own.place FROM wi.adoption_queue own
                WHERE own.xid = v_xid AND wi._adopt_urgency(own.kind) <= urgency
                ORDER BY own.place LIMIT 1000))
            RETURNING q.*)
        SELECT array_agg(taken::wi.adoption_queue) INTO v_entries FROM taken;
        EXIT WHEN v_entries IS NULL;
        IF wi._adopt_is_cut_over() THEN
            PERFORM wi._adopt_forward_entries(v_entries);
        ELSE
            PERFORM wi._adopt_copy_entries(v_entries);
        END IF;
    END LOOP;
    PERFORM set_config('pywi.adopting', v_was, true), set_config('pywi.draining', '', true);
END
$$;

-- What a legacy transaction does as it commits, before the cutover. Nothing here can fail it:
-- whatever goes wrong leaves its entries in the queue. With immediate constraints this runs for
-- each row, so a transaction that has given up does not wait again.
CREATE FUNCTION wi._adopt_copy_own() RETURNS void
LANGUAGE plpgsql SET lock_timeout = '300ms' AS $$
DECLARE
    v_xid bigint := pg_current_xact_id()::text::bigint;
    v_reason text := nullif(current_setting('pywi.gave_up', true), '');
BEGIN
    FOR v_attempt IN 1..CASE WHEN v_reason IS NULL THEN 2 ELSE 0 END LOOP
        BEGIN
            IF current_setting('transaction_isolation') NOT LIKE 'read %' THEN
                INSERT INTO wi.adoption_queue (xid, kind, source, id, changed_row, reason)
                SELECT NULL, q.kind, q.source, q.id, q.changed_row, 'copied from an old snapshot'
                FROM wi.adoption_queue q WHERE q.xid = v_xid;
            END IF;
            PERFORM wi._adopt_drain_own();
            RETURN;
        EXCEPTION WHEN OTHERS THEN
            v_reason := SQLERRM;
        END;
    END LOOP;
    PERFORM set_config('pywi.gave_up', v_reason, true);
    UPDATE wi.adoption_queue q SET xid = NULL, reason = v_reason WHERE q.xid = v_xid;
END
$$;

-- Follows some of the entries that their own transactions left. Returns whether there were any.
CREATE FUNCTION wi._adopt_drain_left() RETURNS boolean
LANGUAGE plpgsql SET timezone = 'UTC' SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM wi.adoption a WHERE a.phase <> 'starting')
        OR current_setting('transaction_isolation') NOT LIKE 'read %'
    THEN
        RETURN false;
    END IF;
    UPDATE wi.adoption_queue q SET xid = DEFAULT WHERE q.place = ANY (ARRAY(
        SELECT l.place FROM wi.adoption_queue l ORDER BY l.place LIMIT 50 FOR UPDATE SKIP LOCKED));
    IF NOT FOUND THEN
        RETURN false;
    ELSIF wi._adopt_is_cut_over() THEN
        PERFORM wi._adopt_forward_late();
    ELSE
        PERFORM wi._adopt_drain_own();
    END IF;
    RETURN true;
END
$$;

-- The step of wi.maintain, which waits for nobody.
CREATE FUNCTION wi._maintain_adoption() RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = '50ms' AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM wi.adoption_queue q) THEN
        RETURN false;
    END IF;
    BEGIN
        RETURN wi._adopt_drain_left();
    EXCEPTION WHEN lock_not_available THEN
        RETURN false;
    END;
END
$$;
