CREATE FUNCTION wi.usage_definitions()
RETURNS TABLE (
    name text, kind text, description text, is_builtin boolean, members jsonb, events text[]
)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT c.name::text COLLATE "default", c.kind, c.description, c.is_builtin,
        (
            SELECT jsonb_agg(
                CASE
                    WHEN NOT m.all_types
                        THEN jsonb_build_object('name', m.member, 'types', m.exceptions)
                    WHEN m.exceptions <> '{}'
                        THEN jsonb_build_object('name', m.member, 'except_types', m.exceptions)
                    ELSE to_jsonb(m.member)
                END ORDER BY m.position)
            FROM wi.usage_members m
            WHERE m.name = c.name),
        ARRAY(SELECT s.event FROM wi.usage_sources s WHERE s.name = c.name ORDER BY s.event)
    FROM wi.usage_counters c
    ORDER BY c.kind, c.name;
END
$$;

COMMENT ON FUNCTION wi.usage_definitions() IS
'Every usage aggregate and event. members is an aggregate''s definition, as define_usage_aggregate '
'takes it; events lists the events that it draws on in the end. Takes no actor.';
