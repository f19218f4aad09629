-- A masked number is a keyed hash of it, then the number XOR a keyed hash of that. Without the
-- salt, two of them tell nothing of the distance between their numbers.

CREATE FUNCTION wi._keyed_hash(salt uuid, first bigint, second bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ('x' || encode(sha256(uuid_send(salt) || int8send(first) || int8send(second)), 'hex'))
        ::bit(64)::bigint
$$;

-- `id` is what the number belongs to. The result has two dot-separated parts in hexadecimal.
CREATE FUNCTION wi._masked(salt uuid, id bigint, number bigint) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    v_tag bigint := wi._keyed_hash(salt, id, number);
BEGIN
    RETURN encode(int8send(v_tag), 'hex') || '.'
        || encode(int8send(number # wi._keyed_hash(salt, 0, v_tag)), 'hex');
END
$$;

-- NULL unless wi._masked gave those parts for that id.
CREATE FUNCTION wi._unmasked(salt uuid, id bigint, parts text[]) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    v_tag bigint := ('x' || parts[1])::bit(64)::bigint;
    v_number bigint := ('x' || parts[2])::bit(64)::bigint # wi._keyed_hash(salt, 0, v_tag);
BEGIN
    RETURN CASE WHEN v_tag = wi._keyed_hash(salt, id, v_number) THEN v_number END;
END
$$;
