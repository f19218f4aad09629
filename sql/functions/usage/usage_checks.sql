CREATE FUNCTION wi._iso_day(day date) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT coalesce(to_jsonb(day) #>> '{}', 'null')
$$;

CREATE FUNCTION wi._utc_day(moment timestamptz) RETURNS date
LANGUAGE sql IMMUTABLE AS $$
    SELECT (moment AT TIME ZONE INTERVAL '0')::date
$$;

CREATE FUNCTION wi._refuse_day_range(first_day date, last_day date) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail(
        'invalid_argument',
        format('the range from %s to %s %s', wi._iso_day(first_day), wi._iso_day(last_day),
            CASE WHEN first_day > last_day THEN 'is reversed' ELSE 'lacks a day' END),
        'Give first_day, then last_day. Both days are included.');
END
$$;

CREATE FUNCTION wi._check_usage_day(day date) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF day IS NULL OR day NOT BETWEEN DATE '0001-01-01' AND DATE '9999-12-31' THEN
        PERFORM wi._fail(
            'invalid_argument',
            format('the day %s is not in the years 1 to 9999', wi._iso_day(day)));
    END IF;
END
$$;

-- The counter with this name, which must be of this kind if one is given.
CREATE FUNCTION wi._usage_counter(name text, kind text DEFAULT NULL) RETURNS wi.usage_counters
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_name text COLLATE "C" := wi._fold(name);
    v_counter wi.usage_counters;
BEGIN
    SELECT c.* INTO v_counter FROM wi.usage_counters c WHERE c.name = v_name;
    IF NOT FOUND THEN
        PERFORM wi._fail(
            'not_found',
            format('there is no usage %s named %s',
                coalesce(kind, 'event or aggregate'), wi._quote(name)),
            'usage_definitions() lists the names; define_usage_event() and '
            'define_usage_aggregate() add more.');
    ELSIF v_counter.kind <> kind THEN
        PERFORM wi._fail(
            'invalid_argument',
            format('%s is an %s, not an %s', wi._quote(name), v_counter.kind, kind));
    END IF;
    RETURN v_counter;
END
$$;

-- The root that a namespace's events count for now; 0 for no namespace.
CREATE FUNCTION wi._usage_root(namespace_id bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_root bigint;
BEGIN
    IF namespace_id IS NULL THEN
        RETURN 0;
    END IF;
    SELECT n.root_id INTO v_root FROM wi.namespaces n WHERE n.id = namespace_id;
    IF NOT FOUND THEN
        PERFORM wi._namespace_not_found(namespace_id::text);
    END IF;
    RETURN v_root;
END
$$;

-- A subgroup has no figures, and 0 would look like an answer. One that used to be a root keeps the
-- figures of that time.
CREATE FUNCTION wi._check_usage_root(id bigint) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF wi._usage_root(id) = id THEN
        RETURN;
    END IF;
    IF NOT EXISTS (SELECT FROM wi.usage_sketches s WHERE s.root_id = _check_usage_root.id)
        AND NOT EXISTS (SELECT FROM wi.usage_events e WHERE e.root_id = _check_usage_root.id)
    THEN
        PERFORM wi._fail(
            'invalid_argument',
            format('namespace %s is not a root, and usage is counted by root', id),
            'Give the id of its top-level group, or NULL for the whole install.');
    END IF;
END
$$;

-- A type as leaves are keyed by it. Any name will do: custom types come and go, root by root.
CREATE FUNCTION wi._usage_type(type text) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN type IS NULL THEN '' ELSE wi._fold(wi._name('type', to_jsonb(type))) END
$$;
