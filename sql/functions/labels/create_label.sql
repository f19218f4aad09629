CREATE FUNCTION wi._apply_label_fields(label wi.labels, fields jsonb) RETURNS wi.labels
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF fields ? 'title' THEN
        label.title := wi._required('title', wi._name('title', fields -> 'title'));
        label.key := (wi._label_keys(ARRAY[label.title]))[1];
    END IF;
    IF fields ? 'color' THEN
        label.color := wi._color('color', fields -> 'color');
    END IF;
    IF fields ? 'description' THEN
        label.description := nullif(wi._text('description', fields -> 'description'), '');
    END IF;
    RETURN label;
END
$$;

CREATE FUNCTION wi._title_taken(kind text, title text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail('already_exists',
        format('the namespace already has the %s %s', kind, wi._quote(title)));
END
$$;

CREATE FUNCTION wi.create_label(
    actor bigint, namespace_id bigint, title text, fields jsonb DEFAULT '{}'
) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_label wi.labels;
BEGIN
    v_label := wi._apply_label_fields(v_label,
        wi._object('fields', fields, '{color, description}') || jsonb_build_object('title', title));
    PERFORM wi._audience(actor);
    PERFORM wi._lock_namespaces(ARRAY[namespace_id]);
    PERFORM wi._authorize_namespace(actor, namespace_id, 'reporter', 'manage labels');

    INSERT INTO wi.labels AS l (namespace_id, title, color, description)
    VALUES (namespace_id, v_label.title, v_label.color, v_label.description)
    ON CONFLICT DO NOTHING
    RETURNING l.id INTO v_label.id;
    IF NOT FOUND THEN
        PERFORM wi._title_taken('label', v_label.title);
    END IF;
    RETURN v_label.id;
END
$$;

COMMENT ON FUNCTION wi.create_label IS
    'Defines a label for a namespace and those below it, and returns its id. Fields: color, '
    'description. Needs reporter.';
