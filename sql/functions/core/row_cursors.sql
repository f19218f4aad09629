-- Cursors for the small lists, which go by a time and an id, or by a unique key.

CREATE FUNCTION wi._time_cursor(ordering text, at timestamptz, id bigint) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT wi._cursor(ordering, wi._event_stamp(at)::text || '.' || id::text)
$$;

-- Without a cursor, `at` is `start`.
CREATE FUNCTION wi._after_time(
    ordering text, after text, start timestamptz, OUT at timestamptz, OUT id bigint
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_parts text[] :=
        wi._cursor_parts(ordering, after, '^([0-9]{1,18}|-[0-9]{1,17})\.[0-9]{1,18}$');
BEGIN
    -- Whole seconds apart from the rest, since a double cannot hold every microsecond.
    at := coalesce(to_timestamp(v_parts[1]::bigint / 1000000)
        + v_parts[1]::bigint % 1000000 * interval '1 microsecond', start);
    id := coalesce(v_parts[2]::bigint, 0);
END
$$;

CREATE FUNCTION wi._after_key(ordering text, after text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce(array_to_string(wi._cursor_parts(ordering, after, '.'), '.'), '');
END
$$;
