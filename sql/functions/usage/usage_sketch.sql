CREATE FUNCTION wi._counts_type(all_types boolean, exceptions text[], type text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT all_types <> (type = ANY (exceptions))
$$;

CREATE FUNCTION wi._usage_leaves(name text, root_id bigint, first_day date, last_day date)
RETURNS SETOF wi.usage_sketches
LANGUAGE plpgsql STABLE AS $$
BEGIN
    -- OFFSET 0 holds the join order, whatever the statistics said when the plan was cached.
    RETURN QUERY
    SELECT leaf.*
    FROM wi.usage_sources c,
        LATERAL (
            SELECT s.*
            FROM wi.usage_sketches s
            WHERE s.root_id = _usage_leaves.root_id AND s.name = c.event AND NOT s.is_rollup
                AND s.days = 1
                AND s.first_day BETWEEN _usage_leaves.first_day AND _usage_leaves.last_day
                AND wi._counts_type(c.all_types, c.exceptions, s.type)
            OFFSET 0) leaf
    WHERE c.name = _usage_leaves.name;
END
$$;

CREATE FUNCTION wi._usage_leaf_parts(name text, root_id bigint, first_day date, last_day date)
RETURNS wi._sketch[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT wi._stored_sketch(s.id, s.floor, s.tokens)
        FROM wi._usage_leaves(name, root_id, first_day, last_day) s);
END
$$;

-- The users of events that are not folded yet, but for those whose rank is at most `floor`.
CREATE FUNCTION wi._usage_unfolded(
    name text, root_id bigint, first_day date, last_day date, floor integer
) RETURNS wi._sketch
LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- One root, or all of them.
    v_lowest bigint := root_id;
    v_highest bigint := coalesce(nullif(root_id, 0), 9223372036854775807);
    -- The counter's sources as two lists, which costs less for each event than a join.
    v_all_types text[] COLLATE "C";
    v_exceptions text[] COLLATE "C";
    v_has_exceptions boolean;
BEGIN
    SELECT coalesce(array_agg(c.event) FILTER (WHERE c.all_types AND coalesce(t.n, 1) = 1), '{}'),
        coalesce(array_agg(c.event || ' ' || t.type) FILTER (WHERE t.type IS NOT NULL), '{}')
    INTO v_all_types, v_exceptions
    FROM wi.usage_sources c
    LEFT JOIN LATERAL unnest(c.exceptions) WITH ORDINALITY t (type, n) ON true
    WHERE c.name = _usage_unfolded.name;
    v_has_exceptions := cardinality(v_exceptions) > 0;

    RETURN wi._sketch_of(ARRAY(
        SELECT DISTINCT u.token
        FROM (
            SELECT wi._usage_token(e.user_id) AS token
            FROM wi.usage_events e
            WHERE e.day BETWEEN first_day AND last_day AND e.root_id BETWEEN v_lowest AND v_highest
                AND (e.event = ANY (v_all_types))
                    <> (v_has_exceptions AND e.event || ' ' || e.type = ANY (v_exceptions))
            OFFSET 0) u
        WHERE u.token >> 20 > floor));
END
$$;

-- Checks a reader's arguments, and gathers the users of one counter: its roll-ups, the leaves that
-- are not rolled up yet, and the events that are not folded yet. Being STABLE, it sees all three in
-- one snapshot, so a concurrent fold can move a user between them but never hide one.
CREATE FUNCTION wi._usage_sketch(
    name text, first_day date, last_day date, root_namespace_id bigint
) RETURNS wi._sketch
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_name text COLLATE "C" := wi._fold(name);
    v_root bigint := coalesce(root_namespace_id, 0);
    v_first date;
    v_last date := least(last_day, DATE '9999-12-31');
    v_rollup wi.usage_rollups;
    v_parts wi._sketch[];
    v_folded wi._sketch;
BEGIN
    IF first_day IS NULL OR last_day IS NULL OR first_day > last_day THEN
        PERFORM wi._refuse_day_range(first_day, last_day);
    END IF;
    IF root_namespace_id IS NOT NULL THEN
        PERFORM wi._check_usage_root(root_namespace_id);
    END IF;
    SELECT greatest(first_day, s.kept_from) INTO v_first FROM wi.usage_state s;
    SELECT r.* INTO v_rollup FROM wi.usage_rollups r WHERE r.root_id = v_root AND r.name = v_name;

    IF v_rollup.stale_days IS NULL THEN
        -- A counter with roll-ups exists, so only this path has to look the name up.
        PERFORM wi._usage_counter(name);
        v_parts := wi._usage_leaf_parts(v_name, v_root, v_first, v_last);
    ELSE
        v_parts := wi._usage_rollup_parts(v_rollup, v_first, v_last);
    END IF;
    v_folded := wi._sketch_union(v_parts);
    IF NOT EXISTS (SELECT FROM wi.usage_events e WHERE e.day BETWEEN v_first AND v_last) THEN
        RETURN v_folded;
    END IF;
    RETURN wi._sketch_union(ARRAY[v_folded,
        wi._usage_unfolded(v_name, v_root, v_first, v_last, coalesce(v_folded.floor, 0))]);
END
$$;
