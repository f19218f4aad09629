-- In the pairs of parents and links, other_id is the item at the far end.

CREATE FUNCTION wi._adopt_parents(source text, ids bigint[], given wi._legacy_parents[])
RETURNS wi._adoption_pair[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        WITH chosen AS (
            -- A parent in the item's own table is the nearer one: a task's issue, not its epic.
            SELECT DISTINCT ON (g.id) g.id, g.parent_id, g.position,
                coalesce(g.parent_source, source) AS parent_source,
                wi._adopted_id(coalesce(g.parent_source, source), g.parent_id) AS parent_item_id,
                count(*) OVER (PARTITION BY g.id) AS parents
            FROM unnest(given) g
            ORDER BY g.id, coalesce(g.parent_source, source) <> source, g.parent_id
        )
        SELECT (k.id, coalesce(c.parent_item_id, 0),
            CASE WHEN k.item_id IS NOT NULL AND c.parent_item_id IS NOT NULL
                THEN jsonb_build_object('parent_id', c.parent_item_id,
                    'position', c.position * 1048576) END,
            (SELECT jsonb_build_object('parent_id', h.parent_id,
                    'position', CASE WHEN c.position IS NOT NULL THEN h.position END)
                FROM wi.work_item_children h WHERE h.work_item_id = k.item_id),
            CASE WHEN c.id IS NOT NULL THEN jsonb_build_object('awaits', jsonb_build_array(
                jsonb_build_array(source, k.id),
                    jsonb_build_array(c.parent_source, c.parent_id))) END,
            wi._adopt_problem(c.id IS NOT NULL AND c.parent_item_id + k.item_id IS NULL, 'orphan',
                    format('it or its parent, %s %s, does not exist', c.parent_source, c.parent_id),
                    'left out')
                || wi._adopt_problem(c.parents > 1, 'two_parents', 'it has more than one parent',
                    format('kept %s %s', c.parent_source, c.parent_id))
        )::wi._adoption_pair
        FROM (SELECT k.id, wi._adopted_id(source, k.id) AS item_id
            FROM unnest(ids) k (id) OFFSET 0) k
        LEFT JOIN chosen c ON c.id = k.id
        ORDER BY k.id);
END
$$;

CREATE FUNCTION wi._adopt_write_parents(source text, pairs wi._adoption_pair[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_children wi.work_item_children[] := ARRAY(
        SELECT jsonb_populate_record(NULL::wi.work_item_children,
            coalesce(p.wanted, '{}') || jsonb_build_object('work_item_id',
                wi._adopted_id(source, p.id)))
        FROM unnest(pairs) p);
BEGIN
    PERFORM wi._adopt_lock_hierarchies(ARRAY(
        SELECT DISTINCT e.id
        FROM unnest(v_children) c, unnest(ARRAY[c.work_item_id, c.parent_id]) e (id)
        WHERE e.id IS NOT NULL));
    UPDATE wi.work_items i SET parent_id = c.parent_id FROM unnest(v_children) c
    WHERE i.id = c.work_item_id AND i.parent_id IS DISTINCT FROM c.parent_id;
    UPDATE wi.work_item_children h SET position = c.position FROM unnest(v_children) c
    WHERE h.work_item_id = c.work_item_id AND h.position <> c.position;
END
$$;

-- Those of the rows that have a parent or a transition on either side, or a problem with one.
CREATE FUNCTION wi._adopt_related(source text, ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_ids bigint[];
BEGIN
    EXECUTE format('SELECT %s($1, $2)', wi._adopt_name('related')) INTO v_ids USING source, ids;
    RETURN ARRAY(
        SELECT k.id FROM unnest(ids) k (id)
        WHERE k.id = ANY (v_ids) OR (
            SELECT (SELECT true FROM wi.work_item_children c WHERE c.work_item_id = r.work_item_id)
                OR (SELECT true FROM wi.work_item_transitions t
                    WHERE t.work_item_id = r.work_item_id)
            FROM wi.adopted_rows r WHERE r.source = _adopt_related.source AND r.id = k.id
        ) OR (
            SELECT true FROM wi.adoption_problems p
            WHERE p.kind = ANY ('{parents, transitions}') AND p.source = _adopt_related.source
                AND p.id = k.id
            LIMIT 1));
END
$$;

CREATE FUNCTION wi._adopt_transitions(source text, ids bigint[], given wi._legacy_transitions[])
RETURNS wi._adoption_pair[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT (k.id, 0, nullif(w.targets, '{}'),
            (SELECT nullif(jsonb_strip_nulls(to_jsonb(t) - 'work_item_id'), '{}')
                FROM wi.work_item_transitions t
                WHERE t.work_item_id = wi._adopted_id(source, k.id)),
            CASE WHEN g.id IS NOT NULL THEN jsonb_build_object('awaits', jsonb_build_array(
                jsonb_build_array(source, k.id), jsonb_build_array(source, g.moved_to_id),
                jsonb_build_array(source, g.duplicated_to_id),
                jsonb_build_array(g.promoted_to_source, g.promoted_to_id))) END,
            wi._adopt_problem(
                num_nonnulls(g.moved_to_id, g.duplicated_to_id, g.promoted_to_id)
                    > (SELECT count(*) FROM jsonb_object_keys(w.targets)),
                'orphan', 'one of these does not exist: ' || jsonb_strip_nulls(to_jsonb(g))::text,
                'left out')
        )::wi._adoption_pair
        FROM unnest(ids) k (id)
        LEFT JOIN unnest(given) g ON g.id = k.id
        CROSS JOIN LATERAL (
            SELECT CASE WHEN g.id IS NOT NULL AND wi._adopted_id(source, g.id) IS NOT NULL
                THEN jsonb_strip_nulls(jsonb_build_object(
                    'moved_to_id', wi._adopted_id(source, g.moved_to_id),
                    'duplicated_to_id', wi._adopted_id(source, g.duplicated_to_id),
                    'promoted_to_epic_id', wi._adopted_id(g.promoted_to_source, g.promoted_to_id)))
            END OFFSET 0
        ) w (targets));
END
$$;

CREATE FUNCTION wi._adopt_write_transitions(source text, pairs wi._adoption_pair[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM wi.work_item_transitions t
    WHERE t.work_item_id = ANY (ARRAY(SELECT wi._adopted_id(source, p.id) FROM unnest(pairs) p));
    INSERT INTO wi.work_item_transitions
        (work_item_id, moved_to_id, duplicated_to_id, promoted_to_epic_id)
    SELECT wi._adopted_id(source, p.id), w.moved_to_id, w.duplicated_to_id, w.promoted_to_epic_id
    FROM unnest(pairs) p, jsonb_populate_record(NULL::wi.work_item_transitions, p.wanted) w
    WHERE p.wanted IS NOT NULL;
END
$$;

-- The links that start at these rows. A missing target has minus its legacy id as other_id.
CREATE FUNCTION wi._adopt_links(source text, ids bigint[]) RETURNS wi._adoption_pair[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        WITH given AS (
            SELECT DISTINCT ON (l.id, l.target_id) l.*, wi._adopted_id(source, l.id) AS item_id,
                coalesce(wi._adopted_id(source, l.target_id), -l.target_id, 0) AS other_id
            FROM wi._adopt_read(NULL::wi._legacy_links, 'links', source, ids) l
            ORDER BY l.id, l.target_id, l.link_type, l.created_at
        ), held AS (
            SELECT k.id, l.target_id AS other_id, l.link_type, l.created_at
            FROM unnest(ids) k (id), LATERAL (
                SELECT l.* FROM wi.work_item_links l
                WHERE l.source_id = wi._adopted_id(source, k.id) OFFSET 0) l
        )
        SELECT (id, other_id,
            CASE WHEN g.item_id IS NOT NULL AND g.other_id > 0 THEN jsonb_build_object(
                'link_type', coalesce(g.link_type, 'relates_to'),
                'created_at', coalesce(g.created_at, 'epoch')) END,
            CASE WHEN h.id IS NOT NULL
                THEN jsonb_build_object('link_type', h.link_type, 'created_at', h.created_at) END,
            CASE WHEN g.id IS NOT NULL THEN jsonb_build_object('awaits', jsonb_build_array(
                jsonb_build_array(source, g.id), jsonb_build_array(source, g.target_id))) END,
            wi._adopt_problem(g.id IS NOT NULL AND (g.item_id IS NULL OR g.other_id <= 0), 'orphan',
                format('it or its target %s does not exist', g.target_id), 'left out')
        )::wi._adoption_pair
        FROM given g FULL JOIN held h USING (id, other_id)
        ORDER BY h.id IS NULL, id, other_id);
END
$$;

CREATE FUNCTION wi._adopt_write_links(source text, pairs wi._adoption_pair[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF wi._adopt_deferring() THEN
        PERFORM wi._adopt_lock_hierarchies(ARRAY(
            SELECT unnest(ARRAY[wi._adopted_id(source, p.id), p.other_id])
            FROM unnest(pairs) p WHERE p.wanted IS NOT NULL));
    END IF;
    DELETE FROM wi.work_item_links l USING unnest(pairs) p
    WHERE p.found IS NOT NULL AND l.source_id = wi._adopted_id(source, p.id)
        AND l.target_id = p.other_id;
    INSERT INTO wi.work_item_links (source_id, target_id, link_type, created_at)
    SELECT wi._adopted_id(source, p.id), p.other_id, w.link_type, w.created_at
    FROM unnest(pairs) p, jsonb_populate_record(NULL::wi.work_item_links, p.wanted) w
    WHERE p.wanted IS NOT NULL;
END
$$;

-- A note's thread is fixed when it is first copied, as it outlives the thread's first note.
CREATE FUNCTION wi._adopt_notes(ids bigint[]) RETURNS wi._adoption_pair[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT (k.id, 0,
            CASE WHEN g.work_item_id IS NOT NULL THEN jsonb_build_object(
                'work_item_id', g.work_item_id, 'author_id', g.user_id, 'body',
                    coalesce(g.body, ''),
                'internal', g.internal IS TRUE,
                'created_at', CASE WHEN isfinite(g.created_at) THEN g.created_at ELSE 'epoch' END,
                'last_edited_at', g.last_edited_at, 'last_edited_by_id', g.last_edited_by_id) END,
            (SELECT to_jsonb(n) - '{id, thread_id, lock_version}'::text[]
                FROM wi.work_item_notes n WHERE n.id = k.id),
            jsonb_build_object('thread_id', nullif(g.thread_id, g.id), 'awaits', CASE
                WHEN g.work_item_id IS NULL
                THEN jsonb_build_array(jsonb_build_array(g.item_source, g.item_id)) ELSE '[]' END),
            CASE WHEN g.id IS NOT NULL AND g.work_item_id IS NULL THEN wi._adopt_problem(true,
                    'orphan', format('%s %s does not exist', g.item_source, g.item_id), 'left out')
                ELSE wi._adopt_problem(g.author_id IS NOT NULL AND g.user_id IS NULL,
                    'author_id', 'was ' || g.author_id, 'left empty') END
        )::wi._adoption_pair
        FROM unnest(ids) k (id)
        LEFT JOIN (
            SELECT l.*, (SELECT u.id FROM wi.users u WHERE u.id = l.author_id) AS user_id,
                (SELECT r.work_item_id FROM wi.adopted_rows r
                    WHERE r.source = l.item_source AND r.id = l.item_id) AS work_item_id
            FROM wi._adopt_read(NULL::wi._legacy_notes, 'notes', '', ids) l OFFSET 0
        ) g ON g.id = k.id);
END
$$;

CREATE FUNCTION wi._adopt_write_notes(pairs wi._adoption_pair[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM wi.work_item_notes n
    WHERE n.id = ANY (ARRAY(SELECT p.id FROM unnest(pairs) p WHERE p.wanted IS NULL));
    INSERT INTO wi.work_item_notes AS n (id, work_item_id, thread_id, author_id, body, internal,
        created_at, last_edited_at, last_edited_by_id)
    SELECT p.id, w.work_item_id, (p.extra ->> 'thread_id')::bigint, w.author_id, w.body, w.internal,
        w.created_at, w.last_edited_at, w.last_edited_by_id
    FROM unnest(pairs) p, jsonb_populate_record(NULL::wi.work_item_notes, p.wanted) w
    WHERE p.wanted IS NOT NULL
    ON CONFLICT (id) DO UPDATE SET work_item_id = excluded.work_item_id,
        author_id = excluded.author_id, body = excluded.body, internal = excluded.internal,
        created_at = excluded.created_at, last_edited_at = excluded.last_edited_at,
        last_edited_by_id = excluded.last_edited_by_id, lock_version = n.lock_version + 1;
END
$$;
