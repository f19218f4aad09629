CREATE TYPE wi.timebox_row AS (
    id bigint,
    title text,
    state text,
    start_date date,
    due_date date,
    description text,
    defined_in bigint,
    cursor text
);

COMMENT ON TYPE wi.timebox_row IS 'A milestone or an iteration, and the namespace that defines it.';

CREATE FUNCTION wi._list_timeboxes(
    actor bigint, kind wi.timebox_kind, namespace_id bigint, state text, page_size integer,
    after text
) RETURNS SETOF wi.timebox_row
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_path bigint[] := wi._definition_path(actor, namespace_id);
    v_state text := wi._choice('state', to_jsonb(state), '{opened, closed}');
    v_ordering text := kind::text;
    v_after text := wi._after_key(v_ordering, after);
BEGIN
    PERFORM wi._check_page_size(page_size);
    RETURN QUERY
    SELECT t.id, t.title, t.state::text, t.start_date, t.due_date, t.description, t.namespace_id,
        wi._cursor(v_ordering, t.place)
    FROM (
        SELECT DISTINCT ON (t.key) t.*,
            coalesce(to_jsonb(coalesce(t.due_date, t.start_date)) #>> '{}', 'none')
                || t.key AS place
        FROM wi.timeboxes t
        WHERE t.namespace_id = ANY (v_path) AND t.kind = _list_timeboxes.kind
        ORDER BY t.key, array_position(v_path, t.namespace_id) DESC
    ) t
    WHERE t.place > v_after AND (t.state::text = v_state) IS NOT FALSE
    ORDER BY t.place
    LIMIT page_size;
END
$$;
