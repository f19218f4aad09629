-- Writes to the views that took the legacy tables' places.

CREATE FUNCTION wi._adopt_next_id(source wi.adoption_sources) RETURNS bigint
LANGUAGE sql AS $$
    SELECT nextval(CASE WHEN source.keeps_ids THEN 'wi.work_items_id_seq'::regclass
        ELSE wi._adopt_name('ids_' || source.name)::regclass END)
$$;

CREATE FUNCTION wi._adopt_register(work_item_id bigint, type text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_row wi.adopted_rows;
BEGIN
    INSERT INTO wi.adopted_rows (source, id, work_item_id, own)
    SELECT s.name, CASE WHEN s.keeps_ids THEN work_item_id ELSE wi._adopt_next_id(s) END,
        work_item_id, true
    FROM wi.adoption_sources s
    WHERE s.name = (
        SELECT f.name FROM wi.adoption_sources f WHERE type = ANY (f.types) OR f.keeps_ids
        ORDER BY f.keeps_ids, f.name LIMIT 1)
    RETURNING * INTO v_row;
    PERFORM wi._adopt_take_as_fed(v_row.source, ARRAY[v_row.id]);
END
$$;

-- Volatile, so that it sees what was committed while its caller waited for a lock.
CREATE FUNCTION wi._adopt_shown_row(source wi.adoption_sources, id bigint) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    v_row jsonb;
BEGIN
    EXECUTE format('SELECT %s($1)', wi._adopt_name('show_' || source.name)) INTO v_row USING id;
    RETURN v_row;
END
$$;

-- The words in the conditions of the statement that is writing to the view. NULL if the client's
-- text is not that one statement, as when it comes from a function, a trigger or an EXECUTE.
CREATE FUNCTION wi._adopt_tested_words(source wi.adoption_sources) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_text text :=
        lower(regexp_replace(current_query(), '''[^'']*''|/\*[^*]*\*/|--[^\n]*', ' ', 'g'));
    v_target text :=
        substring(v_text FROM '^\s*(?:update|delete\s+from)\s+(?:\S+\.)?"?(\w+)"?\s');
BEGIN
    IF v_target IS DISTINCT FROM lower(source.name) OR v_text ~ ';\s*\S' OR pg_trigger_depth() > 1
    THEN
        RETURN NULL;
    END IF;
    RETURN regexp_split_to_array(coalesce(substring(
        regexp_replace(v_text, '\mreturning\M.*', '') FROM '\m(?:from|where)\M(.*)'), ''), '\W+');
END
$$;

-- Names this statement's change of a row from what it saw.
CREATE FUNCTION wi._adopt_stamp(seen jsonb) RETURNS bigint
LANGUAGE sql AS $$
    SELECT hashtextextended(concat(pg_current_xact_id(), statement_timestamp(), seen), 0)
$$;

-- On a table, PostgreSQL tests a statement's WHERE again on a row that changed while it waited. A
-- trigger cannot, so it asks whether the change could matter. If not, both writes hold. If the
-- statement tests the version column, which moved, it finds no row. Otherwise it has to be retried.
-- As on a table, a statement that meets a row twice updates it once.
CREATE FUNCTION wi._adopt_still_applies(
    source wi.adoption_sources, seen jsonb, written jsonb, now_is jsonb
) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_changed text[];
    v_tested text[];
BEGIN
    IF now_is IS NULL OR now_is = seen THEN
        RETURN now_is IS NOT NULL;
    END IF;
    v_changed := ARRAY(SELECT jsonb_object_keys(wi._adopt_changes(seen, now_is)));
    IF EXISTS (
        SELECT FROM wi.adopted_rows r
        WHERE r.source = (_adopt_still_applies.source).name
            AND r.id = (seen ->> (_adopt_still_applies.source).key)::bigint
            AND r.stamp = wi._adopt_stamp(seen))
    THEN
        RETURN false;
    END IF;
    v_tested := wi._adopt_tested_words(source);
    -- A delete clears the references to its earlier rows.
    IF written IS NULL AND v_tested IS NULL
        AND nullif(wi._adopt_changes(
            wi._adopt_mapped_row(source, seen), wi._adopt_mapped_row(source, now_is)), '{}')
        <@ '{"moved_to_id": null, "duplicated_to_id": null, "promoted_to_id": null}'
    THEN
        RETURN true;
    ELSIF source.version_column = ANY (v_changed) AND source.version_column = ANY (v_tested) THEN
        RETURN false;
    ELSIF v_tested IS NULL OR v_changed && v_tested
        OR wi._adopt_changes(seen, written) - 'updated_at' ?| v_changed
    THEN
        RAISE serialization_failure USING HINT = 'Retry the transaction.', MESSAGE = format(
            'could not serialize access due to concurrent update of %s', source.name);
    END IF;
    RETURN true;
END
$$;

-- A row of the view as the mapping sees it, with the columns to keep under "kept".
CREATE FUNCTION wi._adopt_mapped_row(source wi.adoption_sources, legacy_row jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_row jsonb;
BEGIN
    EXECUTE format('SELECT %s($1)', wi._adopt_name('translate_' || source.name))
    INTO v_row USING legacy_row;
    RETURN v_row;
END
$$;

-- Holds the item of a row that is to be updated, or deleted if `now_is` is NULL.
CREATE FUNCTION wi._adopt_lock_for_write(
    source wi.adoption_sources, id bigint, was jsonb, now_is jsonb
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_item_id bigint := wi._adopted_id(source.name, id);
BEGIN
    IF now_is IS NULL OR wi._adopt_reshapes(v_item_id, wi._adopt_changes(
        wi._adopt_mapped_row(source, was), wi._adopt_mapped_row(source, now_is)))
    THEN
        PERFORM wi._adopt_lock_hierarchies(ARRAY[v_item_id]);
    ELSE
        PERFORM wi._adopt_lock_item(v_item_id);
    END IF;
END
$$;

-- `was` is NULL for an insert, and `now_is` for a delete.
CREATE FUNCTION wi._adopt_write_row(source wi.adoption_sources, id bigint, was jsonb, now_is jsonb)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := ARRAY[id];
    v_new jsonb;
    v_old jsonb;
    v_changes jsonb;
    v_field text;
    v_item_id bigint := wi._adopted_id(source.name, id);
    v_found jsonb;
BEGIN
    IF now_is IS NULL THEN
        PERFORM wi._adopt_settle('items', source.name, v_ids,
            wi._adopt_items(source.name, v_ids, NULL));
        RETURN;
    ELSIF was -> source.key <> now_is -> source.key THEN
        PERFORM wi._fail('invalid_argument',
            format('the id of %s %s cannot change', source.name, id));
    ELSIF was IS NULL AND v_item_id IS NOT NULL THEN
        RAISE unique_violation USING MESSAGE = format('%s %s exists', source.name, id);
    END IF;
    v_new := wi._adopt_mapped_row(source, now_is);
    v_old := CASE WHEN was IS NOT NULL THEN wi._adopt_mapped_row(source, was) END;
    IF v_new IS NULL THEN
        PERFORM wi._fail('invalid_argument',
            format('the mapping has no item for this row of %s', source.name));
    END IF;
    v_changes := wi._adopt_changes(v_old - 'withheld', v_new);
    -- The row may need a parent or link to be gone, or use what this transaction has just made.
    -- Otherwise that waits, since it could change rows that the statement has yet to write.
    IF was IS NOT NULL AND wi._adopt_reshapes(v_item_id, wi._adopt_changes(v_old, v_new)) THEN
        PERFORM wi._adopt_drain_own(2);
    ELSIF v_changes ?| '{namespace_id, milestone, iteration, labels, assignee_ids, author_id,
        updated_by_id, closed_by_id, last_edited_by_id}'
    THEN
        PERFORM wi._adopt_drain_own(1);
    END IF;
    IF v_changes ? 'namespace_id' THEN
        PERFORM wi._lock_namespaces(ARRAY[(v_new ->> 'namespace_id')::bigint]);
    END IF;
    IF v_changes ?| '{labels, assignee_ids}' THEN
        SELECT f.item INTO v_found FROM wi._adopt_found_items(source.name, v_ids) f;
    END IF;

    -- A legacy column may show only one of several labels or assignees. The others stay.
    FOREACH v_field IN ARRAY '{labels, assignee_ids}'::text[] LOOP
        CONTINUE WHEN (v_changes ? v_field AND v_found ? v_field) IS NOT TRUE;
        v_changes := v_changes || jsonb_build_object(v_field, (
            SELECT coalesce(jsonb_agg(e), '[]') FROM jsonb_array_elements(v_found -> v_field) e
            WHERE NOT v_old -> v_field @> e
        ) || coalesce(nullif(v_new -> v_field, 'null'), '[]'));
    END LOOP;
    PERFORM wi._adopt_patch_item(source.name, id, v_changes);

    IF wi._adopt_changes(coalesce(v_old, '{"parent_id": null}'), v_new) ? 'parent_id'
        OR v_changes ? 'position' AND v_new ->> 'parent_id' IS NOT NULL
    THEN
        PERFORM wi._adopt_settle('parents', source.name, v_ids,
            wi._adopt_parents(source.name, v_ids,
            ARRAY(SELECT p FROM jsonb_populate_record(NULL::wi._legacy_parents, v_new) p
                WHERE p.parent_id IS NOT NULL)));
    END IF;
    IF (CASE WHEN was IS NULL THEN jsonb_strip_nulls(v_changes) ELSE v_changes END)
        ?| '{moved_to_id, duplicated_to_id, promoted_to_id}'
    THEN
        PERFORM wi._adopt_settle('transitions', source.name, v_ids, wi._adopt_transitions(
            source.name, v_ids, ARRAY[jsonb_populate_record(NULL::wi._legacy_transitions, v_new)]));
    END IF;
    IF NOT source.fed_columns <@ '{withheld}' THEN
        -- Of what the write left alone, a side table may have news that is yet to be carried over.
        PERFORM wi._adopt_remember_fed(source.name, v_ids, ARRAY(
            SELECT jsonb_object_agg(c, v_new -> c) FROM unnest(source.fed_columns) c
            WHERE v_changes ? c));
    END IF;
    IF source.fed_columns <> '{}' THEN
        INSERT INTO wi.adoption_queue (kind, source, id)
        VALUES ('written', source.name, _adopt_write_row.id);
    END IF;
    IF source.keeps_ids
        AND id > coalesce(pg_sequence_last_value('wi.work_items_id_seq'::regclass), 0) THEN
        PERFORM setval('wi.work_items_id_seq'::regclass, id);
    END IF;
END
$$;
