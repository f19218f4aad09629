CREATE FUNCTION wi._check_definition_count(what text, total bigint, most integer) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF total > most THEN
        PERFORM wi._fail('limit_exceeded',
            format('there would be %s %s; the limit is %s', total, what, most));
    END IF;
END
$$;

CREATE FUNCTION wi._name_taken(what text, name text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail('already_exists', format('the %s %s already exists', what, wi._quote(name)));
END
$$;

-- A name that a caller gave as an argument, as it is stored.
CREATE FUNCTION wi._given_name(key text, name text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN wi._required(key, wi._name(key, to_jsonb(name)));
END
$$;

CREATE FUNCTION wi._new_name(fields jsonb) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN wi._required('name', wi._name('name', fields -> 'name'));
END
$$;
