CREATE FUNCTION wi.merge_sketches(sketches jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_sketch jsonb;
    v_union wi._sketch := wi._sketch_of('{}');
BEGIN
    FOREACH v_sketch IN ARRAY wi._array('sketches', wi._required('sketches', sketches), 1000) LOOP
        v_union := wi._sketch_union(ARRAY[v_union, wi._sketch_from_json(v_sketch)]);
    END LOOP;
    RETURN wi._sketch_to_json(v_union);
END
$$;

COMMENT ON FUNCTION wi.merge_sketches(jsonb) IS
'The union of a JSON array of up to 1,000 exported sketches, from any installs. Equal user ids '
'count once. Reads no data, and takes no actor.';
