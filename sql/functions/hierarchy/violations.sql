CREATE TYPE wi._hierarchy_violation AS (rule text, item_id bigint, parent_id bigint, detail text);

CREATE FUNCTION wi._too_many_children(children bigint) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN children > 5000 THEN 'an item can have at most 5000 direct children' END
$$;

CREATE FUNCTION wi._cycle_violations(child_ids bigint[]) RETURNS wi._hierarchy_violation[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        WITH RECURSIVE climb (start_id, id, parent_id) AS (
            SELECT i.parent_id, NULL::bigint, i.parent_id
            FROM wi.work_items i WHERE i.id = ANY (child_ids)
            UNION
            SELECT climb.start_id, climb.parent_id,
                (SELECT i.parent_id FROM wi.work_items i WHERE i.id = climb.parent_id)
            FROM climb WHERE climb.parent_id IS NOT NULL
        )
        SELECT ('cycle', climb.id, climb.parent_id,
            'an item cannot be its own ancestor')::wi._hierarchy_violation
        FROM climb WHERE climb.id IS NOT NULL AND climb.parent_id = climb.start_id
        ORDER BY climb.id);
END
$$;

-- The children have their parents' types, and none is on a cycle. A chain that crosses roots must
-- fit the lowest limit along it, so the limit is carried up to its top and then down to its ends.
CREATE FUNCTION wi._depth_violations(child_ids bigint[]) RETURNS wi._hierarchy_violation[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        WITH RECURSIVE up (child_id, parent_id, type, id, length, most) AS (
            SELECT p.child_id, p.parent_id, p.child_type, p.parent_id, 2, p.maximum_depth
            FROM wi._hierarchy_pairs p WHERE p.child_id = ANY (child_ids)
            UNION ALL
            SELECT up.child_id, up.parent_id, up.type, p.parent_id, up.length + 1,
                least(up.most, p.maximum_depth)
            FROM up, LATERAL (
                SELECT p.parent_id, p.maximum_depth FROM wi._hierarchy_pairs p
                WHERE p.child_id = up.id AND p.parent_type = up.type OFFSET 0) p
            WHERE up.length <= coalesce(up.most, 32767)
        ), down (child_id, parent_id, type, id, length, most) AS (
            SELECT up.child_id, up.parent_id, up.type, up.child_id, max(up.length), min(up.most)
            FROM up GROUP BY up.child_id, up.parent_id, up.type
            UNION ALL
            SELECT down.child_id, down.parent_id, down.type, p.child_id, down.length + 1,
                least(down.most, p.maximum_depth)
            FROM down, LATERAL (
                SELECT p.child_id, p.maximum_depth FROM wi._hierarchy_pairs p
                WHERE p.parent_id = down.id AND p.child_type = down.type OFFSET 0) p
        )
        SELECT ('depth', down.child_id, down.parent_id,
            format('a chain of the type %s can be at most %s deep',
                wi._quote(down.type), min(down.most)))::wi._hierarchy_violation
        FROM down WHERE down.length > down.most
        GROUP BY down.child_id, down.parent_id, down.type
        ORDER BY down.child_id);
END
$$;

-- The rules that these items break as children of their parents: all but the fan-out.
CREATE FUNCTION wi._pair_violations(child_ids bigint[]) RETURNS wi._hierarchy_violation[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_found wi._hierarchy_violation[] := wi._cycle_violations(child_ids);
    v_acyclic boolean := cardinality(v_found) = 0;
    v_chained bigint[] := '{}'::bigint[];
    v_alike record;
    v_lacking text;
    v_broken text[];
BEGIN
    -- Pairs that are alike break the same rules, so a large batch asks about each type only once.
    FOR v_alike IN
        SELECT p.parent_root_id, p.child_root_id, p.parent_type, p.child_type, p.allowed, p.exposed,
            p.same_namespace OR p.cross_hierarchy_enabled AS in_reach,
            coalesce(
                (SELECT true FROM wi.work_item_links l
                    WHERE l.source_id = p.child_id AND l.target_id = p.parent_id),
                (SELECT true FROM wi.work_item_links l
                    WHERE l.source_id = p.parent_id AND l.target_id = p.child_id)) AS linked,
            array_agg(p.child_id) AS child_ids, array_agg(p.parent_id) AS parent_ids
        FROM wi._hierarchy_pairs p
        WHERE p.child_id = ANY (_pair_violations.child_ids)
        GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
    LOOP
        v_lacking := CASE
            WHEN 'hierarchy'
                <> ALL ((wi._type(v_alike.parent_root_id, v_alike.parent_type)).widgets)
                THEN v_alike.parent_type
            WHEN 'hierarchy' <> ALL ((wi._type(v_alike.child_root_id, v_alike.child_type)).widgets)
                THEN v_alike.child_type
        END;
        v_broken := CASE
            WHEN v_lacking IS NOT NULL THEN ARRAY['widget',
                format('the type %s has no hierarchy widget', wi._quote(v_lacking))]
            WHEN NOT v_alike.allowed THEN ARRAY['type_pair',
                format('the type %s does not allow children of the type %s',
                    wi._quote(v_alike.parent_type), wi._quote(v_alike.child_type))]
            WHEN NOT v_alike.in_reach THEN ARRAY['cross_hierarchy',
                'a parent and a child of these types must be in the same namespace']
            WHEN v_alike.exposed THEN ARRAY['confidentiality',
                'a confidential parent can have only confidential children']
            WHEN v_alike.linked THEN ARRAY['linked', 'a parent and its child cannot also be linked']
        END;
        IF v_broken IS NOT NULL THEN
            v_found := v_found || ARRAY(
                SELECT (v_broken[1], p.child_id, p.parent_id, v_broken[2])::wi._hierarchy_violation
                FROM unnest(v_alike.child_ids, v_alike.parent_ids) p (child_id, parent_id)
                ORDER BY p.child_id);
        ELSIF v_alike.parent_type = v_alike.child_type THEN
            v_chained := v_chained || v_alike.child_ids;
        END IF;
    END LOOP;

    IF v_acyclic AND v_chained <> '{}' THEN
        v_found := v_found || wi._depth_violations(v_chained);
    END IF;
    RETURN v_found;
END
$$;

-- The children in the pairs that have one of the items at either end.
CREATE FUNCTION wi._children_around(ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT i.id FROM wi.work_items i WHERE i.id = ANY (ids) AND i.parent_id IS NOT NULL
        UNION
        SELECT i.id FROM wi.work_items i WHERE i.parent_id = ANY (ids));
END
$$;

-- Those of the items that have a parent or children.
CREATE FUNCTION wi._hierarchy_members(ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT i.id FROM wi.work_items i
        WHERE i.id = ANY (ids) AND (i.parent_id IS NOT NULL
            OR (SELECT true FROM wi.work_items c WHERE c.parent_id = i.id LIMIT 1)));
END
$$;

-- The parent-child pairs that break a rule under the configuration and the namespace tree as they
-- stand: those with an end among the items, or else all.
CREATE FUNCTION wi._hierarchy_violations(ids bigint[] DEFAULT NULL)
RETURNS SETOF wi._hierarchy_violation
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_child_ids bigint[];
    v_found wi._hierarchy_violation[];
BEGIN
    IF ids IS NULL THEN
        v_child_ids := ARRAY(SELECT i.id FROM wi.work_items i WHERE i.parent_id IS NOT NULL);
    ELSE
        v_child_ids := wi._children_around(ids);
    END IF;
    v_found := wi._pair_violations(v_child_ids);

    RETURN QUERY SELECT * FROM unnest(v_found);
    RETURN QUERY
    SELECT 'fan_out', max(i.id), i.parent_id, wi._too_many_children(count(*))
    FROM wi.work_items i
    WHERE i.parent_id = ANY (ARRAY(
        SELECT DISTINCT c.parent_id FROM wi.work_items c WHERE c.id = ANY (v_child_ids)))
    GROUP BY i.parent_id
    HAVING wi._too_many_children(count(*)) IS NOT NULL;
END
$$;

-- Raises the violation, if there is one, without naming or describing an item that is hidden.
CREATE FUNCTION wi._refuse_hierarchy(actor bigint, violation wi._hierarchy_violation) RETURNS void
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    v_ends bigint[] := ARRAY[violation.item_id, violation.parent_id];
    v_visible bigint[] := wi._readable_ids(actor, v_ends);
    v_about_types boolean := violation.rule IN ('type_pair', 'widget');
BEGIN
    PERFORM wi._fail('hierarchy_rule',
        format('%s cannot be a child of %s: %s',
            CASE WHEN violation.item_id = ANY (v_visible)
                THEN 'item ' || violation.item_id ELSE 'another item' END,
            CASE WHEN violation.parent_id = ANY (v_visible)
                THEN 'item ' || violation.parent_id ELSE 'another item' END,
            CASE WHEN v_about_types AND NOT v_ends <@ v_visible
                THEN 'their types do not allow it' ELSE violation.detail END),
        CASE WHEN v_about_types
            THEN 'allowed_child_types() and allowed_parent_types() list what a type allows.' END);
END
$$;
