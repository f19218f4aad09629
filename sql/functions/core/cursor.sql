-- A cursor is a position as text, after a checksum that ties it to the order it came from. It
-- grants nothing, so the checksum is no secret: it catches cut, edited and misplaced cursors.
-- Readers must still parse the position without trusting it.
CREATE FUNCTION wi._cursor(ordering text, place text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT to_hex(hashtext(ordering || place COLLATE "C")) || '.' || place
$$;

CREATE FUNCTION wi._bad_cursor(after text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail('invalid_cursor',
        format('%s is not a cursor of this list and sort', wi._quote(after)),
        'Pass the cursor of the previous page''s last row unchanged, with the same sort.');
END
$$;

-- The dot-separated parts of a cursor's position, which must match the pattern; NULL for NULL.
CREATE FUNCTION wi._cursor_parts(ordering text, after text, pattern text) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_place text := substr(after, strpos(after, '.') + 1);
BEGIN
    IF after <> wi._cursor(ordering, v_place) OR v_place !~ pattern THEN
        PERFORM wi._bad_cursor(after);
    END IF;
    RETURN string_to_array(v_place, '.');
END
$$;
