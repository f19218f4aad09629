-- Adds users to a stored sketch, creating it if need be. Returns whether any bit was new.
CREATE FUNCTION wi._store_sketch(
    root_id bigint,
    name text,
    is_rollup boolean,
    days integer,
    first_day date,
    type text,
    users wi._sketch
) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi.usage_sketches;
    v_new wi._sketch;
    v_id bigint;
    v_changed boolean := true;
BEGIN
    SELECT s.* INTO v_old
    FROM wi.usage_sketches s
    WHERE s.root_id = _store_sketch.root_id AND s.name = _store_sketch.name
        AND s.is_rollup = _store_sketch.is_rollup AND s.days = _store_sketch.days
        AND s.first_day = _store_sketch.first_day AND s.type = _store_sketch.type;
    v_id := v_old.id;
    v_new := wi._sketch_flatten(wi._sketch_union(
        ARRAY[users, wi._stored_sketch(v_id, v_old.floor, coalesce(v_old.tokens, '{}'))]));

    IF v_new.floor IS NULL AND v_new.tokens = '{}' THEN
        RETURN false;
    ELSIF v_id IS NULL THEN
        INSERT INTO wi.usage_sketches AS s
            (root_id, name, is_rollup, days, first_day, type, floor, tokens)
        VALUES (root_id, name, is_rollup, days, first_day, type, v_new.floor, v_new.tokens)
        RETURNING s.id INTO v_id;
    ELSIF v_new.tokens <> v_old.tokens OR v_new.floor IS DISTINCT FROM v_old.floor THEN
        UPDATE wi.usage_sketches s SET floor = v_new.floor, tokens = v_new.tokens WHERE s.id = v_id;
        IF v_new.floor > v_old.floor THEN
            DELETE FROM wi.usage_planes p WHERE p.sketch_id = v_id AND p.rank <= v_new.floor;
        END IF;
    ELSE
        v_changed := false;
    END IF;

    IF v_new.floor IS NOT NULL THEN
        INSERT INTO wi.usage_planes AS p (sketch_id, rank, bits)
        SELECT v_id, n.rank, n.bits
        FROM unnest(v_new.planes) WITH ORDINALITY n (bits, rank)
        WHERE n.bits IS NOT NULL
        ON CONFLICT (sketch_id, rank) DO UPDATE SET bits = excluded.bits
        WHERE p.bits <> excluded.bits;
        v_changed := v_changed OR FOUND;
    END IF;
    RETURN v_changed;
END
$$;

-- Adds users to a leaf, and notes that the roll-ups it feeds are behind. A root gets roll-ups only
-- once some day's leaf has 64 users: below that, reading the leaves is quick and storing more is
-- not worth it.
CREATE FUNCTION wi._add_to_leaf(root_id bigint, event text, day date, type text, users wi._sketch)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_names text[];
    v_is_busy boolean;
BEGIN
    IF NOT wi._store_sketch(root_id, event, false, 1, day, type, users) THEN
        RETURN;
    END IF;
    SELECT s.floor IS NOT NULL OR cardinality(s.tokens) >= 64 INTO v_is_busy
    FROM wi.usage_sketches s
    WHERE s.root_id = _add_to_leaf.root_id AND s.name = event AND NOT s.is_rollup AND s.days = 1
        AND s.first_day = day AND s.type = _add_to_leaf.type;
    IF NOT v_is_busy
        AND NOT EXISTS (SELECT FROM wi.usage_rollups r WHERE r.root_id = _add_to_leaf.root_id)
    THEN
        RETURN;
    END IF;

    v_names := ARRAY(
        SELECT c.name
        FROM wi.usage_sources c
        WHERE c.event = _add_to_leaf.event AND wi._counts_type(c.all_types, c.exceptions, type));
    UPDATE wi.usage_rollups r SET stale_days = r.stale_days || day
    WHERE r.root_id = _add_to_leaf.root_id AND r.name = ANY (v_names) AND day <> ALL (r.stale_days);
    IF v_is_busy THEN
        INSERT INTO wi.usage_rollups (root_id, name)
        SELECT _add_to_leaf.root_id, unnest(v_names)
        ON CONFLICT DO NOTHING;
    END IF;
END
$$;
