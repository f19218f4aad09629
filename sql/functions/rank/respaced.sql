-- A cursor holds its row's rank. Spreading gives neighbours new ranks although they keep their
-- order, so their former ranks are noted, and a cursor that holds one goes on from the new one.
-- parent_id is NULL for the root's order.

CREATE FUNCTION wi._present_rank(parent_id bigint, id bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF parent_id IS NULL THEN
        RETURN (SELECT i.rank FROM wi.work_items i WHERE i.id = _present_rank.id);
    END IF;
    RETURN (
        SELECT c.position FROM wi.work_item_children c
        WHERE c.work_item_id = id AND c.parent_id = _present_rank.parent_id);
END
$$;

-- Call it before the places are written. moved_id is the one item that changes its place.
CREATE FUNCTION wi._note_respacing(parent_id bigint, moved_id bigint, places wi._place[])
RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    v_kept constant integer := 100;
    v_place wi._place;
    v_rank bigint;
BEGIN
    FOREACH v_place IN ARRAY places LOOP
        CONTINUE WHEN v_place.id = moved_id;
        v_rank := wi._present_rank(parent_id, v_place.id);
        INSERT INTO wi.respaced_ranks AS r (work_item_id, among_siblings, rank, former)
        VALUES (v_place.id, parent_id IS NOT NULL, v_place.rank, ARRAY[v_rank])
        ON CONFLICT (work_item_id, among_siblings) DO UPDATE
        -- Ranks from before the item was itself moved belong to another place.
        SET former = excluded.former
                || CASE WHEN r.rank = excluded.former[1] THEN r.former[:v_kept - 1] END,
            rank = excluded.rank;
    END LOOP;
END
$$;

-- The rank that now stands for the place where the item had `rank`.
CREATE FUNCTION wi._resumed_rank(parent_id bigint, id bigint, rank bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_rank bigint;
BEGIN
    SELECT r.rank INTO v_rank FROM wi.respaced_ranks r
    WHERE r.work_item_id = id AND r.among_siblings = (parent_id IS NOT NULL)
        AND _resumed_rank.rank = ANY (r.former);
    IF NOT FOUND OR wi._present_rank(parent_id, id) = rank THEN
        RETURN rank;
    END IF;
    RETURN v_rank;
END
$$;
