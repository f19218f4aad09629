-- `wanted` children on each side of the gap after `anchor`, apart from item_id.
CREATE FUNCTION wi._sibling_neighbours(
    parent_id bigint, item_id bigint, anchor wi._place, wanted integer
) RETURNS wi._neighbours
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        ARRAY(
            SELECT (c.work_item_id, c.position)::wi._place FROM wi.work_item_children c
            WHERE c.parent_id = _sibling_neighbours.parent_id AND c.work_item_id <> item_id
                AND (c.position, c.work_item_id) <= (anchor.rank, anchor.id)
            ORDER BY c.position DESC, c.work_item_id DESC LIMIT wanted),
        ARRAY(
            SELECT (c.work_item_id, c.position)::wi._place FROM wi.work_item_children c
            WHERE c.parent_id = _sibling_neighbours.parent_id AND c.work_item_id <> item_id
                AND (c.position, c.work_item_id) > (anchor.rank, anchor.id)
            ORDER BY c.position, c.work_item_id LIMIT wanted))::wi._neighbours;
END
$$;

CREATE FUNCTION wi._place_among_siblings(id bigint) RETURNS wi._place
LANGUAGE sql STABLE AS $$
    SELECT c.work_item_id, c.position FROM wi.work_item_children c WHERE c.work_item_id = id
$$;

CREATE FUNCTION wi.reorder_child(actor bigint, id bigint, after_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_parent_id bigint;
    v_places wi._place[];
BEGIN
    PERFORM wi._audience(actor);
    PERFORM wi._lock_items(ARRAY[id]);
    v_parent_id := wi._visible_parent_id(
        actor, (wi._authorize_item(actor, id, 'reporter', 'reorder children')).item);
    PERFORM wi._require_other_anchor(id, after_id);
    IF v_parent_id IS NULL THEN
        PERFORM wi._fail('hierarchy_rule', format('item %s has no parent', id));
    ELSIF after_id IS NOT NULL
        AND (wi._authorize_item(actor, after_id)).item.parent_id IS DISTINCT FROM v_parent_id
    THEN
        PERFORM wi._fail('hierarchy_rule',
            format('item %s is not a child of item %s', after_id, v_parent_id));
    END IF;

    v_places := wi._placement(
        NULL, v_parent_id, wi._place_among_siblings(id), wi._place_among_siblings(after_id));
    IF cardinality(v_places) > 0 THEN
        PERFORM wi._note_respacing(v_parent_id, id, v_places);
        UPDATE wi.work_item_children c SET position = p.rank
        FROM unnest(v_places) p WHERE c.work_item_id = p.id;
        PERFORM wi._record_events(
            actor, ARRAY[id], 'reordered', ARRAY[jsonb_build_object('item_id', v_parent_id)]);
    END IF;
END
$$;

COMMENT ON FUNCTION wi.reorder_child IS
    'Puts an item right after a sibling among its parent''s children, or first if after_id is '
    'NULL. Needs reporter on the item, and that the parent and the sibling are readable.';
