-- The algebra of wi._sketch. Every result depends only on the set of users, never on how the set
-- was split into parts: that is why folding and rolling up cannot change a count.

CREATE FUNCTION wi._sketch_of(tokens integer[]) RETURNS wi._sketch
LANGUAGE sql IMMUTABLE AS $$
    SELECT ROW(tokens, NULL, '{}', '{}')::wi._sketch
$$;

CREATE FUNCTION wi._stored_sketch(id bigint, floor integer, tokens integer[]) RETURNS wi._sketch
LANGUAGE sql IMMUTABLE AS $$
    SELECT ROW(
        tokens, floor, CASE WHEN floor IS NULL THEN '{}' ELSE ARRAY[id] END, '{}')::wi._sketch
$$;

CREATE FUNCTION wi._plane_is_full(ones bigint) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT ones >= 63360
$$;

CREATE FUNCTION wi._plane_union(one bit varying, other bit varying) RETURNS bit varying
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN coalesce(one | other, one, other);
END
$$;

-- The plane that tokens of one rank make. Built in 16 pieces, since set_bit copies its argument.
CREATE FUNCTION wi._plane_of(tokens integer[]) RETURNS bit varying
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    v_pieces bit varying[] := array_fill(0::bit(4000)::bit varying, ARRAY[16], ARRAY[0]);
    v_token integer;
    v_piece integer;
    v_plane bit varying := B'';
BEGIN
    FOREACH v_token IN ARRAY tokens LOOP
        v_piece := ((v_token >> 4) & 65535) / 4000;
        v_pieces[v_piece] := set_bit(v_pieces[v_piece], ((v_token >> 4) & 65535) % 4000, 1);
    END LOOP;
    FOR v_first IN 0 .. 15 BY 4 LOOP
        v_plane := v_plane || (v_pieces[v_first] || v_pieces[v_first + 1]
            || (v_pieces[v_first + 2] || v_pieces[v_first + 3]));
    END LOOP;
    RETURN v_plane;
END
$$;

-- The result's tokens are sorted and distinct, as the functions below expect.
CREATE FUNCTION wi._sketch_union(parts wi._sketch[]) RETURNS wi._sketch
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_part wi._sketch;
    v_has_tokens boolean := false;
    v_tokens integer[] := '{}'::integer[];
    v_floor integer;
    v_stored bigint[] := '{}'::bigint[];
    v_planes bit varying[] := '{}'::bit varying[];
BEGIN
    FOREACH v_part IN ARRAY parts LOOP
        v_has_tokens := v_has_tokens OR cardinality(v_part.tokens) > 0;
        CONTINUE WHEN v_part.floor IS NULL;
        v_floor := greatest(v_floor, v_part.floor);
        v_stored := v_stored || v_part.stored;
        FOR v_rank IN 1 .. cardinality(v_part.planes) LOOP
            v_planes[v_rank] := wi._plane_union(v_planes[v_rank], v_part.planes[v_rank]);
        END LOOP;
    END LOOP;
    IF v_has_tokens THEN
        v_tokens := ARRAY(
            SELECT DISTINCT t.token
            FROM (SELECT unnest(p.tokens) FROM unnest(parts) p) t (token)
            WHERE t.token >> 20 > coalesce(v_floor, 0)
            ORDER BY t.token);
        IF cardinality(v_tokens) > 512 THEN
            v_floor := coalesce(v_floor, 0);
        END IF;
    END IF;
    RETURN (v_tokens, v_floor, v_stored, v_planes);
END
$$;

-- One plane of a union; NULL when it is all zeros.
CREATE FUNCTION wi._sketch_plane(sketch wi._sketch, rank integer) RETURNS bit varying
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_plane bit varying;
    v_tokens integer[];
BEGIN
    IF cardinality(sketch.stored) > 0 THEN
        SELECT bit_or(p.bits) INTO v_plane
        FROM wi.usage_planes p
        WHERE p.sketch_id = ANY (sketch.stored) AND p.rank = _sketch_plane.rank;
    END IF;
    IF sketch.planes[rank] IS NOT NULL THEN
        v_plane := wi._plane_union(v_plane, sketch.planes[rank]);
    END IF;
    -- width_bucket is a binary search, here for the tokens of this rank.
    v_tokens := sketch.tokens[
        width_bucket((rank << 20) - 1, sketch.tokens) + 1
        : width_bucket(((rank + 1) << 20) - 1, sketch.tokens)];
    IF cardinality(v_tokens) > 0 THEN
        v_plane := wi._plane_union(v_plane, wi._plane_of(v_tokens));
    END IF;
    RETURN v_plane;
END
$$;

-- Computes a union: the result is tokens alone or planes alone, and equal sets give equal results.
CREATE FUNCTION wi._sketch_flatten(sketch wi._sketch) RETURNS wi._sketch
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_floor integer := sketch.floor;
    v_top integer;
    v_plane bit varying;
    v_planes bit varying[];
BEGIN
    IF v_floor IS NULL THEN
        RETURN sketch;
    END IF;
    SELECT greatest(
        max(p.rank), cardinality(sketch.planes), sketch.tokens[cardinality(sketch.tokens)] >> 20)
    INTO v_top
    FROM wi.usage_planes p
    WHERE p.sketch_id = ANY (sketch.stored);

    v_planes := array_fill(NULL::bit varying, ARRAY[v_top]);
    FOR v_rank IN REVERSE v_top .. sketch.floor + 1 LOOP
        v_plane := wi._sketch_plane(sketch, v_rank);
        IF wi._plane_is_full(bit_count(v_plane)) THEN
            v_floor := v_rank;
            EXIT;
        END IF;
        v_planes[v_rank] := v_plane;
    END LOOP;
    RETURN ('{}'::integer[], v_floor, '{}'::bigint[], v_planes);
END
$$;
