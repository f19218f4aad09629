CREATE FUNCTION wi._save_imported_parents(
    run wi.imports, items wi._imported_item[], parent_ids bigint[]
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := ARRAY(SELECT (i.origin).work_item_id FROM unnest(items) i);
BEGIN
    PERFORM wi._import_hierarchy_rule(run, pair.parent_type, pair.child_type)
    FROM (
        SELECT DISTINCT
            (SELECT i.type FROM wi.work_items i WHERE i.id = n.parent_id) AS parent_type,
            (SELECT i.type FROM wi.work_items i WHERE i.id = n.id) AS child_type
        FROM unnest(v_ids, parent_ids) n (id, parent_id)
        WHERE n.parent_id IS NOT NULL
        ORDER BY 1, 2) pair;

    -- Not an edit: updated_at stays as the source has it.
    UPDATE wi.work_items i SET parent_id = n.parent_id
    FROM unnest(v_ids, parent_ids) n (id, parent_id)
    WHERE i.id = n.id AND i.parent_id IS DISTINCT FROM n.parent_id;
    UPDATE wi.work_item_children c
    SET position =
        wi._integer('position', i.record -> 'position', -(2 ^ 62)::bigint, (2 ^ 62)::bigint)
    FROM unnest(items) i
    WHERE c.work_item_id = (i.origin).work_item_id AND i.record ->> 'position' IS NOT NULL;
    FOR v_index IN 1..cardinality(items) LOOP
        UPDATE wi.import_origins o SET parent_id = parent_ids[v_index]
        WHERE o.project_id = (items[v_index]).project_id AND o.key = (items[v_index]).key;
    END LOOP;
    PERFORM wi._import_count(run, 'parents', cardinality(array_remove(parent_ids, NULL)));
END
$$;

CREATE FUNCTION wi._is_under(id bigint, top_id bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    WHILE id <> top_id LOOP
        id := (SELECT i.parent_id FROM wi.work_items i WHERE i.id = _is_under.id);
    END LOOP;
    RETURN id IS NOT NULL;
END
$$;

-- Sets the parents in bulk. If a rule refuses that, halving finds the pairs to leave out.
CREATE FUNCTION wi._set_imported_parents(
    run wi.imports, items wi._imported_item[], parent_ids bigint[]
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_half integer := cardinality(items) / 2;
    v_item wi._imported_item := items[1];
BEGIN
    PERFORM wi._save_imported_parents(run, items, parent_ids);
EXCEPTION WHEN SQLSTATE 'WI000' THEN
    IF v_half > 0 THEN
        PERFORM wi._set_imported_parents(run, items[:v_half], parent_ids[:v_half]);
        PERFORM wi._set_imported_parents(run, items[v_half + 1:], parent_ids[v_half + 1:]);
    ELSIF (v_item.origin).import_id = run.id
        AND wi._is_under(parent_ids[1], (v_item.origin).work_item_id)
    THEN
        PERFORM wi._fail('hierarchy_rule',
            format('%s: its parent %s would close a cycle', v_item.at, wi._quote(
                coalesce(v_item.record #>> '{parent, key}', v_item.record #>> '{parent, id}'))));
    ELSE
        PERFORM wi._import_notice(run, 'not carried over: parents that break a rule',
            format('%s: %s', v_item.at, SQLERRM));
    END IF;
END
$$;

CREATE FUNCTION wi._import_parents(run wi.imports, records wi.import_records[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_item wi._imported_item;
    v_parent_id bigint;
    v_here bigint;
    v_items wi._imported_item[] := '{}'::wi._imported_item[];
    v_ids bigint[] := '{}'::bigint[];
    v_parent_ids bigint[] := '{}'::bigint[];
BEGIN
    FOREACH v_item IN ARRAY wi._imported_items(run, records) LOOP
        CONTINUE WHEN NOT (v_item.record ? 'parent' AND wi._is_current(v_item));
        v_parent_id := NULL;
        IF v_item.record -> 'parent' <> 'null' THEN
            v_parent_id := wi._referenced_item(run, v_item, v_item.record -> 'parent');
            IF v_parent_id IS NULL THEN
                PERFORM wi._note_missing(run, 'parents', v_item, v_item.record -> 'parent');
                CONTINUE;
            END IF;
        END IF;
        CONTINUE WHEN v_parent_id IS NOT DISTINCT FROM (v_item.origin).parent_id;

        IF (v_item.origin).import_id <> run.id THEN
            PERFORM wi._lock_items(ARRAY[(v_item.origin).work_item_id]);
            SELECT i.parent_id INTO v_here FROM wi.work_items i
            WHERE i.id = (v_item.origin).work_item_id;
            -- An export does not tell a parent outside its path from none.
            IF v_parent_id IS NULL AND run.source = 'pywi'
                AND NOT wi._is_in_file(run, (v_item.origin).parent_id)
            THEN
                IF v_here = (v_item.origin).parent_id THEN
                    PERFORM wi._note_kept_relation(run, v_item);
                END IF;
                CONTINUE;
            ELSIF v_here IS DISTINCT FROM (v_item.origin).parent_id
                AND v_here IS DISTINCT FROM v_parent_id
            THEN
                PERFORM wi._note_local_edits(run, v_item.at, '{parent}');
                CONTINUE;
            END IF;
        END IF;
        v_items := v_items || v_item;
        v_ids := v_ids || (v_item.origin).work_item_id;
        v_parent_ids := v_parent_ids || v_parent_id;
    END LOOP;

    IF cardinality(v_items) > 0 THEN
        PERFORM wi._lock_items(v_ids || array_remove(v_parent_ids, NULL));
        PERFORM wi._set_imported_parents(run, v_items, v_parent_ids);
    END IF;
END
$$;
