-- Whether following duplicated_to_id from one item leads to another, or it is that item.
CREATE FUNCTION wi._duplicates(id bigint, original_id bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN original_id IN (
        WITH RECURSIVE chain (id) AS (
            SELECT _duplicates.id
            UNION
            SELECT (
                SELECT t.duplicated_to_id FROM wi.work_item_transitions t
                WHERE t.work_item_id = chain.id)
            FROM chain
        )
        SELECT chain.id FROM chain WHERE chain.id IS NOT NULL);
END
$$;

-- The root's closed status called Duplicate, if the item may go there.
CREATE FUNCTION wi._duplicate_status(access wi._item_access) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_root_id bigint := (access.namespace).root_id;
    v_status wi.work_item_statuses := wi._find_status(v_root_id, 'Duplicate');
BEGIN
    RETURN CASE WHEN 'status' = ANY ((wi._type(v_root_id, (access.item).type)).widgets)
        AND wi._status_state(v_status.category) = 'closed'
        AND (v_status.name = ANY ((wi._find_status(v_root_id, (access.item).status)).next))
            IS NOT FALSE
    THEN v_status.name END;
END
$$;

-- Whether the two have no link yet, and the rules about their types and places allow one.
CREATE FUNCTION wi._may_relate(source wi._item_access, target wi._item_access) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (wi._link_between((source.item).id, (target.item).id)).source_id IS NULL
        AND (source.item).parent_id IS DISTINCT FROM (target.item).id
        AND (target.item).parent_id IS DISTINCT FROM (source.item).id
        AND cardinality(wi._broken_links(ARRAY[
            ((source.item).id, (target.item).id, NULL, NULL, 'relates_to')::wi.work_item_links
        ])) = 0
        AND cardinality(wi._links_of(ARRAY[(source.item).id])) < wi._link_limit()
        AND cardinality(wi._links_of(ARRAY[(target.item).id])) < wi._link_limit();
END
$$;

CREATE FUNCTION wi.mark_duplicate(actor bigint, id bigint, original_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_pair wi._item_access[] := wi._authorize_pair(actor, id, original_id, 'mark duplicates');
BEGIN
    IF wi._duplicates(original_id, id) THEN
        PERFORM wi._fail('invalid_argument',
            format('item %s would be a duplicate of itself', id));
    ELSIF EXISTS (
        SELECT FROM wi.work_item_transitions t
        WHERE t.work_item_id = id AND t.duplicated_to_id = original_id)
    THEN
        RETURN;
    END IF;

    PERFORM wi._supersede(
        actor, v_pair[1], 'duplicated_to_id', original_id, wi._duplicate_status(v_pair[1]));
    IF wi._may_relate(v_pair[1], v_pair[2]) THEN
        PERFORM wi._add_link(actor, id, original_id, 'relates_to');
    END IF;
END
$$;

COMMENT ON FUNCTION wi.mark_duplicate IS
    'Closes an item as a duplicate of another, sets its duplicated_to_id, and relates the two if '
    'the link rules allow it. Reopening the item clears duplicated_to_id. Needs reporter on the '
    'item; the original must be readable.';
