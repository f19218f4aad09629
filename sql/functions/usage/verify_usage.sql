-- Every roll-up that exists, or should, holds exactly the users of what it is made of.
CREATE FUNCTION wi._verify_usage() RETURNS SETOF wi.violation
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_kept_from date := (SELECT s.kept_from FROM wi.usage_state s);
    v_rollup wi.usage_rollups;
    v_active date[];
    v_span record;
    v_last date;
BEGIN
    FOR v_rollup IN SELECT r.* FROM wi.usage_rollups r WHERE r.stale_days IS NOT NULL LOOP
        v_active := ARRAY(
            SELECT DISTINCT s.first_day
            FROM wi._usage_leaves(v_rollup.name, v_rollup.root_id, v_kept_from, 'infinity') s);
        FOR v_span IN
            SELECT o.days, o.first_day
            FROM wi._usage_spans_over(v_active, v_rollup.spans_until, v_kept_from) o
            UNION
            SELECT s.days, s.first_day
            FROM wi.usage_sketches s
            WHERE s.root_id = v_rollup.root_id AND s.name = v_rollup.name AND s.is_rollup
                AND s.first_day >= v_kept_from
        LOOP
            CONTINUE WHEN v_span.days = 1 AND v_span.first_day = ANY (v_rollup.stale_days);
            v_last := v_span.first_day + v_span.days - 1;
            CONTINUE WHEN
                wi._sketch_flatten(wi._usage_span_users(v_rollup, v_span.first_day, v_span.days))
                = wi._sketch_flatten(wi._sketch_union(wi._usage_spans(
                    v_rollup.name, v_rollup.root_id, v_span.first_day, v_last, v_span.days)));
            RETURN NEXT ('usage_rollup', nullif(v_rollup.root_id, 0), format(
                'the roll-up of %s from %s to %s differs from its parts',
                v_rollup.name, wi._iso_day(v_span.first_day), wi._iso_day(v_last)))::wi.violation;
        END LOOP;
    END LOOP;
END
$$;
