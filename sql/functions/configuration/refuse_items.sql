-- Refuses a change if there are items in its way, and names the first that the actor may see.
CREATE FUNCTION wi._refuse_items(actor bigint, ids bigint[], problem text, hint text)
RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_visible wi._item_access[];
    v_references text[];
BEGIN
    IF coalesce(cardinality(ids), 0) = 0 THEN
        RETURN;
    END IF;
    v_visible := wi._readable_items(actor,
        ARRAY(SELECT DISTINCT id FROM unnest(ids) id ORDER BY id LIMIT 1000));
    v_references := ARRAY(
        SELECT wi._reference((a.namespace).path, (a.item).iid) FROM unnest(v_visible) a LIMIT 11);
    PERFORM wi._fail('in_use', concat(problem,
        ': ' || nullif(array_to_string(v_references[:10], ', '), ''),
        CASE WHEN cardinality(v_references) > 10 THEN ' and more' END), hint);
END
$$;
