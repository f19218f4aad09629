-- The legacy application knows nothing of pywi's order of locks. So after the cutover its writes
-- wait only for their own rows where they can, and leave counters and roll-ups for their commit.

CREATE FUNCTION wi._adopt_deferring() RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT CASE current_setting('pywi.adopting', true) WHEN 'deferring'
        THEN wi._adopt_is_cut_over() ELSE false END
$$;

-- How soon an entry of the queue is needed:
--   1  by a write to a view that may use it;
--   2  by the commit;
--   3  by wi.maintain at the latest, since it neither breaks a rule nor changes who sees what;
--   4  likewise, since readers take this second look themselves; last, as others wait for its lock.
CREATE FUNCTION wi._adopt_urgency(kind text) RETURNS integer
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN wi._adopt_goes_alone(kind) THEN 1
        WHEN kind IN ('label_uses', 'rollups', 'counters') THEN 3
        WHEN kind IN ('latecomers', 'written') THEN 4 ELSE 2 END
$$;

-- Holds an item, but not the hierarchy above it. The item's own tree lock comes first all the
-- same: whoever waits for an item without a parent then holds nothing that we may need later.
-- Not so if SELECT ... FOR UPDATE took the item earlier, as its xmax tells: a waiter may then have
-- that lock.
CREATE FUNCTION wi._adopt_lock_item(id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_namespace_id bigint := (
        SELECT i.namespace_id FROM wi.work_items i WHERE i.id = _adopt_lock_item.id);
BEGIN
    IF v_namespace_id IS NOT NULL THEN
        PERFORM wi._lock_namespaces(ARRAY[wi._adopt_home(v_namespace_id), v_namespace_id]);
        PERFORM FROM wi.work_items i
        WHERE i.id = _adopt_lock_item.id AND least(age(i.xmax), age(i.xmin)) <= 0
        FOR NO KEY UPDATE SKIP LOCKED;
        IF NOT FOUND THEN
            PERFORM wi._lock_top(id);
            PERFORM FROM wi.work_items i WHERE i.id = _adopt_lock_item.id FOR NO KEY UPDATE;
        END IF;
    END IF;
END
$$;

CREATE FUNCTION wi._adopt_try_hierarchies(ids bigint[], homes bigint[]) RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = '50ms' AS $$
BEGIN
    PERFORM wi._lock_items(ids, homes);
    RETURN true;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END
$$;

-- Holds items with their hierarchies. Whoever holds one of the items may yet need its tree, so the
-- trees are let go between tries. Only a plain wait shows a true deadlock, so that comes last.
-- A caller that waits only briefly has just that try.
CREATE FUNCTION wi._adopt_lock_hierarchies(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    -- A change of configuration holds these, and reaches their vaults.
    v_homes bigint[] := ARRAY(SELECT wi._adopt_home(unnest(wi._namespaces_of(ids))));
BEGIN
    IF wi._adopt_deferring() AND current_setting('lock_timeout') <> '50ms' THEN
        FOR v_attempt IN 1..20 LOOP
            IF wi._adopt_try_hierarchies(ids, v_homes) THEN
                RETURN;
            END IF;
            PERFORM pg_sleep(0.02);
        END LOOP;
    END IF;
    PERFORM wi._lock_items(ids, v_homes);
END
$$;

-- Whether changes to an item, in the mapping's terms, have to be checked against its hierarchy.
-- Inherited dates are written under the tree's lock alone, and must not overwrite a fixed one.
CREATE FUNCTION wi._adopt_reshapes(id bigint, changes jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF changes ?| '{type, namespace_id, confidential, withheld, same_as_id, parent_source,
        parent_id, position}'
    THEN
        RETURN true;
    ELSIF NOT changes ?| '{start_date, due_date}' THEN
        RETURN false;
    END IF;
    RETURN EXISTS (
        SELECT FROM wi.work_items i
        WHERE i.id = _adopt_reshapes.id
            AND wi._inherits_dates(wi._type(wi._root_of(i.namespace_id), i.type)));
END
$$;

-- What a legacy transaction does as it commits. It waits for 50 ms at most for what can lag.
CREATE FUNCTION wi._adopt_forward_own() RETURNS void
LANGUAGE plpgsql SET lock_timeout = 0 AS $$
DECLARE
    v_xid bigint := pg_current_xact_id()::text::bigint;
    v_urgency integer;
BEGIN
    PERFORM wi._adopt_drain_own(2);
    PERFORM set_config('lock_timeout', '50ms', true);
    FOR v_urgency IN
        SELECT DISTINCT wi._adopt_urgency(q.kind) FROM wi.adoption_queue q WHERE q.xid = v_xid
        ORDER BY 1
    LOOP
        BEGIN
            PERFORM wi._adopt_drain_own(v_urgency);
        EXCEPTION WHEN lock_not_available OR deadlock_detected OR serialization_failure
            OR SQLSTATE 'WI012'
        THEN
            UPDATE wi.adoption_queue q SET xid = NULL, reason = SQLERRM
            WHERE q.xid = v_xid AND wi._adopt_urgency(q.kind) <= v_urgency;
        END;
    END LOOP;
END
$$;

-- Follows entries whose write has committed, and so can no longer be refused. One that breaks a
-- rule is listed, or it would hold up all the others; but none is dropped that may narrow access.
CREATE FUNCTION wi._adopt_forward_late() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_xid bigint := pg_current_xact_id()::text::bigint;
    v_entries wi.adoption_queue[] := ARRAY(
        SELECT q FROM wi.adoption_queue q LEFT JOIN wi._adoption_kinds k ON k.kind = q.kind
        WHERE q.xid = v_xid ORDER BY k.position, q.place);
    v_entry wi.adoption_queue := v_entries[1];
BEGIN
    PERFORM wi._adopt_drain_own();
EXCEPTION WHEN SQLSTATE 'WI000' OR data_exception OR integrity_constraint_violation THEN
    IF cardinality(v_entries) > 1 THEN
        UPDATE wi.adoption_queue q SET xid = NULL WHERE q.xid = v_xid;
        FOREACH v_entry IN ARRAY v_entries LOOP
            UPDATE wi.adoption_queue q SET xid = v_xid WHERE q.place = v_entry.place;
            PERFORM wi._adopt_forward_late();
        END LOOP;
    ELSIF v_entry.kind IN ('labels', 'timeboxes', 'label_uses', 'parents', 'links') THEN
        DELETE FROM wi.adoption_queue q WHERE q.place = v_entry.place;
        INSERT INTO wi.adoption_problems (kind, source, id, other_id, rule, detail, action)
        VALUES (v_entry.kind, v_entry.source, v_entry.id, coalesce(v_entry.other_id, 0),
            'not_forwarded', SQLERRM, 'left out')
        ON CONFLICT DO NOTHING;
    ELSE
        RAISE;
    END IF;
END
$$;

CREATE FUNCTION wi._adopt_roll_up(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('pywi.adopting', 'on', true);
    ids := ARRAY(SELECT i.id FROM wi.work_items i WHERE i.id = ANY (ids));
    PERFORM wi._lock_namespaces(wi._namespaces_of(ids));
    PERFORM wi._refresh_items(ids);
    PERFORM wi._adopt_enter(NULL);
END
$$;
