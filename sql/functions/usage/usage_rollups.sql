-- A busy counter has a roll-up for each day, and for the 7 and the 28 days that end on each day.
-- Since a union does not mind overlaps, a calendar month is then at most two of them.
--
-- The longer spans exist only up to usage_rollups.spans_until, the latest day with users. So
-- today's events rewrite three roll-ups, and not all 36 that will hold them in the end.

-- The roll-ups of one length that cover a range at least that long.
CREATE FUNCTION wi._usage_spans(
    name text, root_id bigint, first_day date, last_day date, days integer
) RETURNS wi._sketch[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_last_start date := last_day - days + 1;
BEGIN
    RETURN ARRAY(
        SELECT wi._stored_sketch(s.id, s.floor, s.tokens)
        FROM wi.usage_sketches s
        WHERE s.root_id = _usage_spans.root_id AND s.name = _usage_spans.name AND s.is_rollup
            AND s.days = _usage_spans.days
            AND s.first_day BETWEEN _usage_spans.first_day AND v_last_start
            AND ((s.first_day - _usage_spans.first_day) % s.days = 0
                OR s.first_day = v_last_start));
END
$$;

-- Everything that is folded for a range: the fewest roll-ups, and the leaves of stale days.
CREATE FUNCTION wi._usage_rollup_parts(rollup wi.usage_rollups, first_day date, last_day date)
RETURNS wi._sketch[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_until date := least(last_day, rollup.spans_until);
    v_parts wi._sketch[] := '{}'::wi._sketch[];
    v_part wi._sketch;
    v_day date;
BEGIN
    IF first_day <= v_until THEN
        v_parts := wi._usage_spans(rollup.name, rollup.root_id, first_day, v_until, CASE
            WHEN v_until - first_day >= 27 THEN 28 WHEN v_until - first_day >= 6 THEN 7 ELSE 1 END);
    END IF;
    IF v_until < last_day THEN
        v_parts := v_parts || wi._usage_spans(
            rollup.name, rollup.root_id, greatest(first_day, v_until + 1), last_day, 1);
    END IF;
    FOREACH v_day IN ARRAY rollup.stale_days LOOP
        CONTINUE WHEN v_day NOT BETWEEN first_day AND last_day;
        -- Appending one element works in place; appending an array copies both.
        FOREACH v_part IN ARRAY wi._usage_leaf_parts(rollup.name, rollup.root_id, v_day, v_day) LOOP
            v_parts := array_append(v_parts, v_part);
        END LOOP;
    END LOOP;
    RETURN v_parts;
END
$$;

-- What one roll-up is made of: a day's leaves, or the roll-ups of the next length down.
CREATE FUNCTION wi._usage_span_users(rollup wi.usage_rollups, first_day date, days integer)
RETURNS wi._sketch
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN wi._sketch_union(CASE days
        WHEN 1 THEN wi._usage_leaf_parts(rollup.name, rollup.root_id, first_day, first_day)
        ELSE wi._usage_spans(rollup.name, rollup.root_id, first_day, first_day + days - 1,
            CASE days WHEN 28 THEN 7 ELSE 1 END)
    END);
END
$$;

-- The spans that should hold any of `active_days`, shortest first. No reader asks for one that
-- starts on an expired day.
CREATE FUNCTION wi._usage_spans_over(active_days date[], spans_until date, kept_from date)
RETURNS TABLE (days integer, first_day date)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT l.days, a.day - back
    FROM unnest(active_days) a (day), unnest(ARRAY[1, 7, 28]) l (days),
        generate_series(0, l.days - 1) back
    WHERE a.day - back >= kept_from AND (l.days = 1 OR a.day - back + l.days - 1 <= spans_until)
    ORDER BY 1, 2;
END
$$;

-- Takes a counter's oldest stale days into its roll-ups: a few, so that the step is short.
CREATE FUNCTION wi._roll_up(rollup wi.usage_rollups, kept_from date) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_stale date[] := rollup.stale_days;
    v_from date := rollup.spans_until;
    v_until date;
    v_now timestamptz := clock_timestamp();
    v_today date := wi._utc_day(v_now);
    v_days date[];
    v_span record;
BEGIN
    IF v_stale IS NULL THEN
        DELETE FROM wi.usage_sketches s
        WHERE s.root_id = rollup.root_id AND s.name = rollup.name AND s.is_rollup;
        v_stale := ARRAY(
            SELECT DISTINCT s.first_day
            FROM wi._usage_leaves(rollup.name, rollup.root_id, kept_from, 'infinity') s);
        v_from := '0001-01-01';
    END IF;
    v_stale := ARRAY(SELECT d FROM unnest(v_stale) d ORDER BY d);
    v_days := v_stale[:8];

    -- An event dated in the future does not move the limit. When the limit does move, the spans
    -- that it used to cut off are due.
    v_until := greatest(v_from, (SELECT max(d) FROM unnest(v_days) d WHERE d <= v_today));
    IF v_until > v_from THEN
        v_days := v_days || ARRAY(
            SELECT s.first_day
            FROM wi.usage_sketches s
            WHERE s.root_id = rollup.root_id AND s.name = rollup.name AND s.is_rollup AND s.days = 1
                AND s.first_day BETWEEN v_from AND v_until);
    END IF;
    FOR v_span IN SELECT * FROM wi._usage_spans_over(v_days, v_until, kept_from) LOOP
        PERFORM wi._store_sketch(
            rollup.root_id, rollup.name, true, v_span.days, v_span.first_day, '',
            wi._usage_span_users(rollup, v_span.first_day, v_span.days));
    END LOOP;
    UPDATE wi.usage_rollups r
    SET stale_days = v_stale[9:], spans_until = v_until, rolled_at = v_now
    WHERE r.root_id = rollup.root_id AND r.name = rollup.name;
END
$$;
