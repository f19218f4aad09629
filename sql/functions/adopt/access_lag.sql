-- Whether a legacy change that pywi has yet to follow may have taken something from the actor.
CREATE FUNCTION wi._adopt_narrows(kind text, pair wi._adoption_pair) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT (pair).found IS NOT NULL AND ((pair).wanted IS NULL OR EXISTS (
        SELECT FROM unnest(CASE kind
            WHEN 'users' THEN '{external, blocked}'::text[]
            WHEN 'members' THEN '{role, expires_at}'
            WHEN 'namespaces' THEN '{parent_id, visibility, items_members_only}'
            WHEN 'notes' THEN '{work_item_id, internal}'
            WHEN 'items' THEN '{namespace_id, confidential, withheld, same_as_id}' END) c (name)
        WHERE (pair).wanted -> c.name IS DISTINCT FROM (pair).found -> c.name
    ) OR kind = 'items' AND (pair).found -> 'confidential' = 'true' AND NOT (
        (pair).wanted -> 'author_id' = (pair).found -> 'author_id'
        AND (pair).wanted -> 'assignee_ids' @> ((pair).found -> 'assignee_ids')))
$$;

-- A legacy write may commit without its copy. Until that is made, pywi would answer by rights that
-- the legacy tables have withdrawn, so it does not answer. Other queued changes stop nobody.
CREATE FUNCTION wi._adopt_require_present_access(actor bigint) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_most constant integer := 1000;
    v_cut_over boolean := wi._adopt_is_cut_over();
    v_entries wi.adoption_queue[] := ARRAY(
        SELECT q::wi.adoption_queue FROM (
            -- After the cutover the others are all dead or uncommitted, and can be many.
            SELECT q.* FROM wi.adoption_queue q WHERE q.xid IS NULL
            UNION ALL
            SELECT q.* FROM wi.adoption_queue q
            WHERE NOT v_cut_over AND q.xid IS NOT NULL
                AND q.xid IS DISTINCT FROM pg_current_xact_id_if_assigned()::text::bigint
        ) q
        WHERE q.kind IN ('namespaces', 'items', 'notes', 'dependents', 'latecomers', 'written')
            OR q.kind IN ('users', 'members') AND q.id = actor
            -- After the cutover there is no item to compare, so such an entry stops its user.
            OR q.kind = 'assignees' AND (NOT v_cut_over OR q.other_id = actor)
        LIMIT v_most + 1);
    v_group record;
    v_pairs wi._adoption_pair[];
    v_behind boolean := cardinality(v_entries) > v_most;
BEGIN
    IF wi._adopt_phase() = 'aborting' THEN
        PERFORM wi._fail('in_use', 'the adoption is being aborted', 'Run "pywi adopt abort".');
    END IF;
    FOR v_group IN
        SELECT CASE e.kind WHEN 'assignees' THEN 'items' ELSE e.kind END AS kind, e.source,
            v_cut_over AND e.kind = 'items' AS fed, array_agg(DISTINCT e.id) AS ids
        FROM unnest(CASE WHEN NOT v_behind THEN wi._adopt_resolve(v_entries) END) e
        GROUP BY 1, 2, 3
    LOOP
        v_pairs := CASE WHEN v_group.fed THEN wi._adopt_outdated(v_group.source, v_group.ids)
            ELSE wi._adopt_pairs(v_group.kind, v_group.source, v_group.ids) END;
        v_behind := EXISTS (SELECT FROM unnest(v_pairs) p WHERE wi._adopt_narrows(v_group.kind, p))
            OR v_group.kind = 'namespaces'
                AND wi._adopt_seals(v_pairs) <> wi._adopt_sealed(v_group.ids);
        EXIT WHEN v_behind;
    END LOOP;
    IF v_behind THEN
        PERFORM wi._fail('in_use', 'pywi has yet to follow legacy writes that may change access',
            'Try again once maintain() has run.');
    END IF;
END
$$;
