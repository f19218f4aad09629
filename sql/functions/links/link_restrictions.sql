-- A root's row comes before a built-in one. relates_to has no direction, so its rows count in
-- either order, and of two that disagree the disabled one wins.
CREATE FUNCTION wi._link_allowed(
    root_id bigint, source_type text, target_type text, link_type wi.link_type
) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_types text[] := ARRAY[source_type, target_type];
    v_roots bigint[] := ARRAY[0, root_id];
BEGIN
    RETURN coalesce((
        SELECT NOT r.disabled
        FROM wi.work_item_related_link_restrictions r
        WHERE r.source_type = ANY (v_types) AND r.target_type = ANY (v_types)
            AND r.link_type = _link_allowed.link_type
            AND coalesce(r.root_namespace_id, 0) = ANY (v_roots)
            AND (ARRAY[r.source_type, r.target_type] = v_types
                OR r.link_type = 'relates_to' AND ARRAY[r.target_type, r.source_type] = v_types)
        ORDER BY r.root_namespace_id NULLS LAST, r.disabled DESC
        LIMIT 1), false);
END
$$;

-- Those of the links that the restrictions of their source's root refuse, or that have an end
-- whose type lacks the widget.
CREATE FUNCTION wi._broken_links(links wi.work_item_links[]) RETURNS wi.work_item_links[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_kind record;
    v_broken wi.work_item_links[] := '{}'::wi.work_item_links[];
BEGIN
    FOR v_kind IN
        SELECT s.root_id, s.type AS source_type, t.root_id AS target_root_id, t.type AS target_type,
            l.link_type, array_agg(l::wi.work_item_links ORDER BY l.source_id, l.target_id) AS alike
        -- LIMIT keeps each lookup an index probe, however small the table was when planned.
        FROM unnest(links) l,
            LATERAL (
                SELECT s.type,
                    (SELECT n.root_id FROM wi.namespaces n WHERE n.id = s.namespace_id) AS root_id
                FROM wi.work_items s WHERE s.id = l.source_id LIMIT 1) s,
            LATERAL (
                SELECT t.type,
                    (SELECT n.root_id FROM wi.namespaces n WHERE n.id = t.namespace_id) AS root_id
                FROM wi.work_items t WHERE t.id = l.target_id LIMIT 1) t
        GROUP BY 1, 2, 3, 4, 5
    LOOP
        IF NOT wi._link_allowed(
                v_kind.root_id, v_kind.source_type, v_kind.target_type, v_kind.link_type)
            OR 'linked_items' <> ALL ((wi._type(v_kind.root_id, v_kind.source_type)).widgets)
            OR 'linked_items' <> ALL ((wi._type(v_kind.target_root_id, v_kind.target_type)).widgets)
        THEN
            v_broken := v_broken || v_kind.alike;
        END IF;
    END LOOP;
    RETURN v_broken;
END
$$;

-- 'item 12 (issue)', or no more than that there is one.
CREATE FUNCTION wi._link_end_name(actor bigint, id bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce(
        format('item %s (', id) || ((wi._readable_items(actor, ARRAY[id]))[1]).item.type || ')',
        'a hidden item');
END
$$;

CREATE FUNCTION wi._require_allowed_links(
    actor bigint, links wi.work_item_links[], error text DEFAULT 'link_rule'
) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_broken wi.work_item_links[] := wi._broken_links(links);
    v_link wi.work_item_links;
    v_reasons text[] := '{}'::text[];
BEGIN
    IF cardinality(v_broken) = 0 THEN
        RETURN;
    END IF;
    FOREACH v_link IN ARRAY v_broken[:10] LOOP
        v_reasons := v_reasons || format('%s may not %s %s',
            wi._link_end_name(actor, v_link.source_id),
            CASE v_link.link_type WHEN 'blocks' THEN 'block' ELSE 'relate to' END,
            wi._link_end_name(actor, v_link.target_id));
    END LOOP;
    PERFORM wi._fail(error,
        'link restrictions: ' || array_to_string(v_reasons, '; ')
            || CASE WHEN cardinality(v_broken) > 10 THEN '; and more' ELSE '' END,
        'The root of the link''s source must allow this pair of types, and both need the '
        'linked_items widget.');
END
$$;
