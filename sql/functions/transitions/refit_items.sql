-- Hides and restores widget data so that the items fit their types as those now stand. The caller
-- has locked the items' namespaces against other writers.
CREATE FUNCTION wi._refit_items(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_found record;
    v_type wi._item_type;
    v_root_id bigint;
    v_item wi.work_items;
    v_changed wi.work_items[] := '{}'::wi.work_items[];
BEGIN
    FOR v_found IN
        SELECT i AS item, n AS namespace
        FROM wi.work_items i JOIN wi.namespaces n ON n.id = i.namespace_id
        WHERE i.id = ANY (ids)
        ORDER BY n.root_id, i.type
    LOOP
        v_item := v_found.item;
        IF (v_type.name, v_root_id) IS DISTINCT FROM (v_item.type, (v_found.namespace).root_id) THEN
            v_root_id := (v_found.namespace).root_id;
            v_type := wi._type(v_root_id, v_item.type);
        END IF;
        v_item := wi._refitted(v_item, v_type, v_found.namespace);
        IF v_item <> v_found.item THEN
            v_changed := v_changed || v_item;
        END IF;
    END LOOP;
    IF cardinality(v_changed) > 0 THEN
        PERFORM wi._save_items(v_changed);
    END IF;
END
$$;
