-- A side table feeds columns of items from outside their own rows, as a list of banned users does.
-- Its writer looks up the items concerned, and cannot see one that another transaction is still
-- writing; nor can that one see the change. So both look again as they commit, one after the other.
-- The queue has three kinds of entry for this:
--   dependents  a changed row of a side table, whose items are yet to be looked up;
--   latecomers  the same once more, after the cutover, for the items that the first look missed;
--   written     an item written through a view, with what the side tables gave it then.

-- The entries, with those of these kinds replaced by one of the kind items for each item concerned.
CREATE FUNCTION wi._adopt_resolve(entries wi.adoption_queue[]) RETURNS wi.adoption_queue[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_entries wi.adoption_queue[] := ARRAY(
        SELECT e FROM unnest(entries) e
        WHERE e.kind NOT IN ('dependents', 'latecomers', 'written'));
    v_group record;
    v_found wi.adoption_queue[];
BEGIN
    IF cardinality(v_entries) = cardinality(entries) THEN
        RETURN entries;
    END IF;
    FOR v_group IN
        SELECT e.kind = 'written' AS written, e.source, array_agg(e.id) AS ids,
            array_agg(e.data) AS data
        FROM unnest(entries) e WHERE e.kind IN ('dependents', 'latecomers', 'written')
        GROUP BY 1, 2
    LOOP
        IF v_group.written THEN
            v_found := ARRAY(
                SELECT wi._adopt_item_entry(v_group.source, w.id, to_jsonb(ARRAY(
                    SELECT jsonb_object_keys(wi._adopt_changes(w.was, w.now_is)))))
                FROM unnest(v_group.ids, v_group.data, wi._adopt_fed(v_group.source, v_group.ids))
                    w (id, was, now_is)
                WHERE w.now_is <> w.was);
        ELSE
            EXECUTE format('SELECT %s($1)', wi._adopt_name('dependents_' || v_group.source))
            INTO v_found USING to_jsonb(v_group.data);
        END IF;
        v_entries := v_entries || v_found;
    END LOOP;
    RETURN v_entries;
END
$$;

CREATE FUNCTION wi._adopt_item_entry(source text, id bigint, columns jsonb)
RETURNS wi.adoption_queue
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_entry wi.adoption_queue;
BEGIN
    v_entry.kind := 'items';
    v_entry.source := source;
    v_entry.id := id;
    v_entry.data := columns;
    RETURN v_entry;
END
$$;

-- Orders the second looks. An old snapshot shows nothing new for having waited, so it fails here,
-- and its entries are left to wi.maintain: always for a side table, and for an item if a side table
-- has changed since. The adoption's row is rewritten to tell that.
CREATE FUNCTION wi._adopt_take_turn(entries wi.adoption_queue[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM unnest(entries) e WHERE e.kind = 'latecomers') THEN
        PERFORM wi._require_read_committed('look for items written since');
        PERFORM pg_advisory_xact_lock(hashtext(wi._adoption_schema()), -3);
        UPDATE wi.adoption a SET phase = a.phase;
    ELSIF EXISTS (SELECT FROM unnest(entries) e WHERE e.kind = 'written') THEN
        PERFORM pg_advisory_xact_lock_shared(hashtext(wi._adoption_schema()), -3);
        IF current_setting('transaction_isolation') NOT LIKE 'read %' THEN
            PERFORM FROM wi.adoption a FOR SHARE;
        END IF;
    END IF;
END
$$;

-- What the side tables now give each of these rows of a view, in their order.
CREATE FUNCTION wi._adopt_fed(source text, ids bigint[]) RETURNS jsonb[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_fed jsonb[];
BEGIN
    EXECUTE format('SELECT %s($1)', wi._adopt_name('fed_' || source)) INTO v_fed USING ids;
    RETURN v_fed;
END
$$;

-- The rows of a view that pywi has otherwise than the side tables give them, in some columns. A
-- pair wants what was found but for those, and its other_id is the item's id.
CREATE FUNCTION wi._adopt_outdated(source text, ids bigint[], columns jsonb)
RETURNS wi._adoption_pair[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_item_ids bigint[];
    v_found jsonb[];
BEGIN
    SELECT array_agg(f.id), array_agg(f.work_item_id), array_agg(f.item)
    INTO ids, v_item_ids, v_found
    FROM wi._adopt_found_items(source, ids) f WHERE f.item ->> 'same_as_id' IS NULL;
    RETURN ARRAY(
        SELECT (r.id, r.item_id, r.item || given.fed, r.item, NULL, NULL)::wi._adoption_pair
        FROM unnest(ids, v_item_ids, v_found, wi._adopt_fed(source, ids)) r (id, item_id, item, fed)
        CROSS JOIN LATERAL (
            SELECT jsonb_object_agg(e.key,
                CASE WHEN (e.key, e.value) = ('withheld', 'false') THEN 'null' ELSE e.value END)
            FROM jsonb_each(r.fed) e WHERE columns ? e.key
        ) given (fed)
        WHERE r.item || given.fed <> r.item
        ORDER BY r.item_id);
END
$$;

-- Carries over these columns after the cutover. Only the items that they change are locked.
CREATE FUNCTION wi._adopt_forward_columns(source text, ids bigint[], columns jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_pairs wi._adoption_pair[] := wi._adopt_outdated(source, ids, columns);
    v_reshaped bigint[] := ARRAY(
        SELECT p.other_id FROM unnest(v_pairs) p
        WHERE wi._adopt_reshapes(p.other_id, wi._adopt_changes(p.found, p.wanted)));
BEGIN
    IF v_pairs = '{}' THEN
        RETURN;
    ELSIF v_reshaped <> '{}' THEN
        PERFORM wi._adopt_lock_hierarchies(v_reshaped);
    END IF;
    PERFORM wi._adopt_lock_item(p.other_id) FROM unnest(v_pairs) p;
    PERFORM wi._adopt_patch_item(source, p.id, wi._adopt_changes(p.found, p.wanted))
    FROM unnest(wi._adopt_outdated(source, ARRAY(SELECT p.id FROM unnest(v_pairs) p), columns)) p;
END
$$;
