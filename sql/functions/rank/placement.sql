-- Manual orders are bigints with gaps, and ties go by id. An item is put into the middle of its
-- gap. When that is used up, the neighbours are spread out as well.

CREATE TYPE wi._place AS (id bigint, rank bigint);

-- The items nearest to a gap on either side, nearest first.
CREATE TYPE wi._neighbours AS (before wi._place[], after wi._place[]);

-- Even ranks for the item and up to `reach` neighbours on each side, between the next ones out;
-- NULL if they would be too close. The wider the window, the more room it must leave, which keeps
-- the rows rewritten per call logarithmic on average.
CREATE FUNCTION wi._spread(id bigint, around wi._neighbours, reach integer) RETURNS wi._place[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- At an open end. The clock that ranks new items advances by this much each microsecond.
    v_stride constant numeric := 1024;
    v_limit constant numeric := 9223372036854775807;
    v_ids bigint[] :=
        ARRAY(SELECT b.id FROM unnest(around.before[:reach]) WITH ORDINALITY b
            ORDER BY b.ordinality DESC)
        || id || ARRAY(SELECT a.id FROM unnest(around.after[:reach]) a);
    v_gaps integer := cardinality(v_ids) + 1;
    v_low numeric := (around.before[reach + 1]).rank;
    v_high numeric := (around.after[reach + 1]).rank;
    v_step numeric;
BEGIN
    -- With both ends open, all of them move and can go wherever there is room.
    IF v_low IS NULL AND v_high IS NULL THEN
        v_low := -v_gaps * v_stride;
    END IF;
    v_low := coalesce(v_low, greatest(v_high - v_gaps * v_stride, -v_limit));
    v_high := coalesce(v_high, least(v_low + v_gaps * v_stride, v_limit));

    v_step := div(v_high - v_low, v_gaps);
    IF v_step < 1 + 16 * log(2, reach + 1) THEN
        RETURN NULL;
    END IF;
    RETURN ARRAY(
        SELECT (moved.id, v_low + v_step * moved.place)::wi._place
        FROM unnest(v_ids) WITH ORDINALITY moved (id, place));
END
$$;

-- The ranks to write so that the item comes right after `anchor`, or first if that is NULL; none if
-- it does already. The order is the children of parent_id if that is given, and else the root's.
CREATE FUNCTION wi._placement(root_id bigint, parent_id bigint, item wi._place, anchor wi._place)
RETURNS wi._place[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_reach integer := 0;
    v_around wi._neighbours;
    v_next wi._place;
    v_places wi._place[];
BEGIN
    anchor.id := coalesce(anchor.id, '-9223372036854775808'::bigint);
    anchor.rank := coalesce(anchor.rank, '-9223372036854775808'::bigint);
    WHILE v_places IS NULL LOOP
        v_around := CASE WHEN parent_id IS NULL
            THEN wi._root_neighbours(root_id, item.id, anchor, v_reach + 1)
            ELSE wi._sibling_neighbours(parent_id, item.id, anchor, v_reach + 1) END;
        v_next := v_around.after[1];
        IF (anchor.rank, anchor.id) < (item.rank, item.id)
            AND (v_next.id IS NULL OR (item.rank, item.id) < (v_next.rank, v_next.id))
        THEN
            RETURN '{}'::wi._place[];
        END IF;
        v_places := wi._spread(item.id, v_around, v_reach);
        v_reach := 2 * v_reach + 1;
    END LOOP;
    RETURN v_places;
END
$$;

CREATE FUNCTION wi._require_other_anchor(id bigint, after_id bigint) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF id = after_id THEN
        PERFORM wi._fail('invalid_argument', format('item %s cannot come after itself', id));
    END IF;
END
$$;
