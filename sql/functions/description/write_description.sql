-- Returns whether the text changed. It also stores the item's new title, so that an edit of both
-- builds the search vector once.
CREATE FUNCTION wi._write_description(actor bigint, item wi.work_items, value jsonb)
RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    v_text text := nullif(wi._text('description', value), '');
    v_now timestamptz := statement_timestamp();
BEGIN
    UPDATE wi.work_item_descriptions d
    SET description = v_text, title = item.title, lock_version = d.lock_version + 1,
        last_edited_at = v_now, last_edited_by_id = actor
    WHERE d.work_item_id = item.id AND d.root_namespace_id = item.root_namespace_id
        AND d.description IS DISTINCT FROM v_text;
    RETURN FOUND;
END
$$;

-- Gives a description row to each item that a plain INSERT made without one.
CREATE FUNCTION wi._add_missing_descriptions(items wi.work_items[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.work_item_descriptions (work_item_id, root_namespace_id, title)
    SELECT i.id, i.root_namespace_id, i.title
    FROM unnest(items) i
    WHERE (
        SELECT true FROM wi.work_item_descriptions d
        WHERE d.work_item_id = i.id AND d.root_namespace_id = i.root_namespace_id) IS NULL;
END
$$;

-- Carries a change of title or stored root over to the description rows.
CREATE FUNCTION wi._follow_items(old_items wi.work_items[], new_items wi.work_items[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi.work_items;
    v_new wi.work_items;
BEGIN
    FOR v_index IN 1..cardinality(new_items) LOOP
        v_old := old_items[v_index];
        v_new := new_items[v_index];
        CONTINUE WHEN (v_old.title, v_old.root_namespace_id)
            = (v_new.title, v_new.root_namespace_id);
        UPDATE wi.work_item_descriptions d
        SET title = v_new.title, root_namespace_id = v_new.root_namespace_id
        WHERE d.work_item_id = v_old.id AND d.root_namespace_id = v_old.root_namespace_id
            AND (d.title, d.root_namespace_id) <> (v_new.title, v_new.root_namespace_id);
    END LOOP;
END
$$;
