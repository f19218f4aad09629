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

CREATE FUNCTION wi._traversal_key(traversal_ids bigint[]) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE AS $$ SELECT array_to_string(traversal_ids, '/') || '/' $$;

CREATE FUNCTION wi._path_hash(path text) RETURNS bytea
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT sha256(convert_to(lower(path COLLATE "C"), 'UTF8'))
$$;

CREATE FUNCTION wi._path_taken(path text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail('already_exists', format('the path %s is taken', wi._quote(path)));
END
$$;

-- The namespace that is at a path, or else was there last, whoever asks; NULL if there is none.
CREATE FUNCTION wi._find_namespace(path text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_path text := lower(path COLLATE "C");
    v_id bigint := (SELECT n.id FROM wi.namespaces n WHERE lower(n.path) = v_path);
    v_hash bytea;
    v_segments text[];
    v_parent_id bigint;
BEGIN
    IF v_id IS NULL THEN
        v_hash := wi._path_hash(path);
        SELECT f.namespace_id INTO v_id FROM wi.former_paths f WHERE f.path_hash = v_hash;
    END IF;
    -- What a namespace gained after it moved is found under its old path too.
    IF v_id IS NULL AND v_path ~ '^([^/]+/){1,21}[^/]+$' THEN
        v_segments := string_to_array(v_path, '/');
        v_parent_id := wi._find_namespace(array_to_string(trim_array(v_segments, 1), '/'));
        SELECT n.id INTO v_id FROM wi.namespaces n
        WHERE n.parent_id = v_parent_id AND lower(n.slug) = v_segments[cardinality(v_segments)];
    END IF;
    RETURN v_id;
END
$$;
