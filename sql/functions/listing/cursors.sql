CREATE FUNCTION wi._first_id(descending boolean) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN descending THEN 9223372036854775807 ELSE -9223372036854775807 END
$$;

-- An item's place in a sort, for its cursor: the id, and the key in hexadecimal. A time is its
-- microseconds since 2000, and any other key is JSON. `field` is the sort's name without its end.
-- A rank is masked: that of a moved item is the middle of its gap, so it would give away a hidden
-- neighbour's, which is the time when that was created.
CREATE FUNCTION wi._place(item wi.work_items, field text, computed_key text, salt uuid) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT concat(item.id, '.', CASE field WHEN 'rank' THEN wi._masked(salt, item.id, item.rank)
    ELSE encode(CASE field
        WHEN 'created' THEN timestamptz_send(item.created_at)
        WHEN 'updated' THEN timestamptz_send(item.updated_at)
        WHEN 'closed' THEN timestamptz_send(item.closed_at)
        ELSE convert_to(CASE field
            WHEN 'due_date' THEN to_json(item.due_date)::text
            WHEN 'start_date' THEN to_json(item.start_date)::text
            WHEN 'weight' THEN item.weight::text
            WHEN 'title' THEN
                to_json(lower(left(item.title, 64) COLLATE "C"))::text COLLATE "default"
            ELSE computed_key END, 'UTF8')
    END, 'hex') END)
$$;

-- Puts the scan at the cursor. A NULL after_key means among the items that have no value.
CREATE FUNCTION wi._at_cursor(scan wi._scan, sort text, after text) RETURNS wi._scan
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_parts text[] := wi._cursor_parts(sort, after, CASE sort
        WHEN 'rank' THEN '^[0-9]{1,19}(\.[0-9a-f]{16}){2}$' ELSE '^[0-9]{1,19}\.[0-9a-f]*$' END);
    v_microseconds bigint;
    v_key jsonb;
BEGIN
    scan.after_id := v_parts[1]::bigint;
    scan.after_key := NULL;
    IF sort = 'rank' THEN
        scan.after_key := wi._resumed_rank(NULL, scan.after_id,
            wi._unmasked((SELECT s.salt FROM wi.cursor_salt s), scan.after_id, v_parts[2:]))::text;
    ELSIF (scan.ordering).key_type = 'timestamptz' AND length(v_parts[2]) = 16 THEN
        v_microseconds := ('x' || v_parts[2])::bit(64)::bigint;
        -- In two steps, since an interval is multiplied in floating point.
        scan.after_key := to_jsonb(timestamptz '2000-01-01Z'
            + v_microseconds / 1000000 * interval '1 second'
            + v_microseconds % 1000000 * interval '1 microsecond') #>> '{}';
    ELSIF v_parts[2] <> '' THEN
        v_key := convert_from(decode(v_parts[2], 'hex'), 'UTF8')::jsonb;
        scan.after_key := CASE (scan.ordering).key_type
            WHEN 'jsonb' THEN v_key::text
            WHEN 'text' THEN v_key #>> '{}'
            WHEN 'bigint' THEN (v_key #>> '{}')::bigint::text
            WHEN 'date' THEN to_jsonb((v_key #>> '{}')::date) #>> '{}'
        END;
    END IF;
    IF scan.after_key IS NULL AND (v_parts[2] <> '' OR (scan.ordering).nullable IS NOT TRUE) THEN
        PERFORM wi._bad_cursor(after);
    END IF;
    RETURN scan;
EXCEPTION WHEN data_exception THEN
    PERFORM wi._bad_cursor(after);
    RETURN NULL;
END
$$;
