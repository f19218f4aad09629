-- The legacy rows of the namespaces and of all above them.
CREATE FUNCTION wi._adopt_ancestry(ids bigint[]) RETURNS wi._legacy_namespaces[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_rows wi._legacy_namespaces[] := '{}'::wi._legacy_namespaces[];
    v_asked bigint[] := '{}'::bigint[];
BEGIN
    WHILE ids <> '{}' LOOP
        v_asked := v_asked || ids;
        v_rows := v_rows || ARRAY(
            SELECT l FROM wi._adopt_read(NULL::wi._legacy_namespaces, 'namespaces', '', ids) l);
        ids := ARRAY(
            SELECT r.parent_id FROM unnest(v_rows) r WHERE r.parent_id IS NOT NULL
            EXCEPT SELECT unnest(v_asked));
    END LOOP;
    RETURN v_rows;
END
$$;

-- The namespaces, with their ancestors that pywi lacks, and the subtrees of those that are gone or
-- whose place or visibility changed.
CREATE FUNCTION wi._adopt_namespaces_concerned(ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT unnest(ids)
        UNION
        SELECT a.id FROM unnest(wi._adopt_ancestry(ids)) a
        WHERE (SELECT true FROM wi.namespaces n WHERE n.id = a.id) IS NULL
        UNION
        SELECT below.id
        FROM unnest(wi._adopt_namespaces(ARRAY(SELECT n.id FROM wi.namespaces n
            WHERE n.id = ANY (ids)))) p,
            unnest(wi._subtree_ids(p.id)) below (id)
        WHERE (p.wanted -> 'parent_id', p.wanted -> 'visibility')
                IS DISTINCT FROM (p.found -> 'parent_id', p.found -> 'visibility')
            AND below.id < (SELECT a.own_ids FROM wi.adoption a));
END
$$;

-- Parents come first, and the namespaces that are gone last. One that cannot hang where the legacy
-- tree has it becomes a private root, so it inherits no member.
CREATE FUNCTION wi._adopt_namespaces(ids bigint[]) RETURNS wi._adoption_pair[]
LANGUAGE plpgsql STABLE SET enable_nestloop = off AS $$
DECLARE
    v_rows wi._legacy_namespaces[] := wi._adopt_ancestry(ids);
BEGIN
    RETURN ARRAY(
        WITH RECURSIVE given AS (SELECT * FROM unnest(v_rows)), climb (start_id, id) AS (
            SELECT g.id, g.parent_id FROM given g
            UNION
            SELECT climb.start_id, g.parent_id FROM climb JOIN given g ON g.id = climb.id
        ), judged AS (
            SELECT g.*, CASE
                WHEN g.sealed THEN 'sealed'
                WHEN g.parent_id IS NOT NULL AND parent.id IS NULL THEN 'orphan'
                WHEN parent.kind = 'project' THEN 'inside_project'
                WHEN g.id IN (SELECT c.id FROM climb c WHERE c.id = c.start_id) THEN 'cycle'
            END AS fault,
            CASE WHEN g.visibility IN ('internal', 'public') THEN g.visibility ELSE 'private'
            END::wi.visibility AS asked,
            CASE WHEN g.slug ~ '^(?!\.\.?$)[A-Za-z0-9_.][A-Za-z0-9_.-]{0,254}$' THEN g.slug
                ELSE 'namespace-' || g.id END COLLATE "C" AS plain
            FROM given g LEFT JOIN given parent ON parent.id = g.parent_id
        ), tree (id, parent_id, visibility, depth) AS (
            SELECT j.id, NULL::bigint, CASE WHEN j.fault IS NULL THEN j.asked ELSE 'private' END, 1
            FROM judged j WHERE j.parent_id IS NULL OR j.fault IS NOT NULL
            UNION ALL
            SELECT j.id, j.parent_id, least(j.asked, tree.visibility), tree.depth + 1
            FROM tree JOIN judged j ON j.parent_id = tree.id AND j.fault IS NULL
        ), placed AS (
            SELECT j.id, tree.parent_id, j.plain || CASE
                    WHEN coalesce(
                        (SELECT n.id FROM wi.namespaces n
                            WHERE n.parent_id = tree.parent_id AND lower(n.slug) = lower(j.plain)),
                        (SELECT n.id FROM wi.namespaces n WHERE tree.parent_id IS NULL
                            AND n.parent_id IS NULL AND lower(n.slug) = lower(j.plain)),
                        min(j.id) OVER (PARTITION BY tree.parent_id, lower(j.plain))) <> j.id
                    THEN '-' || j.id ELSE '' END AS slug,
                coalesce(j.kind, 'group') AS kind, coalesce(nullif(j.name, ''), j.plain) AS name,
                nullif(j.description, '') AS description, tree.visibility,
                j.items_members_only IS TRUE AS items_members_only,
                coalesce(j.created_at, 'epoch') AS created_at
            FROM judged j JOIN tree ON tree.id = j.id
        )
        SELECT (k.id, 0, to_jsonb(p),
            (SELECT to_jsonb(shown) FROM (
                SELECT n.id, n.parent_id, n.slug, n.kind, n.name, n.description, n.visibility,
                    n.items_members_only, n.created_at
                FROM wi.namespaces n WHERE n.id = k.id) shown), NULL,
            wi._adopt_problem(j.fault IS NOT NULL, j.fault, 'its parent is ' || j.parent_id,
                    'made a private root' || CASE WHEN j.sealed THEN ' without members' ELSE '' END)
                || wi._adopt_problem(j.fault IS NULL AND p.visibility < j.asked, 'visibility',
                    j.asked || ', which is more than its parent', 'made ' || p.visibility)
                || wi._adopt_problem(p.slug IS DISTINCT FROM j.slug COLLATE "C", 'path',
                    wi._quote(j.slug) || ' is not valid, or is taken', 'named ' || p.slug)
        )::wi._adoption_pair
        FROM unnest(ids) k (id)
        LEFT JOIN placed p ON p.id = k.id
        LEFT JOIN judged j ON j.id = k.id
        LEFT JOIN tree ON tree.id = k.id
        ORDER BY tree.depth, k.id);
END
$$;

CREATE FUNCTION wi._adopt_write_namespace(pair wi._adoption_pair) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_new wi.namespaces := jsonb_populate_record(NULL::wi.namespaces, pair.wanted);
    v_below bigint[] :=
        CASE WHEN pair.found IS NULL THEN '{}' ELSE wi._subtree_ids(pair.id) END;
BEGIN
    IF pair.wanted IS NULL AND v_below <> '{}' THEN
        v_below := v_below || wi._adopt_vaults(v_below);
        -- Items that outlive their namespace in the legacy tables come back as orphans.
        PERFORM wi._adopt_items_later('items',
            ARRAY(SELECT i.id FROM wi.work_items i WHERE i.namespace_id = ANY (v_below)));
        PERFORM wi._adopt_release(
            ARRAY(SELECT i.id FROM wi.work_items i WHERE i.namespace_id = ANY (v_below)));
        PERFORM wi.delete_namespace(wi.system_actor(), pair.id, true);
    ELSIF pair.wanted IS NOT NULL AND v_below = '{}' THEN
        INSERT INTO wi.namespaces
            (id, parent_id, kind, slug, name, description, visibility, items_members_only,
                created_at)
        VALUES (pair.id, v_new.parent_id, v_new.kind, v_new.slug, v_new.name, v_new.description,
            v_new.visibility, v_new.items_members_only, v_new.created_at);
    ELSIF pair.wanted IS NOT NULL THEN
        UPDATE wi.namespaces n SET visibility = v_new.visibility
        WHERE n.id = ANY (v_below) AND n.visibility > v_new.visibility;
        UPDATE wi.namespaces n
        SET parent_id = v_new.parent_id, kind = v_new.kind, slug = v_new.slug, name = v_new.name,
            description = v_new.description, visibility = v_new.visibility,
            items_members_only = v_new.items_members_only, created_at = v_new.created_at
        WHERE n.id = pair.id;
    END IF;
END
$$;

-- Those of the namespaces that are listed as sealed, ascending.
CREATE FUNCTION wi._adopt_sealed(ids bigint[]) RETURNS bigint[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(
        SELECT p.id FROM wi.adoption_problems p
        WHERE p.kind = 'namespaces' AND p.source = '' AND p.id = ANY (ids) AND p.rule = 'sealed'
        ORDER BY p.id)
$$;

-- Those that the mapping wants sealed, ascending.
CREATE FUNCTION wi._adopt_seals(pairs wi._adoption_pair[]) RETURNS bigint[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(SELECT p.id FROM unnest(pairs) p WHERE p.problems @> '[["sealed"]]' ORDER BY p.id)
$$;

-- Has the members of the namespaces copied again whose seal is about to be set or lifted. Nothing
-- else need change with it: a private root stays as it is.
CREATE FUNCTION wi._adopt_follow_seals(ids bigint[], pairs wi._adoption_pair[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_was bigint[] := wi._adopt_sealed(ids);
    v_is bigint[] := wi._adopt_seals(pairs);
BEGIN
    INSERT INTO wi.adoption_queue (kind, source, id, other_id)
    SELECT 'members', '', l.user_id, l.namespace_id
    FROM wi._adopt_read(NULL::wi._legacy_members, 'members_by_other', '', ARRAY(
        SELECT p.id FROM unnest(pairs) p
        WHERE p.found IS NOT NULL AND (p.id = ANY (v_was)) <> (p.id = ANY (v_is)))) l
    WHERE l.user_id IS NOT NULL;
END
$$;
