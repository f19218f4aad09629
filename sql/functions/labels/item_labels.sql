-- 'a::b::c' gives 'a::b::*'; a key without a scope gives NULL.
CREATE FUNCTION wi._label_scope(key text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN strpos(key, '::') > 0
        THEN left(key, 1 - strpos(reverse(key), '::')) || '*' END
$$;

-- An item's labels after the labels, add_labels and remove_labels fields: one for each title and
-- scope, the last given winning, and spelled as the nearest definition spells it.
CREATE FUNCTION wi._edited_labels(labels text[], fields jsonb, traversal_ids bigint[])
RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_removed text[] := '{}'::text[];
    v_slots text[] := '{}'::text[];
    v_kept text[] := '{}'::text[];
    v_key text;
    v_slot text;
    v_title text;
    v_place integer;
BEGIN
    IF fields ? 'labels' THEN
        labels := wi._names('labels', fields -> 'labels', 200);
    END IF;
    IF fields ?| '{add_labels, remove_labels}' THEN
        v_removed := ARRAY(
            SELECT wi._fold(t)
            FROM unnest(wi._names('remove_labels', fields -> 'remove_labels', 200)) t);
        labels := labels || wi._names('add_labels', fields -> 'add_labels', 200);
    END IF;

    -- A query for each label costs less than one that has to sort them.
    FOR v_index IN REVERSE cardinality(labels)..1 LOOP
        v_key := wi._fold(labels[v_index]);
        v_slot := coalesce(wi._label_scope(v_key), v_key);
        CONTINUE WHEN v_key = ANY (v_removed) OR v_slot = ANY (v_slots);
        SELECT l.title INTO v_title FROM wi.labels l
        WHERE l.namespace_id = ANY (traversal_ids) AND l.key = v_key
        ORDER BY array_position(traversal_ids, l.namespace_id) DESC
        LIMIT 1;
        v_place := width_bucket(v_slot COLLATE "C", v_slots);
        v_slots := v_slots[:v_place] || v_slot || v_slots[v_place + 1:];
        v_kept := v_kept[:v_place] || coalesce(v_title, labels[v_index]) || v_kept[v_place + 1:];
    END LOOP;
    RETURN v_kept;
END
$$;

-- Checks an item's labels. Gives each title folded, and 'scope::*' for each scoped one.
CREATE FUNCTION wi._label_keys(labels text[]) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_keys text[] := '{}'::text[];
    v_title text;
    v_key text;
    v_scope text;
BEGIN
    IF cardinality(labels) > 200 THEN
        PERFORM wi._fail('limit_exceeded',
            format('the item would have %s labels; the limit is 200', cardinality(labels)));
    END IF;
    FOREACH v_title IN ARRAY labels LOOP
        v_key := wi._fold(v_title);
        v_scope := wi._label_scope(v_key);
        IF v_key IS NULL OR v_key = '' OR v_key = v_scope THEN
            PERFORM wi._fail('invalid_argument', format('%s is not a label', wi._quote(v_title)),
                'A title is not blank, and "::*" at its end is for filters.');
        ELSIF coalesce(v_scope, v_key) = ANY (v_keys) THEN
            PERFORM wi._fail('invalid_argument',
                format('the item has the label %s, or another of its scope', wi._quote(v_title)));
        END IF;
        v_keys := v_keys || array_remove(ARRAY[v_key, v_scope], NULL);
    END LOOP;
    RETURN v_keys;
END
$$;

-- Defines, on each item's own namespace, those of its labels that nothing above it defines.
CREATE FUNCTION wi._define_labels(namespace_ids bigint[], titles text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    SELECT array_agg(used.namespace_id), array_agg(used.title) INTO namespace_ids, titles
    FROM unnest(namespace_ids, titles) used (namespace_id, title)
    WHERE (
        SELECT l.id
        FROM wi.namespaces n JOIN wi.labels l ON l.namespace_id = ANY (n.traversal_ids)
        WHERE n.id = used.namespace_id AND l.key = wi._fold(used.title)
        LIMIT 1) IS NULL;

    IF titles IS NOT NULL THEN
        INSERT INTO wi.labels (namespace_id, title)
        SELECT missing.namespace_id, missing.title
        FROM unnest(namespace_ids, titles) WITH ORDINALITY AS missing (namespace_id, title, place)
        ORDER BY missing.namespace_id, wi._fold(missing.title) COLLATE "C", missing.place
        ON CONFLICT DO NOTHING;
    END IF;
END
$$;
