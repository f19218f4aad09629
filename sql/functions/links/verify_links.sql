CREATE FUNCTION wi._verify_links() RETURNS SETOF wi.violation
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_links wi.work_item_links[] := ARRAY(SELECT l FROM wi.work_item_links l);
    v_broken wi.work_item_links[] := wi._broken_links(v_links);
    v_cycle bigint[] := wi._blocking_cycle(wi._link_ends(v_links));
BEGIN
    RETURN QUERY
    SELECT 'link_restriction', l.source_id,
        format('its root does not allow its link to item %s', l.target_id)
    FROM unnest(v_broken) l
    UNION ALL
    SELECT 'link_cycle', c.id, 'it blocks itself through other items' FROM unnest(v_cycle) c (id);

    RETURN QUERY
    SELECT 'link_to_parent', i.id, 'it is linked to its parent'
    FROM wi.work_item_links l
    JOIN wi.work_items i ON i.id = ANY (ARRAY[l.source_id, l.target_id])
    WHERE i.parent_id IN (l.source_id, l.target_id)
    UNION ALL
    SELECT 'link_limit', e.id, format('it has %s links', count(*))
    FROM wi.work_item_links l, unnest(ARRAY[l.source_id, l.target_id]) e (id)
    GROUP BY e.id HAVING count(*) > wi._link_limit();
END
$$;
