CREATE FUNCTION wi._subjects(violations wi.violation[], invariants text[]) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ARRAY(
        SELECT DISTINCT v.subject_id FROM unnest(violations) v WHERE v.invariant = ANY (invariants)
        ORDER BY v.subject_id)
$$;

-- Whether the namespace's derived columns all show it under another parent, as they do when only
-- its parent pointer was written.
CREATE FUNCTION wi._looks_moved(namespace wi.namespaces) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_former wi.namespaces;
BEGIN
    SELECT n.* INTO v_former FROM wi.namespaces n
    WHERE n.id = namespace.traversal_ids[cardinality(namespace.traversal_ids) - 1];
    RETURN v_former.id IS DISTINCT FROM namespace.parent_id AND wi._lies_under(namespace, v_former);
END
$$;

-- Derives the namespaces' paths anew, and finishes the moves that went round the triggers.
CREATE FUNCTION wi._repair_paths(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_old_rows wi.namespaces[];
    v_moved_ids bigint[];
    v_row record;
BEGIN
    -- Wrong paths cannot say what a subtree is, so every move is kept out.
    PERFORM wi._lock_namespaces(ARRAY(SELECT n.id FROM wi.namespaces n));
    SELECT array_agg(n), array_agg(n.id) FILTER (WHERE wi._looks_moved(n))
    INTO v_old_rows, v_moved_ids
    FROM wi.namespaces n WHERE n.id = ANY (ids);
    PERFORM wi._derive_paths(ARRAY(SELECT n.id FROM wi.namespaces n WHERE n.parent_id IS NULL));

    FOR v_row IN
        SELECT o::wi.namespaces AS was, n AS now_is
        FROM unnest(v_old_rows) o JOIN wi.namespaces n ON n.id = o.id
        ORDER BY n.traversal_key
    LOOP
        IF (v_row.was).id = ANY (v_moved_ids) THEN
            BEGIN
                PERFORM wi._follow_move(NULL, v_row.was, v_row.now_is);
                CONTINUE;
            EXCEPTION WHEN SQLSTATE 'WI000' THEN
                NULL;  -- The new root clashes with the items, which verify goes on to list.
            END;
        END IF;
        PERFORM wi._record_resync(NULL, (v_row.was).id, 'moved', v_row.was);
    END LOOP;
END
$$;

CREATE FUNCTION wi._repair_namespaces(violations wi.violation[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := wi._subjects(violations, '{number_counter}');
BEGIN
    IF wi._subjects(violations, '{namespace_path}') <> '{}' THEN
        PERFORM wi._repair_paths(wi._subjects(violations, '{namespace_path}'));
    END IF;

    INSERT INTO wi.namespace_counters AS c (namespace_id, last_iid)
    SELECT n.id, greatest(0,
        (SELECT max(i.iid) FROM wi.work_items i WHERE i.namespace_id = n.id
            AND i.iid < wi._first_spare_number()),
        (SELECT max(r.iid) FROM wi.retired_numbers r WHERE r.namespace_id = n.id
            AND r.iid < wi._first_spare_number()))
    FROM wi.namespaces n WHERE n.id = ANY (v_ids) ORDER BY n.id
    ON CONFLICT (namespace_id) DO UPDATE SET last_iid = greatest(c.last_iid, excluded.last_iid);

    v_ids := wi._subjects(violations, '{move_backlog}');
    PERFORM wi._lock_namespaces(v_ids);
    PERFORM wi._mark_stale(v_ids,
        ARRAY(SELECT n.root_id FROM wi.namespaces n WHERE n.id = ANY (v_ids) ORDER BY n.id));
END
$$;

-- Puts each item's description row under its stored root, and derives its title and vector anew.
CREATE FUNCTION wi._repair_descriptions(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_items wi.work_items[] := ARRAY(SELECT i FROM wi.work_items i WHERE i.id = ANY (ids));
BEGIN
    -- Of several rows, one goes only if a row that stays has the same text, or it has none itself.
    DELETE FROM wi.work_item_descriptions d
    WHERE d.work_item_id = ANY (ids) AND EXISTS (
        SELECT FROM wi.work_item_descriptions kept
        WHERE kept.work_item_id = d.work_item_id
            AND (d.description IS NULL OR d.description = kept.description)
            AND (kept.description IS NOT NULL, kept.root_namespace_id)
                > (d.description IS NOT NULL, d.root_namespace_id));
    UPDATE wi.work_item_descriptions d SET root_namespace_id = i.root_namespace_id
    FROM unnest(v_items) i
    WHERE d.work_item_id = i.id AND d.root_namespace_id <> i.root_namespace_id
        AND (SELECT count(*) FROM wi.work_item_descriptions own WHERE own.work_item_id = i.id) = 1;
    PERFORM wi._add_missing_descriptions(v_items);
    UPDATE wi.work_item_descriptions d
    SET title = i.title, search_vector = wi._search_vector(i.title, d.description)
    FROM unnest(v_items) i
    WHERE d.work_item_id = i.id AND d.root_namespace_id = i.root_namespace_id;
END
$$;

CREATE FUNCTION wi._repair_items(violations wi.violation[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := wi._subjects(violations, '{item_path, item_closed_at, item_facets,
        facet_rows, item_labels, description_row, search_vector}');
    v_batch bigint[];
    v_used record;
BEGIN
    PERFORM wi._lock_namespaces(
        ARRAY(SELECT DISTINCT i.namespace_id FROM wi.work_items i WHERE i.id = ANY (v_ids)));
    PERFORM FROM wi.work_items i WHERE i.id = ANY (v_ids) ORDER BY i.id FOR NO KEY UPDATE;
    FOR v_first IN 1..cardinality(v_ids) BY 10000 LOOP
        v_batch := v_ids[v_first:v_first + 9999];
        -- First, so that the rows follow when the items change root.
        PERFORM wi._repair_descriptions(v_batch);
        -- The items' trigger derives whatever is cleared.
        UPDATE wi.work_items i
        SET traversal_key = NULL, facets = NULL,
            closed_at = coalesce(i.closed_at, i.updated_at)
        WHERE i.id = ANY (v_batch);

        SELECT array_agg(i.namespace_id) AS namespace_ids, array_agg(label.title) AS titles
        INTO v_used
        FROM wi.work_items i, unnest(i.labels) label (title)
        WHERE i.id = ANY (v_batch);
        PERFORM wi._define_labels(v_used.namespace_ids, v_used.titles);
    END LOOP;
    IF wi._subjects(violations, '{facet_rows}') <> '{}' THEN
        PERFORM wi._repair_facets(wi._subjects(violations, '{facet_rows}'));
    END IF;
END
$$;

CREATE FUNCTION wi.repair(actor bigint) RETURNS SETOF wi.violation
LANGUAGE plpgsql SET enable_seqscan = on AS $$
DECLARE
    v_found wi.violation[];
    v_left wi.violation[];
BEGIN
    PERFORM wi._require_system(actor, 'repair');
    PERFORM wi._require_read_committed('repair');
    -- Two repairs at once would each correct a count by the same difference.
    PERFORM FROM wi.schema_migrations m ORDER BY m.name LIMIT 1 FOR NO KEY UPDATE;
    v_found := ARRAY(SELECT v FROM wi.verify() v);
    IF v_found = '{}' THEN
        RETURN;
    END IF;

    PERFORM wi._repair_namespaces(v_found);
    -- Items that agreed with a wrong path are wrong only now.
    v_left := ARRAY(SELECT v FROM wi.verify() v);
    PERFORM wi._repair_items(v_left);
    PERFORM wi._repair_rollups();
    IF wi._subjects(v_left, '{root_counts}') <> '{}' THEN
        PERFORM wi._repair_counts();
    END IF;
    IF wi._subjects(v_left, '{usage_rollup}') <> '{}' THEN
        PERFORM wi._repair_usage();
    END IF;

    v_left := ARRAY(SELECT v FROM wi.verify() v);
    RETURN QUERY
    SELECT * FROM unnest(v_found) EXCEPT SELECT * FROM unnest(v_left) ORDER BY 1, 2, 3;
END
$$;

COMMENT ON FUNCTION wi.repair IS
    'Mends every derived value that verify finds wrong, from the parent pointers and base data, '
    'and returns what it mended. Broken base data, such as a cycle, is left for verify to show. '
    'Only for the system actor, at READ COMMITTED.';
