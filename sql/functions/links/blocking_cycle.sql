-- The items, and all that they block directly or through others, ascending.
CREATE FUNCTION wi._downstream(ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        WITH RECURSIVE reached (id) AS (
            SELECT unnest(ids)
            UNION
            SELECT l.target_id
            FROM reached, LATERAL (
                SELECT l.target_id FROM wi.work_item_links l
                WHERE l.source_id = reached.id AND l.link_type = 'blocks'
                OFFSET 0  -- An index probe for each item, however small the table was when planned.
            ) l
        )
        SELECT reached.id FROM reached ORDER BY reached.id);
END
$$;

-- One cycle among the blocks links that lead on from `ids`, as its items in order; NULL if none.
-- `ids` is a result of wi._downstream. One depth-first search serves them all: a recursive query
-- for each new link would make loading a long chain quadratic.
CREATE FUNCTION wi._blocking_cycle(ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- Items go by their place in ids. v_targets lists every item's targets in turn: those of item n
    -- end at v_last[n], and the item at depth d of the path goes on at v_next[d].
    v_targets integer[];
    v_next integer[];
    v_last integer[];
    -- 0 before an item is visited, its depth while it is on the path, -1 once it is cleared.
    v_marks integer[] := array_fill(0, ARRAY[cardinality(ids)]);
    v_path integer[] := '{}'::integer[];
    v_depth integer;
    v_item integer;
    v_target integer;
BEGIN
    WITH edges AS MATERIALIZED (
        SELECT item.place, ARRAY(
            SELECT width_bucket(l.target_id, ids) FROM wi.work_item_links l
            WHERE l.source_id = item.id AND l.link_type = 'blocks') AS targets
        FROM unnest(ids) WITH ORDINALITY AS item (id, place)
    )
    SELECT ARRAY(SELECT t FROM edges, unnest(edges.targets) t ORDER BY edges.place),
        ARRAY(SELECT sum(cardinality(edges.targets)) OVER (ORDER BY edges.place)
            FROM edges ORDER BY edges.place)::integer[]
    INTO v_targets, v_last;

    FOR v_start IN 1..cardinality(ids) LOOP
        v_depth := 0;
        v_target := v_start;
        LOOP
            IF v_marks[v_target] > 0 THEN
                RETURN ARRAY(
                    SELECT ids[v_path[d]] FROM generate_series(v_marks[v_target], v_depth) d);
            ELSIF v_marks[v_target] = 0 THEN
                v_depth := v_depth + 1;
                v_path[v_depth] := v_target;
                v_marks[v_target] := v_depth;
                v_next[v_depth] := coalesce(v_last[v_target - 1], 0) + 1;
            END IF;
            WHILE v_depth > 0 AND v_next[v_depth] > v_last[v_path[v_depth]] LOOP
                v_item := v_path[v_depth];
                v_marks[v_item] := -1;
                v_depth := v_depth - 1;
            END LOOP;
            EXIT WHEN v_depth = 0;
            v_target := v_targets[v_next[v_depth]];
            v_next[v_depth] := v_next[v_depth] + 1;
        END LOOP;
    END LOOP;
    RETURN NULL;
END
$$;

-- Names the cycle's items that the actor may see. A run of others shows as one "...".
CREATE FUNCTION wi._refuse_blocking_cycle(actor bigint, cycle bigint[]) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_visible bigint[] := wi._readable_ids(actor, cycle[:50]);
    v_steps text[] := '{}'::text[];
    v_id bigint;
BEGIN
    FOREACH v_id IN ARRAY cycle[:51] || cycle[1] LOOP
        IF v_id = ANY (v_visible) THEN
            v_steps := v_steps || v_id::text;
        ELSIF v_steps[cardinality(v_steps)] IS DISTINCT FROM '...' THEN
            v_steps := v_steps || '...'::text;
        END IF;
    END LOOP;
    PERFORM wi._fail('link_rule',
        'items would block each other in a cycle: ' || array_to_string(v_steps, ' blocks '),
        'Remove one of these links, or use relates_to.');
END
$$;
