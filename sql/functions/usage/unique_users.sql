CREATE FUNCTION wi.unique_users(
    name text, first_day date, last_day date, root_namespace_id bigint DEFAULT NULL
) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN wi._sketch_estimate(wi._usage_sketch(name, first_day, last_day, root_namespace_id));
END
$$;

COMMENT ON FUNCTION wi.unique_users(text, date, date, bigint) IS
'The number of distinct users of an event or aggregate from first_day to last_day (UTC, both '
'included), in the whole install or in one root namespace. Includes events that are not folded '
'yet. Small counts are exact or nearly so; large ones have a standard error of 0.3%. Takes no '
'actor: whoever may execute it may read every figure. To show figures to a user, call usage_trend.';
