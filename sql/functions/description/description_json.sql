CREATE FUNCTION wi._description_json(item wi.work_items) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_row record;
BEGIN
    SELECT d.description, d.description_html, d.cached_markdown_version, d.last_edited_at,
        d.last_edited_by_id
    INTO v_row
    FROM wi.work_item_descriptions d
    WHERE d.work_item_id = item.id AND d.root_namespace_id = item.root_namespace_id;
    RETURN to_jsonb(v_row);
END
$$;
