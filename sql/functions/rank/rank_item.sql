-- `wanted` items of a root on each side of the gap after `anchor`, apart from item_id. Namespaces
-- that changed root and have not caught up are read by their own index, or not at all if they left.
CREATE FUNCTION wi._root_neighbours(
    root_id bigint, item_id bigint, anchor wi._place, wanted integer
) RETURNS wi._neighbours
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
DECLARE
    v_states constant wi.state[] := '{opened, closed}'::wi.state[];
    v_arrived bigint[] := ARRAY(
        SELECT DISTINCT s.namespace_id FROM wi.stale_namespaces s
        WHERE s.root_id = root_id AND s.stored_root_id <> root_id);
    v_apart bigint[] := v_arrived || ARRAY(
        SELECT s.namespace_id FROM wi.stale_namespaces s
        WHERE s.stored_root_id = root_id AND s.root_id <> root_id);
    v_around wi._neighbours;
BEGIN
    v_around.before := ARRAY(
        SELECT (near.id, near.rank)::wi._place
        FROM unnest(v_states) s (state), LATERAL (
            (SELECT i.id, i.rank FROM wi.work_items i
                WHERE i.root_namespace_id = root_id AND i.state = s.state
                    AND (i.rank, i.id) <= (anchor.rank, anchor.id) AND i.id <> item_id
                    AND i.namespace_id NOT IN (SELECT unnest(v_apart))
                ORDER BY i.rank DESC, i.id DESC LIMIT wanted)
            UNION ALL
            SELECT own.id, own.rank FROM unnest(v_arrived) n (id), LATERAL (
                SELECT i.id, i.rank FROM wi.work_items i
                WHERE i.namespace_id = n.id AND i.state = s.state
                    AND (i.rank, i.id) <= (anchor.rank, anchor.id) AND i.id <> item_id
                ORDER BY i.rank DESC, i.id DESC LIMIT wanted) own
        ) near
        ORDER BY near.rank DESC, near.id DESC LIMIT wanted);
    v_around.after := ARRAY(
        SELECT (near.id, near.rank)::wi._place
        FROM unnest(v_states) s (state), LATERAL (
            (SELECT i.id, i.rank FROM wi.work_items i
                WHERE i.root_namespace_id = root_id AND i.state = s.state
                    AND (i.rank, i.id) > (anchor.rank, anchor.id) AND i.id <> item_id
                    AND i.namespace_id NOT IN (SELECT unnest(v_apart))
                ORDER BY i.rank, i.id LIMIT wanted)
            UNION ALL
            SELECT own.id, own.rank FROM unnest(v_arrived) n (id), LATERAL (
                SELECT i.id, i.rank FROM wi.work_items i
                WHERE i.namespace_id = n.id AND i.state = s.state
                    AND (i.rank, i.id) > (anchor.rank, anchor.id) AND i.id <> item_id
                ORDER BY i.rank, i.id LIMIT wanted) own
        ) near
        ORDER BY near.rank, near.id LIMIT wanted);
    RETURN v_around;
END
$$;

-- Comes before every other lock, since which items must be locked depends on the ranks. An update,
-- so that a caller whose snapshot holds older ranks fails with 40001.
CREATE FUNCTION wi._lock_ranks(root_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE wi.rank_locks l SET revision = l.revision + 1 WHERE l.root_namespace_id = root_id;
    IF NOT FOUND THEN
        INSERT INTO wi.rank_locks AS l (root_namespace_id)
        SELECT n.id FROM wi.namespaces n WHERE n.id = _lock_ranks.root_id FOR KEY SHARE
        ON CONFLICT (root_namespace_id) DO UPDATE SET revision = l.revision + 1;
    END IF;
END
$$;

CREATE FUNCTION wi.rank_item(actor bigint, id bigint, after_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_access wi._item_access;
    v_anchor wi._item_access;
    v_root_id bigint;
    v_places wi._place[];
    v_ids bigint[];
    v_held bigint[] := '{}'::bigint[];
BEGIN
    -- Each lock may have been waited for, so look again until a round needs no new one.
    LOOP
        v_access := wi._authorize_item(actor, id, 'reporter', 'rank items');
        IF after_id IS NOT NULL THEN
            PERFORM wi._require_other_anchor(id, after_id);
            v_anchor := wi._authorize_item(actor, after_id);
        END IF;
        IF (v_anchor.namespace).root_id <> (v_access.namespace).root_id THEN
            PERFORM wi._fail('invalid_argument', format(
                'items %s and %s are in different roots, and each root has its own order',
                id, after_id));
        ELSIF v_root_id IS DISTINCT FROM (v_access.namespace).root_id THEN
            v_root_id := (v_access.namespace).root_id;
            PERFORM wi._lock_ranks(v_root_id);
            CONTINUE;
        END IF;

        v_places := wi._placement(v_root_id, NULL, (id, (v_access.item).rank)::wi._place,
            (after_id, (v_anchor.item).rank)::wi._place);
        v_ids := ARRAY(SELECT p.id FROM unnest(v_places) p);
        EXIT WHEN NOT EXISTS (SELECT unnest(v_ids) EXCEPT SELECT unnest(v_held));
        PERFORM wi._lock_items(v_ids);
        v_held := v_ids;
    END LOOP;

    IF v_ids <> '{}' THEN
        PERFORM wi._note_respacing(NULL, id, v_places);
        UPDATE wi.work_items i SET rank = p.rank FROM unnest(v_places) p WHERE i.id = p.id;
        PERFORM wi._credit_deletion(actor, ARRAY[id], 'updated');
    END IF;
END
$$;

COMMENT ON FUNCTION wi.rank_item IS
    'Puts an item right after another in its root''s manual order, or first if after_id is NULL. '
    'Neither updated_at nor lock_version changes. Needs reporter on the item, and that the other '
    'is readable.';
