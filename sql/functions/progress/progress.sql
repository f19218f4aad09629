-- A parent's progress is the mean of its children's, and a leaf's is how far its current value has
-- come from start to end. `sums` is NULL for a leaf.
CREATE FUNCTION wi._progress(item wi.work_items, sums wi.work_item_rollups) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE
        WHEN sums.children > 0 THEN (sums.progress / sums.children)::integer
        WHEN item.progress_current IS NOT NULL THEN least(100, greatest(0, div(
            100 * (item.progress_current - coalesce(item.progress_start, 0)),
            coalesce(item.progress_end, 100) - coalesce(item.progress_start, 0))))::integer
    END
$$;

CREATE FUNCTION wi._progress_value(key text, value jsonb) RETURNS numeric
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF (CASE jsonb_typeof(value)
        WHEN 'number' THEN abs(value::numeric) > 1e18 OR min_scale(value::numeric) > 30
        ELSE value <> 'null'
    END) THEN
        PERFORM wi._bad_value(key, value, 'a number from -1e18 to 1e18 with at most 30 decimals');
    END IF;
    RETURN trim_scale(nullif(value, 'null')::numeric);
END
$$;

-- `progress` is a way to give progress_current. If both come, as they do from get_item, the more
-- exact one holds.
CREATE FUNCTION wi._apply_progress(item wi.work_items, fields jsonb) RETURNS wi.work_items
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_percent integer := wi._integer('progress', fields -> 'progress', 0, 100);
    v_start numeric;
BEGIN
    -- The defaults are stored as NULL, so that giving them changes nothing.
    IF fields ? 'progress_start' THEN
        item.progress_start :=
            nullif(wi._progress_value('progress_start', fields -> 'progress_start'), 0);
    END IF;
    IF fields ? 'progress_end' THEN
        item.progress_end :=
            nullif(wi._progress_value('progress_end', fields -> 'progress_end'), 100);
    END IF;
    IF fields ? 'progress_current' THEN
        item.progress_current :=
            wi._progress_value('progress_current', fields -> 'progress_current');
    ELSIF fields ? 'progress' THEN
        v_start := coalesce(item.progress_start, 0);
        item.progress_current :=
            trim_scale(v_start + v_percent * 0.01 * (coalesce(item.progress_end, 100) - v_start));
    END IF;
    RETURN item;
END
$$;

CREATE FUNCTION wi._check_progress(item wi.work_items) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF coalesce(item.progress_start, 0) = coalesce(item.progress_end, 100) THEN
        PERFORM wi._fail('invalid_argument', 'progress_start and progress_end must differ');
    ELSIF greatest(abs(item.progress_start), abs(item.progress_current), abs(item.progress_end))
        >= 'Infinity'
    THEN
        PERFORM wi._fail('invalid_argument', 'the progress values of an item must be finite');
    END IF;
END
$$;

CREATE FUNCTION wi._progress_json(item wi.work_items) RETURNS jsonb
LANGUAGE sql STABLE AS $$
    SELECT jsonb_build_object(
        'progress_start', coalesce(item.progress_start, 0),
        'progress_current', item.progress_current,
        'progress_end', coalesce(item.progress_end, 100))
$$;
