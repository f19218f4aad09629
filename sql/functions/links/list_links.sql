CREATE FUNCTION wi._links_of(ids bigint[]) RETURNS wi.work_item_links[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT l FROM wi.work_item_links l WHERE l.source_id = ANY (ids)
        UNION
        SELECT l FROM wi.work_item_links l WHERE l.target_id = ANY (ids));
END
$$;

-- The items at the links' ends, ascending.
CREATE FUNCTION wi._link_ends(links wi.work_item_links[]) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT l.source_id FROM unnest(links) l UNION SELECT l.target_id FROM unnest(links) l
        ORDER BY 1);
END
$$;

-- How the end `id` stands to the other end.
CREATE FUNCTION wi._link_type_from(id bigint, target_id bigint, link_type wi.link_type)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN link_type = 'relates_to' THEN 'relates_to'
        WHEN id = target_id THEN 'is_blocked_by'
        ELSE 'blocks'
    END
$$;

-- An item's links to what the actor may read, oldest first.
CREATE FUNCTION wi._visible_links(actor bigint, id bigint) RETURNS wi.link_row[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_links wi.work_item_links[] := wi._links_of(ARRAY[id]);
    v_others wi._item_access[];
BEGIN
    IF cardinality(v_links) = 0 THEN
        RETURN '{}'::wi.link_row[];
    END IF;
    v_others := wi._readable_items(actor, array_remove(wi._link_ends(v_links), id));
    RETURN ARRAY(
        SELECT ((o.item).id, wi._link_type_from(_visible_links.id, l.target_id, l.link_type),
            wi._reference((o.namespace).path, (o.item).iid), (o.item).type, (o.item).title,
            (o.item).state::text, l.created_at, l.created_by_id)::wi.link_row
        FROM unnest(v_links) l
        JOIN unnest(v_others) o
            ON (o.item).id = coalesce(nullif(l.source_id, _visible_links.id), l.target_id)
        ORDER BY l.created_at, (o.item).id);
END
$$;

CREATE FUNCTION wi._linked_items_json(actor bigint, id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_links wi.link_row[] := wi._visible_links(actor, id);
BEGIN
    RETURN (
        SELECT jsonb_build_object(
            'linked_items', coalesce(jsonb_agg(
                to_jsonb(l) - '{linked_at, linked_by_id, ordinality}'::text[]
                ORDER BY l.ordinality), '[]'),
            'blocked',
            coalesce(bool_or(l.link_type = 'is_blocked_by' AND l.state = 'opened'), false))
        FROM unnest(v_links) WITH ORDINALITY l);
END
$$;

CREATE FUNCTION wi.list_links(actor bigint, id bigint) RETURNS SETOF wi.link_row
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_access wi._item_access := wi._authorize_item(actor, id);
    v_type wi._item_type := wi._type((v_access.namespace).root_id, (v_access.item).type);
    v_links wi.link_row[];
BEGIN
    IF 'linked_items' = ANY (v_type.widgets) THEN
        v_links := wi._visible_links(actor, id);
        RETURN QUERY SELECT * FROM unnest(v_links);
    END IF;
END
$$;

COMMENT ON FUNCTION wi.list_links IS
    'The items linked to an item, oldest link first, leaving out those that the actor may not '
    'read. link_type is seen from this item: relates_to, blocks or is_blocked_by.';
