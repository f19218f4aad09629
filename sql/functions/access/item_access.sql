-- Those of the items that the actor may read, in the order given, each with its namespace and the
-- actor's effective role. Access goes by the namespace tree, never by the copies on the item.
CREATE FUNCTION wi._readable_items(actor bigint, ids bigint[]) RETURNS wi._item_access[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_audience wi.visibility := wi._audience(actor);
    v_now timestamptz := statement_timestamp();
BEGIN
    RETURN ARRAY(
        SELECT (i::wi.work_items, n::wi.namespaces, r.role,
            wi._involved(actor, i.author_id, i.assignee_ids))::wi._item_access
        FROM unnest(ids) WITH ORDINALITY AS wanted (id, place)
        -- As a plain join, a plan made while the table was small reads all of it.
        CROSS JOIN LATERAL (SELECT * FROM wi.work_items i WHERE i.id = wanted.id OFFSET 0) i
        CROSS JOIN LATERAL (SELECT * FROM wi.namespaces n WHERE n.id = i.namespace_id OFFSET 0) n
        CROSS JOIN LATERAL (
            SELECT wi._effective_role(v_audience, max(m.role), n.visibility, n.items_members_only)
            FROM wi.members m
            WHERE m.user_id = actor AND m.namespace_id = ANY (n.traversal_ids)
                AND m.expires_at > v_now
        ) r (role)
        WHERE wi._may_read(r.role, i.confidential, wi._involved(actor, i.author_id, i.assignee_ids))
        ORDER BY wanted.place);
END
$$;

CREATE FUNCTION wi._readable_ids(actor bigint, ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_items wi._item_access[] := wi._readable_items(actor, ids);
BEGIN
    RETURN ARRAY(SELECT (a.item).id FROM unnest(v_items) a);
END
$$;

CREATE FUNCTION wi._item_not_found(named text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail('not_found', format('item %s not found', coalesce(named, 'null')));
END
$$;

-- All of the items, if the actor may read each and, where `needs` is given, has that role over it.
CREATE FUNCTION wi._authorize_items(
    actor bigint, ids bigint[], needs wi.role DEFAULT NULL, action text DEFAULT NULL
) RETURNS wi._item_access[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_items wi._item_access[] := wi._readable_items(actor, ids);
BEGIN
    FOR v_index IN 1..cardinality(ids) LOOP
        IF ((v_items[v_index]).item.id = ids[v_index]) IS NOT TRUE THEN
            PERFORM wi._item_not_found(ids[v_index]::text);
        ELSIF needs IS NOT NULL AND (actor IS NULL OR (v_items[v_index]).role < needs) THEN
            PERFORM wi._require_role(actor, (v_items[v_index]).role, needs, action);
        END IF;
    END LOOP;
    RETURN v_items;
END
$$;

CREATE FUNCTION wi._authorize_item(
    actor bigint, id bigint, needs wi.role DEFAULT NULL, action text DEFAULT NULL
) RETURNS wi._item_access
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (wi._authorize_items(actor, ARRAY[id], needs, action))[1];
END
$$;
