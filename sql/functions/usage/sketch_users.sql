CREATE FUNCTION wi.sketch_users(sketch jsonb) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN wi._sketch_estimate(wi._sketch_from_json(sketch));
END
$$;

COMMENT ON FUNCTION wi.sketch_users(jsonb) IS
'The number of distinct users in an exported or merged sketch. Reads no data, and takes no actor.';
