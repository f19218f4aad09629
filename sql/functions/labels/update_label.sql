-- The labels with the one of that key given a new title, or without one removed.
CREATE FUNCTION wi._retitled_labels(labels text[], key text, title text) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT kept.title
        FROM (
            SELECT t FROM unnest(labels) t
            WHERE wi._fold(t) COLLATE "C" <> key
                AND wi._fold(t) IS DISTINCT FROM wi._fold(_retitled_labels.title)
            UNION ALL
            SELECT _retitled_labels.title WHERE _retitled_labels.title IS NOT NULL
        ) kept (title)
        ORDER BY coalesce(wi._label_scope(wi._fold(kept.title)), wi._fold(kept.title)) COLLATE "C");
END
$$;

-- It raises lock_version, so that a client holding the old title cannot write it back. Nobody
-- worked on the items, so updated_at stays.
CREATE FUNCTION wi._retitle_label_on_items(actor bigint, label wi._definitions, title text)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := wi._lock_items_using(label);
    v_key text := wi._fold(title);
    v_scope text := wi._label_scope(v_key);
    v_clashing text;
BEGIN
    IF v_scope IS DISTINCT FROM wi._label_scope(label.key) THEN
        SELECT string_agg(c.reference, ', ') INTO v_clashing
        FROM (
            SELECT wi._reference(n.path, i.iid) AS reference
            FROM wi.work_items i JOIN wi.namespaces n ON n.id = i.namespace_id
            WHERE i.id = ANY (v_ids)
                AND v_scope = ANY (wi._label_keys(i.labels))
                AND v_key <> ALL (wi._label_keys(i.labels))
            ORDER BY i.id LIMIT 10
        ) c;
    END IF;
    IF v_clashing IS NOT NULL THEN
        PERFORM wi._fail('in_use', format('%s would be a second label of its scope on %s',
            wi._quote(title), v_clashing), 'Take one of the two labels off those items first.');
    END IF;

    FOR v_first IN 1..cardinality(v_ids) BY 10000 LOOP
        UPDATE wi.work_items i
        SET labels = wi._retitled_labels(i.labels, label.key, _retitle_label_on_items.title),
            lock_version = i.lock_version + 1, updated_by_id = actor
        WHERE i.id = ANY (v_ids[v_first:v_first + 9999]);
    END LOOP;
    PERFORM wi._retitle_hidden(label, title);
END
$$;

CREATE FUNCTION wi.update_label(actor bigint, id bigint, fields jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi._definitions := wi._authorize_definition(actor, 'label', id);
    v_new wi.labels;
BEGIN
    fields := wi._object('fields', fields, '{title, color, description}');
    IF (wi._apply_label_fields(v_new, fields)).title = v_old.title THEN
        fields := fields - 'title';
    END IF;
    v_old := wi._lock_definition(actor, 'label', id, fields ? 'title');
    v_new := wi._apply_label_fields((SELECT l FROM wi.labels l WHERE l.id = v_old.id), fields);
    PERFORM wi._require_free_title(v_old, v_new.title);

    UPDATE wi.labels l SET title = v_new.title, color = v_new.color, description = v_new.description
    WHERE l.id = v_old.id;
    IF v_new.title <> v_old.title THEN
        PERFORM wi._retitle_label_on_items(actor, v_old, v_new.title);
    END IF;
END
$$;

COMMENT ON FUNCTION wi.update_label IS
    'Changes a label''s title, color or description. A new title is written to the items that use '
    'the label, and needs READ COMMITTED. Needs reporter.';
