-- The parents that the requests name, to be locked along with the items.
CREATE FUNCTION wi._requested_parents(requests jsonb[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ids bigint[] := '{}'::bigint[];
    v_request jsonb;
BEGIN
    FOREACH v_request IN ARRAY requests LOOP
        IF v_request -> 'parent_id' <> 'null' THEN
            v_ids := v_ids || wi._id('parent_id', v_request -> 'parent_id');
        END IF;
    END LOOP;
    IF cardinality(v_ids) > 1 THEN
        RETURN ARRAY(SELECT DISTINCT unnest(v_ids));
    END IF;
    RETURN v_ids;
END
$$;

CREATE FUNCTION wi._namespaces_of(ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF ids = '{}' THEN
        RETURN ids;
    END IF;
    RETURN ARRAY(SELECT DISTINCT i.namespace_id FROM wi.work_items i WHERE i.id = ANY (ids));
END
$$;

CREATE FUNCTION wi._visible_parent_id(actor bigint, item wi.work_items) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF item.parent_id IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN ((wi._readable_items(actor, ARRAY[item.parent_id]))[1]).item.id;
END
$$;

-- The parent that the parent_id field leaves. To an actor who cannot read the present parent the
-- field reads as null, so writing null changes nothing.
CREATE FUNCTION wi._edited_parent_id(actor bigint, item wi.work_items, value jsonb) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF value = 'null' THEN
        RETURN nullif(item.parent_id, wi._visible_parent_id(actor, item));
    END IF;
    RETURN (wi._authorize_item(actor, wi._id('parent_id', value))).item.id;
END
$$;

CREATE FUNCTION wi.set_parent(actor bigint, id bigint, parent_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._update_items(actor, ARRAY[id], ARRAY[jsonb_build_object('parent_id', parent_id)]);
END
$$;

COMMENT ON FUNCTION wi.set_parent IS
    'Makes an item the last child of a parent, in place of any parent it had; NULL detaches it. '
    'The same as the parent_id field. Needs reporter on the item, and a readable parent.';
