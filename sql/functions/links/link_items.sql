-- The link between two items, whichever is its source.
CREATE FUNCTION wi._link_between(one_id bigint, other_id bigint) RETURNS wi.work_item_links
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT l FROM wi.work_item_links l
        WHERE least(l.source_id, l.target_id) = least(one_id, other_id)
            AND greatest(l.source_id, l.target_id) = greatest(one_id, other_id));
END
$$;

-- Locks both items. The actor needs reporter over the first, and must be able to read the second.
CREATE FUNCTION wi._authorize_pair(actor bigint, id bigint, other_id bigint, action text)
RETURNS wi._item_access[]
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._audience(actor);
    PERFORM wi._lock_items(ARRAY[id, other_id]);
    RETURN ARRAY[
        wi._authorize_item(actor, id, 'reporter', action), wi._authorize_item(actor, other_id)];
END
$$;

CREATE FUNCTION wi.link_items(
    actor bigint, source_id bigint, target_id bigint, link_type text DEFAULT 'relates_to'
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ends wi._item_access[] := wi._authorize_pair(actor, source_id, target_id, 'link items');
    v_end wi._item_access;
    v_type text := wi._required('link_type',
        wi._choice('link_type', to_jsonb(link_type), '{relates_to, blocks, is_blocked_by}'));
BEGIN
    FOREACH v_end IN ARRAY v_ends LOOP
        PERFORM wi._require_widget(
            wi._type((v_end.namespace).root_id, (v_end.item).type), 'linked_items');
    END LOOP;
    IF source_id = target_id THEN
        PERFORM wi._fail('link_rule', format('item %s cannot be linked to itself', source_id));
    ELSIF (wi._link_between(source_id, target_id)).source_id IS NOT NULL THEN
        PERFORM wi._fail('already_exists',
            format('items %s and %s are already linked', source_id, target_id),
            'A pair has one link. Unlink them to change its type or direction.');
    END IF;

    IF v_type = 'is_blocked_by' THEN
        PERFORM wi._add_link(actor, target_id, source_id, 'blocks');
    ELSE
        PERFORM wi._add_link(actor, source_id, target_id, v_type::wi.link_type);
    END IF;
END
$$;

COMMENT ON FUNCTION wi.link_items IS
    'Links two items. link_type is relates_to, blocks or is_blocked_by. A pair has one link, an '
    'item at most 100, and blocks may not form a cycle. Needs reporter over the source; the target '
    'must be readable.';

CREATE FUNCTION wi._add_link(
    actor bigint, source_id bigint, target_id bigint, link_type wi.link_type
) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.work_item_links (source_id, target_id, link_type, created_by_id)
    VALUES (source_id, target_id, link_type, actor);
END
$$;

CREATE FUNCTION wi._record_link(actor bigint, action text, link wi.work_item_links) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._record_events(actor, ARRAY[link.source_id, link.target_id], action, ARRAY[
        jsonb_build_object('item_id', link.target_id,
            'link_type', wi._link_type_from(link.source_id, link.target_id, link.link_type)),
        jsonb_build_object('item_id', link.source_id,
            'link_type', wi._link_type_from(link.target_id, link.target_id, link.link_type))]);
END
$$;
