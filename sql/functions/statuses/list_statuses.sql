CREATE TYPE wi.status_row AS (name text, category text, state text, position integer, next text[]);

COMMENT ON TYPE wi.status_row IS 'A status, and the state of the items that have it.';

CREATE FUNCTION wi.list_statuses(actor bigint, namespace_id bigint) RETURNS SETOF wi.status_row
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_statuses wi.work_item_statuses[] :=
        wi._statuses(wi._readable_root_id(actor, namespace_id));
BEGIN
    RETURN QUERY
    SELECT s.name, s.category::text, wi._status_state(s.category)::text, s.ordinality::integer,
        s.next
    FROM unnest(v_statuses) WITH ORDINALITY s;
END
$$;

COMMENT ON FUNCTION wi.list_statuses IS
    'The statuses of the namespace''s root, in their order. For anyone who can see the namespace.';
