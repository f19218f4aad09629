-- An item that the legacy tracker hides even from the members is kept in its namespace's vault: a
-- private root without members, where no rule of access needs to know of it. A vault's id is its
-- namespace's with bit 62 set, so the legacy views can show the item at home, through an index.

CREATE FUNCTION wi._adopt_vault(namespace_id bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$ SELECT namespace_id | 4611686018427387904 $$;

CREATE FUNCTION wi._adopt_home(namespace_id bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$ SELECT namespace_id & 4611686018427387903 $$;

CREATE FUNCTION wi._adopt_vaults(namespace_ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF wi._adopt_phase() IS NULL THEN
        RETURN '{}'::bigint[];
    END IF;
    RETURN ARRAY(
        SELECT n.id FROM wi.namespaces n
        WHERE n.id = ANY (ARRAY(
            SELECT wi._adopt_vault(h.id) FROM unnest(namespace_ids) h (id)
            WHERE h.id = wi._adopt_home(h.id)))
        ORDER BY n.id);
END
$$;

-- Gives the vaults of a subtree its root's configuration. A change of that counts their items as
-- its own, so they suit it, and can always return.
CREATE FUNCTION wi._adopt_configure_vaults(namespace_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_scheme jsonb;
    v_id bigint;
BEGIN
    IF wi._adopt_phase() IS NULL THEN
        RETURN;
    END IF;
    FOREACH v_id IN ARRAY wi._adopt_vaults(wi._subtree_ids(namespace_id)) LOOP
        v_scheme := coalesce(v_scheme, wi._scheme(wi._root_of(namespace_id)));
        IF wi._scheme(v_id) <> v_scheme THEN
            PERFORM wi._lock_subtree(v_id);
            PERFORM wi._clear_configuration(v_id);
            PERFORM wi._put_scheme(v_id, v_scheme);
        END IF;
    END LOOP;
END
$$;

-- Makes the vaults that these items are bound for, with the definitions of their homes. Their
-- configuration may lack what has only been added, so an arrival has to `configure` them.
CREATE FUNCTION wi._adopt_open_vaults(items wi.work_items[], configure boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_home wi.namespaces;
    v_id bigint;
BEGIN
    FOR v_home IN
        SELECT n.* FROM wi.namespaces n
        WHERE n.id = ANY (ARRAY(SELECT wi._adopt_home(i.namespace_id) FROM unnest(items) i))
        ORDER BY n.id
    LOOP
        v_id := wi._adopt_vault(v_home.id);
        INSERT INTO wi.namespaces (id, kind, slug, name)
        VALUES (v_id, v_home.kind, 'withheld-' || v_id, 'Withheld items of namespace ' || v_home.id)
        ON CONFLICT DO NOTHING;
        PERFORM wi._carry_definitions(v_id, v_home.traversal_ids, ARRAY[v_id]);
        IF configure THEN
            PERFORM wi._adopt_configure_vaults(v_home.id);
        END IF;
    END LOOP;
END
$$;

-- Keeps the numbers of withheld items free at home, for their return.
CREATE FUNCTION wi._adopt_hold_numbers(items wi.work_items[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_held wi.retired_numbers[] := ARRAY(
        SELECT (wi._adopt_home(i.namespace_id), i.iid, i.id)::wi.retired_numbers
        FROM unnest(items) i WHERE i.iid < wi._first_spare_number());
BEGIN
    DELETE FROM wi.retired_numbers r USING unnest(v_held) h
    WHERE r.namespace_id = h.namespace_id AND r.iid = h.iid;
    PERFORM wi._claim_numbers(array_agg(h.namespace_id), array_agg(h.iid)) FROM unnest(v_held) h;
    INSERT INTO wi.retired_numbers SELECT * FROM unnest(v_held);
END
$$;

-- A label or timebox, and the copies of it in vaults.
CREATE FUNCTION wi._adopt_with_copies(definition wi._definitions) RETURNS SETOF wi._definitions
LANGUAGE plpgsql AS $$
DECLARE
    v_vaults bigint[] := wi._adopt_vaults(wi._definition_reach(definition));
BEGIN
    RETURN NEXT definition;
    RETURN QUERY
    SELECT d.* FROM wi._definitions d
    WHERE d.kind = definition.kind AND d.namespace_id = ANY (v_vaults) AND d.key = definition.key;
END
$$;

-- Writes items that enter or leave a vault after the cutover, when parents can no longer be read
-- again from the mapping. A task that cannot be in another namespace than its parent is parted
-- from it and listed, and joins it again once it can.
CREATE FUNCTION wi._adopt_change_sides(items wi.work_items[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := ARRAY(SELECT i.id FROM unnest(items) i);
    v_parted wi.work_item_children[] := '{}'::wi.work_item_children[];
    v_child record;
BEGIN
    BEGIN
        PERFORM wi._adopt_update_rows(items);
    EXCEPTION WHEN SQLSTATE 'WI021' THEN
        v_parted := ARRAY(
            SELECT c FROM wi.work_item_children c
            WHERE c.work_item_id = ANY (wi._children_around(v_ids)));
        UPDATE wi.work_items i SET parent_id = NULL FROM unnest(v_parted) c
        WHERE i.id = c.work_item_id;
        PERFORM wi._adopt_update_rows(items);
    END;
    FOR v_child IN
        WITH listed AS (
            DELETE FROM wi.adoption_problems p
            WHERE p.kind = 'parents' AND p.rule = 'refused'
                AND (p.other_id = ANY (v_ids) OR wi._adopted_id(p.source, p.id) = ANY (v_ids))
            RETURNING p.source, p.id, p.other_id
        )
        SELECT r.source, r.id, c.parent_id, c.position
        FROM unnest(v_parted) c JOIN wi.adopted_rows r ON r.work_item_id = c.work_item_id AND r.own
        UNION ALL
        SELECT l.source, l.id, l.other_id, (
            SELECT (p.wanted ->> 'position')::bigint
            FROM unnest(wi._adopt_pairs('parents', l.source, ARRAY[l.id])) p
            WHERE p.other_id = l.other_id)
        FROM listed l
        WHERE NOT EXISTS (
            SELECT FROM wi.work_item_children c
            WHERE c.work_item_id = wi._adopted_id(l.source, l.id))
    LOOP
        PERFORM wi._adopt_write_or_list('parents', v_child.source, ARRAY[(
            v_child.id, v_child.parent_id, to_jsonb(v_child), NULL, NULL, NULL
        )::wi._adoption_pair]);
    END LOOP;
END
$$;
