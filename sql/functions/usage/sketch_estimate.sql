-- The maximum-likelihood number of users, given how many bits are set in consecutive planes from
-- `first_rank` up. With x users per bucket in the first plane, a bit of the plane with share s is
-- set with probability 1 - exp(-x s). The likelihood peaks where
--     sum(ones * y / (exp(y) - 1)) = x * sum(zeros * s),  y = x s.
-- The left side is convex and falling, so Newton's method converges. It starts from what the first
-- plane says by itself.
CREATE FUNCTION wi._most_likely_users(first_rank integer, ones integer[]) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    v_x double precision := -ln(1 - coalesce(ones[1], 0)::double precision / 64000);
    v_ones integer;
    v_share double precision;
    v_y double precision;
    v_grown double precision;
    v_value double precision;
    v_slope double precision;
BEGIN
    FOR v_step IN 1 .. 50 LOOP
        v_share := 1;
        v_value := 0;
        v_slope := 0;
        FOREACH v_ones IN ARRAY ones LOOP
            -- The bounds keep clear of 0 / 0 and of overflow; past them the term is flat.
            v_y := least(greatest(v_x * v_share, 1e-6), 50);
            v_grown := exp(v_y) - 1;
            v_value := v_value + v_ones * v_y / v_grown - v_x * v_share * (64000 - v_ones);
            v_slope := v_slope + v_share
                * (64000 - v_ones + v_ones * (v_y * (v_grown + 1) - v_grown) / (v_grown * v_grown));
            v_share := v_share / 2;
        END LOOP;
        EXIT WHEN v_value = 0;
        v_x := v_x + v_value / v_slope;
        -- Convergence is quadratic: what is left after a step this small is below one in 10^8.
        EXIT WHEN abs(v_value / v_slope) < v_x * 1e-4;
    END LOOP;
    RETURN round(v_x * 64000 * (1::bigint << first_rank));
END
$$;

-- The number of users in a union. Nearly all the information is in the five or so planes above the
-- full ones, so reading stops once the rest could add little: their error is about
-- sqrt(ones) / users. The rule looks only at the union's own bits.
CREATE FUNCTION wi._sketch_estimate(sketch wi._sketch) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_floor integer := sketch.floor;
    v_seen bigint := sketch.floor * 64000;
    v_ones integer;
    v_counts integer[] := '{}'::integer[];
BEGIN
    IF v_floor IS NULL THEN
        RETURN cardinality(sketch.tokens);
    END IF;
    FOR v_rank IN sketch.floor + 1 .. 31 LOOP
        v_ones := coalesce(bit_count(wi._sketch_plane(sketch, v_rank)), 0);
        IF wi._plane_is_full(v_ones) THEN
            v_floor := v_rank;
            v_seen := v_rank * 64000;
            v_counts := '{}';
        ELSE
            v_seen := v_seen + v_ones;
            v_counts := v_counts || v_ones;
            EXIT WHEN v_seen > 256 AND v_ones <= least(16000, v_seen * v_seen / 1000000);
        END IF;
    END LOOP;
    -- Every set bit is at least one user.
    RETURN greatest(wi._most_likely_users(v_floor + 1, v_counts), v_seen);
END
$$;
