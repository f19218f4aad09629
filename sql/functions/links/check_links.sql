CREATE FUNCTION wi._link_limit() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT 100 $$;

-- Every rule about links, for rows that have just been written.
CREATE FUNCTION wi._check_links(actor bigint, links wi.work_item_links[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := wi._link_ends(links);
    v_id bigint;
    v_parent_id bigint;
    v_source_ids bigint[];
    v_target_ids bigint[];
    v_cycle bigint[];
BEGIN
    PERFORM wi._lock_items(v_ids);
    PERFORM wi._require_allowed_links(actor, links);

    SELECT i.id, i.parent_id INTO v_id, v_parent_id
    FROM unnest(links) l, unnest(ARRAY[l.source_id, l.target_id]) e (id),
        LATERAL (SELECT i.id, i.parent_id FROM wi.work_items i WHERE i.id = e.id LIMIT 1) i
    WHERE i.parent_id IN (l.source_id, l.target_id)
    LIMIT 1;
    IF FOUND THEN
        PERFORM wi._fail('link_rule', format(
            'item %s is the parent of item %s, so they cannot also be linked', v_parent_id, v_id));
    END IF;

    SELECT min(e.id) INTO v_id FROM unnest(v_ids) e (id)
    WHERE (SELECT count(*) FROM wi.work_item_links l WHERE l.source_id = e.id)
        + (SELECT count(*) FROM wi.work_item_links l WHERE l.target_id = e.id) > wi._link_limit();
    IF v_id IS NOT NULL THEN
        PERFORM wi._fail('limit_exceeded',
            format('item %s would have more links than the limit of %s', v_id, wi._link_limit()));
    END IF;

    SELECT array_agg(l.source_id), array_agg(l.target_id) INTO v_source_ids, v_target_ids
    FROM unnest(links) l WHERE l.link_type = 'blocks';
    IF v_source_ids IS NOT NULL THEN
        -- Two statements: the search needs a snapshot from after the wait.
        v_ids := wi._lock_downstream(v_source_ids, v_target_ids);
        v_cycle := wi._blocking_cycle(v_ids);
        IF v_cycle IS NOT NULL THEN
            PERFORM wi._refuse_blocking_cycle(actor, v_cycle);
        END IF;
    END IF;
END
$$;

-- The namespaces of the items that are linked to these. A source's root supplies the restrictions,
-- so whoever changes a target must keep them from changing meanwhile.
CREATE FUNCTION wi._linked_namespaces(ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN wi._namespaces_of(
        ARRAY(SELECT l.source_id FROM wi.work_item_links l WHERE l.target_id = ANY (ids)));
END
$$;

-- The links of items that changed type or namespace must still be allowed.
CREATE FUNCTION wi._recheck_links(old_items wi.work_items[], new_items wi.work_items[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi.work_items;
    v_new wi.work_items;
    v_ids bigint[] := '{}'::bigint[];
    v_actor bigint := wi.system_actor();
    v_links wi.work_item_links[];
BEGIN
    FOR v_index IN 1..cardinality(new_items) LOOP
        v_old := old_items[v_index];
        v_new := new_items[v_index];
        CONTINUE WHEN v_new.type = v_old.type AND v_new.namespace_id = v_old.namespace_id;
        v_ids := v_ids || v_new.id;
        IF v_new.lock_version > v_old.lock_version THEN
            v_actor := v_new.updated_by_id;
        END IF;
    END LOOP;
    IF v_ids = '{}' THEN
        RETURN;
    END IF;

    PERFORM wi._lock_items(v_ids, wi._linked_namespaces(v_ids));
    v_links := wi._links_of(v_ids);
    IF cardinality(v_links) > 0 THEN
        PERFORM wi._lock_link_ends(wi._link_ends(v_links), v_ids);
        PERFORM wi._require_allowed_links(v_actor, wi._links_of(v_ids));
    END IF;
END
$$;
