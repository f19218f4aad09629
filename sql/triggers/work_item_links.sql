CREATE FUNCTION wi._links_written() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    v_links wi.work_item_links[] := ARRAY(SELECT n::wi.work_item_links FROM new_rows n);
BEGIN
    IF cardinality(v_links) > 0 THEN
        -- The functions write one link at a time, and never update one.
        PERFORM wi._check_links(
            coalesce(
                CASE WHEN TG_OP = 'INSERT' AND cardinality(v_links) = 1
                    THEN (v_links[1]).created_by_id END,
                wi.system_actor()),
            v_links);
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER inserted AFTER INSERT ON wi.work_item_links REFERENCING NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._links_written();

CREATE TRIGGER updated AFTER UPDATE ON wi.work_item_links REFERENCING NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._links_written();
