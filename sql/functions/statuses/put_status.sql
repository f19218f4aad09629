-- Gives a root its own copy of the built-in statuses, unless it has statuses already.
CREATE FUNCTION wi._own_statuses(root_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_statuses wi.work_item_statuses[] := wi._statuses(root_id);
BEGIN
    INSERT INTO wi.work_item_statuses (root_namespace_id, name, category, position, next)
    SELECT root_id, s.name, s.category, s.position, s.next
    FROM unnest(v_statuses) s WHERE s.root_namespace_id IS NULL;
END
$$;

CREATE FUNCTION wi._place_status(root_id bigint, id bigint, place integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := array_remove(ARRAY(SELECT s.id FROM unnest(wi._statuses(root_id)) s), id);
BEGIN
    v_ids := v_ids[:place - 1] || id || v_ids[place:];
    UPDATE wi.work_item_statuses s SET position = array_position(v_ids, s.id)
    WHERE s.root_namespace_id = root_id AND s.position <> array_position(v_ids, s.id);
END
$$;

-- Defines one of the root's own statuses or edits its definition. No item is looked at.
CREATE FUNCTION wi._put_status(root_id bigint, name text, fields jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_key text := wi._fold(name);
    v_status wi.work_item_statuses;
    v_next text[];
BEGIN
    fields := wi._object('the fields of the status ' || wi._quote(name), fields,
        '{category, position, next}');
    SELECT s.* INTO v_status FROM wi.work_item_statuses s
    WHERE s.root_namespace_id = root_id AND s.key = v_key;
    IF v_status.id IS NULL OR fields ? 'category' THEN
        v_status.category := wi._required('category', wi._choice('category', fields -> 'category',
            enum_range(NULL::wi.status_category)::text[])::wi.status_category);
    END IF;
    IF v_status.id IS NULL THEN
        PERFORM wi._check_definition_count('statuses', count(*) + 1, 500)
        FROM wi.work_item_statuses s WHERE s.root_namespace_id = root_id;
        SELECT coalesce(max(s.position), 0) + 1 INTO v_status.position
        FROM wi.work_item_statuses s WHERE s.root_namespace_id = root_id;
        INSERT INTO wi.work_item_statuses AS s (root_namespace_id, name, category, position)
        VALUES (root_id, _put_status.name, v_status.category, v_status.position)
        RETURNING s.id INTO v_status.id;
    END IF;

    IF fields -> 'next' = 'null' THEN
        v_status.next := NULL;
    ELSIF fields ? 'next' THEN
        v_next := wi._names('next', fields -> 'next', 500);
        v_status.next := ARRAY(
            SELECT (wi._status(root_id, n.name)).name
            FROM unnest(v_next) WITH ORDINALITY AS n (name, place)
            GROUP BY 1 ORDER BY min(n.place));
    END IF;
    UPDATE wi.work_item_statuses s SET category = v_status.category, next = v_status.next
    WHERE s.id = v_status.id;
    IF fields -> 'position' <> 'null' THEN
        PERFORM wi._place_status(root_id, v_status.id,
            wi._integer('position', fields -> 'position', 1, 500)::integer);
    END IF;
END
$$;

-- What the statuses must offer as a whole: one for each state, so that state can always move an
-- item's status, and each type's default.
CREATE FUNCTION wi._check_statuses(root_id bigint) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_statuses wi.work_item_statuses[] := wi._statuses(root_id);
    v_type wi.work_item_types;
BEGIN
    IF (SELECT count(DISTINCT wi._status_state(s.category)) FROM unnest(v_statuses) s) < 2 THEN
        PERFORM wi._fail('type_rule', 'a root needs at least one open and one closed status');
    END IF;
    SELECT t.* INTO v_type FROM wi.work_item_types t
    WHERE t.root_namespace_id = root_id AND t.default_status <> ALL (ARRAY(
        SELECT s.name FROM unnest(v_statuses) s WHERE wi._status_state(s.category) = 'opened'))
    ORDER BY t.key
    LIMIT 1;
    IF FOUND THEN
        PERFORM wi._fail('type_rule',
            format('%s is the default status of the type %s, so it must be an open status',
                wi._quote(v_type.default_status), wi._quote(v_type.name)),
            'Give the type another default_status.');
    END IF;
END
$$;
