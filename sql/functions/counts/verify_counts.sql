CREATE FUNCTION wi._verify_counts() RETURNS SETOF wi.violation
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT 'root_counts', e.root_namespace_id,
        format('a stored count of %s items is off by %s', e.state, -e.missing)
    FROM wi._count_errors e;
END
$$;
