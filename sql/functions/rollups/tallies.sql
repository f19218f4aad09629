-- What an item counts as, for each of its ancestors. The keys by namespace are shown to nobody:
-- they tell whether an actor can read every descendant, and no namespace move outdates them.
CREATE FUNCTION wi._tally_keys(
    type text, state text, health_status text, namespace_id bigint, confidential boolean
) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT array_remove(ARRAY[
        state || ':' || type,
        CASE WHEN state = 'opened' THEN 'health:' || health_status END,
        CASE WHEN confidential THEN 'in_confidence:' ELSE 'in:' END || namespace_id::text
    ], NULL)
$$;

CREATE FUNCTION wi._tally_subject(key text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT substr(key, strpos(key, ':') + 1) $$;

-- The children and their descendants, as amounts to add to their parents.
CREATE FUNCTION wi._subtree_tallies(children wi.work_item_children[], sign integer)
RETURNS wi.work_item_tallies[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT (c.parent_id, sign * sum(t.total), t.key)::wi.work_item_tallies
        FROM unnest(children) c, LATERAL (
            SELECT own.key COLLATE "C", 1 FROM unnest(c.tally_keys) own (key)
            UNION ALL
            (SELECT t.key, t.total FROM wi.work_item_tallies t
                WHERE t.work_item_id = c.work_item_id OFFSET 0)
        ) t (key, total)
        GROUP BY c.parent_id, t.key);
END
$$;

-- Adds each amount to its item and to all of that item's ancestors.
CREATE FUNCTION wi._add_tallies(amounts wi.work_item_tallies[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_changes wi.work_item_tallies[] := ARRAY(
        WITH RECURSIVE climb (id, total, key) AS (
            SELECT a.work_item_id, sum(a.total), a.key FROM unnest(amounts) a
            GROUP BY a.work_item_id, a.key HAVING sum(a.total) <> 0
            UNION ALL
            SELECT c.parent_id, climb.total, climb.key
            FROM climb, LATERAL (
                SELECT c.parent_id FROM wi.work_item_children c
                WHERE c.work_item_id = climb.id LIMIT 1) c
        )
        SELECT (climb.id, sum(climb.total), climb.key)::wi.work_item_tallies
        FROM climb GROUP BY climb.id, climb.key HAVING sum(climb.total) <> 0);
    v_emptied bigint[];
BEGIN
    WITH written AS (
        INSERT INTO wi.work_item_tallies AS t SELECT * FROM unnest(v_changes)
        ON CONFLICT (work_item_id, key) DO UPDATE SET total = t.total + excluded.total
        RETURNING t.work_item_id, t.total)
    SELECT array_agg(w.work_item_id) INTO v_emptied FROM written w WHERE w.total = 0;
    IF v_emptied IS NOT NULL THEN
        DELETE FROM wi.work_item_tallies t WHERE t.work_item_id = ANY (v_emptied) AND t.total = 0;
    END IF;
END
$$;

-- Counts children that kept their parents under their new keys instead of their old ones.
CREATE FUNCTION wi._replace_tallies(
    old_shares wi.work_item_children[], new_shares wi.work_item_children[]
) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._add_tallies(ARRAY(
        SELECT (c.parent_id, CASE WHEN c.ordinality <= cardinality(old_shares) THEN -1 ELSE 1 END,
            unnested.key)::wi.work_item_tallies
        FROM unnest(old_shares || new_shares) WITH ORDINALITY c,
            unnest(c.tally_keys) unnested (key)));
END
$$;
