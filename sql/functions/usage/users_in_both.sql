CREATE FUNCTION wi.users_in_both(
    name text,
    other_name text,
    first_day date,
    last_day date,
    root_namespace_id bigint DEFAULT NULL,
    other_first_day date DEFAULT NULL,
    other_last_day date DEFAULT NULL,
    OUT users bigint,
    OUT standard_error bigint
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_one wi._sketch := wi._usage_sketch(name, first_day, last_day, root_namespace_id);
    v_other wi._sketch := wi._usage_sketch(
        other_name, coalesce(other_first_day, first_day), coalesce(other_last_day, last_day),
        root_namespace_id);
    v_union wi._sketch := wi._sketch_union(ARRAY[v_one, v_other]);
    v_in_one bigint := wi._sketch_estimate(v_one);
    v_in_other bigint := wi._sketch_estimate(v_other);
    v_in_either bigint := wi._sketch_estimate(v_union);
BEGIN
    users := greatest(0, least(v_in_one + v_in_other - v_in_either, v_in_one, v_in_other));
    -- The three estimates share their bits, so their errors partly cancel: even for disjoint sets
    -- what is left is less than the error of the union.
    standard_error := CASE
        WHEN v_union.floor IS NULL OR least(v_in_one, v_in_other) = 0 THEN 0
        ELSE ceil(0.003 * v_in_either)
    END;
END
$$;

COMMENT ON FUNCTION wi.users_in_both(text, text, date, date, bigint, date, date) IS
'The number of users who count for both of two events or aggregates, and an upper bound on its '
'standard error, in users: 0.3% of those who count for either. other_first_day and other_last_day '
'give the second name its own range, for example to count returning users. Takes no actor, like '
'unique_users.';
