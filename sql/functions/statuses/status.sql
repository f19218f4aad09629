CREATE FUNCTION wi._status_state(category wi.status_category) RETURNS wi.state
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE category >= 'done' WHEN true THEN 'closed'::wi.state WHEN false THEN 'opened' END
$$;

-- A root's statuses in their order: its own if it has any, else the built-in ones.
CREATE FUNCTION wi._statuses(root_id bigint) RETURNS wi.work_item_statuses[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce(
        (SELECT array_agg(s ORDER BY s.position, s.key) FROM wi.work_item_statuses s
            WHERE s.root_namespace_id = root_id),
        ARRAY(SELECT s FROM wi.work_item_statuses s
            WHERE s.root_namespace_id IS NULL ORDER BY s.position, s.key));
END
$$;

CREATE FUNCTION wi._find_status(root_id bigint, name text) RETURNS wi.work_item_statuses
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_key text := wi._fold(name);
    v_status wi.work_item_statuses;
BEGIN
    SELECT s.* INTO v_status FROM wi.work_item_statuses s
    WHERE s.key = v_key AND coalesce(s.root_namespace_id, 0) = coalesce(
        (SELECT own.root_namespace_id FROM wi.work_item_statuses own
            WHERE own.root_namespace_id = root_id LIMIT 1), 0);
    RETURN v_status;
END
$$;

CREATE FUNCTION wi._status(root_id bigint, name text) RETURNS wi.work_item_statuses
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    v_status wi.work_item_statuses := wi._find_status(root_id, name);
BEGIN
    IF v_status.id IS NULL THEN
        PERFORM wi._fail('invalid_argument', format('unknown status %s', wi._quote(name)),
            format('The statuses are: %s.',
                (SELECT string_agg(s.name, ', ') FROM unnest(wi._statuses(root_id)) s)));
    END IF;
    RETURN v_status;
END
$$;

-- The status that an item in that state has in place of `name`: the same if it fits. Otherwise the
-- first that `name` may lead to, preferring `category`, and then done or to_do.
CREATE FUNCTION wi._fitting_status(
    root_id bigint, name text, state wi.state, category wi.status_category DEFAULT NULL
) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_from wi.work_item_statuses := wi._find_status(root_id, name);
    v_statuses wi.work_item_statuses[];
BEGIN
    IF name IS NULL OR wi._status_state(v_from.category) = state THEN
        RETURN v_from.name;
    END IF;
    v_statuses := wi._statuses(root_id);
    RETURN (
        SELECT s.name FROM unnest(v_statuses) WITH ORDINALITY s
        WHERE wi._status_state(s.category) = state
        ORDER BY (s.name = ANY (v_from.next)) DESC, (s.category = _fitting_status.category) DESC,
            s.category IN ('to_do', 'done') DESC, s.ordinality
        LIMIT 1);
END
$$;
