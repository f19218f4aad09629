CREATE FUNCTION wi.verify() RETURNS SETOF wi.violation
LANGUAGE plpgsql STABLE SET enable_seqscan = on AS $$
BEGIN
    RETURN QUERY SELECT * FROM wi._verify_namespaces();
    RETURN QUERY SELECT * FROM wi._verify_moves();
    RETURN QUERY SELECT * FROM wi._verify_items();
    RETURN QUERY SELECT * FROM wi._verify_descriptions();
    RETURN QUERY SELECT * FROM wi._verify_facets();
    RETURN QUERY SELECT * FROM wi._verify_counts();
    RETURN QUERY SELECT * FROM wi._verify_hierarchy();
    RETURN QUERY SELECT * FROM wi._verify_links();
    RETURN QUERY SELECT * FROM wi._verify_configuration();
    RETURN QUERY SELECT * FROM wi._verify_usage();
END
$$;

COMMENT ON FUNCTION wi.verify IS
    'One row for each broken invariant, found by recomputing every derived value from the parent '
    'pointers and base data. It reads the whole install, and names ids only.';
