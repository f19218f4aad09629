-- A side table feeds columns of items from outside their own rows, as a list of banned users does.
-- Its writer looks up the items concerned, and cannot see one that another transaction is still
-- writing; nor can that one see the change. So both look again as they commit, one after the other.
-- The queue has three kinds of entry for this:
--   dependents  a changed row of a side table, whose items are yet to be looked up;
--   latecomers  the same once more, after the cutover, for the items that the first look missed;
--   written     an item that was written through a view.

-- The entries, with those of these kinds replaced by one of the kind items for each item concerned.
CREATE FUNCTION wi._adopt_resolve(entries wi.adoption_queue[]) RETURNS wi.adoption_queue[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_entries wi.adoption_queue[] := ARRAY(
        SELECT CASE e.kind WHEN 'written' THEN wi._adopt_item_entry(e.source, e.id) ELSE e END
        FROM unnest(entries) e WHERE e.changed_row IS NULL);
    v_table record;
    v_found wi.adoption_queue[];
BEGIN
    IF cardinality(v_entries) = cardinality(entries) THEN
        RETURN v_entries;
    END IF;
    FOR v_table IN
        SELECT e.source AS name, jsonb_agg(DISTINCT e.changed_row) AS changed_rows
        FROM unnest(entries) e WHERE e.changed_row IS NOT NULL GROUP BY e.source
    LOOP
        EXECUTE format('SELECT %s($1)', wi._adopt_name('dependents_' || v_table.name))
        INTO v_found USING v_table.changed_rows;
        v_entries := v_entries || v_found;
    END LOOP;
    RETURN v_entries;
END
$$;

CREATE FUNCTION wi._adopt_item_entry(source text, id bigint) RETURNS wi.adoption_queue
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    v_entry wi.adoption_queue;
BEGIN
    v_entry.kind := 'items';
    v_entry.source := source;
    v_entry.id := id;
    RETURN v_entry;
END
$$;

-- Orders the second looks. An old snapshot shows nothing new for having waited, so it fails here,
-- and its entries are left to wi.maintain: always for a side table, and for an item if a side table
-- has changed since. The adoption's row is rewritten to tell that.
CREATE FUNCTION wi._adopt_take_turn(kinds text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_turn constant integer := -3;
BEGIN
    IF 'latecomers' = ANY (kinds) THEN
        PERFORM wi._require_read_committed('look for items written since');
        PERFORM pg_advisory_xact_lock(hashtext(wi._adoption_schema()), v_turn);
        UPDATE wi.adoption a SET phase = a.phase;
    ELSIF 'written' = ANY (kinds) THEN
        PERFORM pg_advisory_xact_lock_shared(hashtext(wi._adoption_schema()), v_turn);
        IF current_setting('transaction_isolation') NOT LIKE 'read %' THEN
            PERFORM FROM wi.adoption a FOR SHARE;
        END IF;
    END IF;
END
$$;

-- Generates what reads the fed columns. It finds the table by name, and so later the view.
CREATE FUNCTION wi._adopt_compile_fed(source wi.adoption_sources) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE FUNCTION %s(bigint[]) RETURNS jsonb[] LANGUAGE plpgsql STABLE '
        'SET search_path = %s SET enable_hashjoin = off SET enable_mergejoin = off AS %L',
        wi._adopt_name('fed_' || source.name), wi._adopt_search_path(), format($body$
            #variable_conflict use_column
            BEGIN RETURN ARRAY(
                SELECT (SELECT jsonb_build_object(%s) FROM (%s) m WHERE m.id = k.id)
                FROM unnest($1) k (id));
            END$body$,
            (SELECT string_agg(format('%1$L, m.%1$I', c), ', ') FROM unnest(source.fed_columns) c),
            source.definition));
END
$$;

-- What the side tables now give each of these rows, in their order.
CREATE FUNCTION wi._adopt_fed(source text, ids bigint[]) RETURNS jsonb[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_fed jsonb[];
BEGIN
    EXECUTE format('SELECT %s($1)', wi._adopt_name('fed_' || source)) INTO v_fed USING ids;
    RETURN v_fed;
END
$$;

-- Only what a side table changed is carried over, so a row keeps a hash of each value that it was
-- last given. Not of `withheld`, which pywi's functions cannot change.
CREATE FUNCTION wi._adopt_hashes(fed jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN (
        SELECT jsonb_object_agg(e.key, md5(e.value::text)) FROM jsonb_each(fed - 'withheld') e);
END
$$;

CREATE FUNCTION wi._adopt_remember_fed(source text, ids bigint[], fed jsonb[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE wi.adopted_rows r SET fed = coalesce(r.fed, '{}') || given.hashes
    FROM (SELECT g.id, wi._adopt_hashes(g.fed) FROM unnest(ids, _adopt_remember_fed.fed) g (id, fed)
    ) given (id, hashes)
    WHERE r.source = _adopt_remember_fed.source AND r.id = ANY (ids) AND r.id = given.id
        AND given.hashes IS NOT NULL AND (r.fed @> given.hashes) IS NOT TRUE;
END
$$;

-- Takes what the side tables give these rows now for no news.
CREATE FUNCTION wi._adopt_take_as_fed(source text, ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._adopt_remember_fed(source, ids, wi._adopt_fed(source, ids))
    FROM wi.adoption_sources s WHERE s.name = source AND NOT s.fed_columns <@ '{withheld}';
END
$$;

-- The rows of a view to which the side tables give something new, which is a pair's `extra`. Its
-- other_id is the item's id. Where a row has no hash, an empty value is no news.
CREATE FUNCTION wi._adopt_outdated(source text, ids bigint[]) RETURNS wi._adoption_pair[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT (f.id, f.work_item_id, f.item || news.fed, f.item, news.fed, NULL)::wi._adoption_pair
        FROM unnest(ids, wi._adopt_fed(source, ids)) given (id, fed)
        CROSS JOIN LATERAL (
            SELECT jsonb_object_agg(e.key, e.value)
            FROM wi.adopted_rows r, jsonb_each(given.fed) e, wi._adopt_hashes(given.fed) hashes
            WHERE r.source = _adopt_outdated.source AND r.id = given.id AND r.own AND CASE
                WHEN e.key = 'withheld' THEN (e.value = 'true') <> (
                    SELECT i.namespace_id = wi._adopt_vault(i.namespace_id)
                    FROM wi.work_items i WHERE i.id = r.work_item_id)
                ELSE coalesce(r.fed -> e.key <> hashes -> e.key, e.value NOT IN ('null', 'false'))
            END
            HAVING count(*) > 0
        ) news (fed)
        CROSS JOIN LATERAL wi._adopt_found_items(
            source, CASE WHEN news.fed IS NOT NULL THEN ARRAY[given.id] END) f
        ORDER BY f.work_item_id);
END
$$;

-- Carries the news over. Only the items that have any are locked.
CREATE FUNCTION wi._adopt_forward_fed(source text, ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_pairs wi._adoption_pair[] := wi._adopt_outdated(source, ids);
    v_pair wi._adoption_pair;
    v_reshaped bigint[];
BEGIN
    IF v_pairs = '{}' THEN
        RETURN;
    END IF;
    v_reshaped := ARRAY(
        SELECT p.other_id FROM unnest(v_pairs) p WHERE wi._adopt_reshapes(p.other_id, p.extra));
    IF v_reshaped <> '{}' THEN
        PERFORM wi._adopt_lock_hierarchies(v_reshaped);
    END IF;
    PERFORM wi._adopt_lock_item(p.other_id) FROM unnest(v_pairs) p;
    FOREACH v_pair IN ARRAY wi._adopt_outdated(source, ARRAY(SELECT p.id FROM unnest(v_pairs) p))
    LOOP
        PERFORM wi._adopt_patch_item(source, v_pair.id, v_pair.extra);
        PERFORM wi._adopt_remember_fed(source, ARRAY[v_pair.id], ARRAY[v_pair.extra]);
    END LOOP;
END
$$;
