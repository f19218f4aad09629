CREATE FUNCTION wi._check_slug(slug text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF length(slug) > 255 THEN
        PERFORM wi._fail('limit_exceeded',
            format('a path segment has %s characters; the limit is 255', length(slug)));
    ELSIF slug IS NULL OR slug !~ '^[A-Za-z0-9_.][A-Za-z0-9_.-]*$' OR slug IN ('.', '..') THEN
        PERFORM wi._fail('invalid_argument', format('%s is not a path segment', wi._quote(slug)),
            'Use letters, digits, "_", "-" and ".", and do not start with "-".');
    END IF;
END
$$;

CREATE FUNCTION wi._path_segments(path text) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_segments text[];
    v_segment text;
BEGIN
    IF length(path) > 22 * 256 THEN
        PERFORM wi._fail('limit_exceeded',
            format('the path has %s characters; the limit is %s', length(path), 22 * 256));
    ELSIF wi._required('path', path) = '' THEN
        PERFORM wi._check_slug(path);
    END IF;
    v_segments := string_to_array(path, '/');
    FOREACH v_segment IN ARRAY v_segments LOOP
        PERFORM wi._check_slug(v_segment);
    END LOOP;
    RETURN v_segments;
END
$$;

-- The namespace at a path, whoever asks; NULL if there is none.
CREATE FUNCTION wi._find_namespace(path text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_path text := lower(path COLLATE "C");
BEGIN
    RETURN (SELECT n.id FROM wi.namespaces n WHERE lower(n.path) = v_path);
END
$$;
