-- The functions that change restrictions pass through states that items would break, and check the
-- result themselves. They say so by raising `revision`. Every other write is checked here.

-- A NULL among the roots stands for all of them.
CREATE FUNCTION wi._check_restricted_roots(root_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_root_id bigint;
BEGIN
    IF array_position(root_ids, NULL) IS NOT NULL THEN
        root_ids := ARRAY(SELECT n.id FROM wi.namespaces n WHERE n.parent_id IS NULL);
    END IF;
    FOREACH v_root_id IN ARRAY ARRAY(SELECT DISTINCT unnest(root_ids) ORDER BY 1) LOOP
        PERFORM wi._lock_subtree(v_root_id);
        PERFORM wi._require_allowed_pairs(wi.system_actor(), v_root_id);
    END LOOP;
END
$$;

CREATE FUNCTION wi._restrictions_inserted() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    -- A new built-in row only allows more.
    v_root_ids bigint[] := ARRAY(
        SELECT n.root_namespace_id FROM new_rows n
        WHERE n.revision = 0 AND n.root_namespace_id IS NOT NULL);
BEGIN
    PERFORM wi._check_restricted_roots(v_root_ids);
    RETURN NULL;
END
$$;

CREATE FUNCTION wi._restrictions_updated() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    v_root_ids bigint[] := ARRAY(
        SELECT unnest(ARRAY[o.root_namespace_id, n.root_namespace_id])
        FROM old_rows o FULL JOIN new_rows n ON n.id = o.id
        WHERE (n.revision > o.revision) IS NOT TRUE);
BEGIN
    PERFORM wi._check_restricted_roots(v_root_ids);
    RETURN NULL;
END
$$;

CREATE TRIGGER inserted AFTER INSERT ON wi.work_item_hierarchy_restrictions
REFERENCING NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._restrictions_inserted();

CREATE TRIGGER updated AFTER UPDATE ON wi.work_item_hierarchy_restrictions
REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._restrictions_updated();

CREATE TRIGGER inserted AFTER INSERT ON wi.work_item_related_link_restrictions
REFERENCING NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._restrictions_inserted();

CREATE TRIGGER updated AFTER UPDATE ON wi.work_item_related_link_restrictions
REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._restrictions_updated();
