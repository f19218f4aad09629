CREATE FUNCTION wi._verify_descriptions() RETURNS SETOF wi.violation
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT broken.invariant, coalesce(i.id, d.work_item_id), broken.detail
    FROM wi.work_items i
    FULL JOIN wi.work_item_descriptions d
        ON d.work_item_id = i.id AND d.root_namespace_id = i.root_namespace_id
    CROSS JOIN LATERAL (VALUES
        ('description_row', 'it has no description row under its stored root',
            d.work_item_id IS NULL),
        ('description_row', 'it has a description row under another root', i.id IS NULL),
        ('search_vector', 'its search vector does not follow from its text',
            d.title <> i.title OR d.search_vector <> wi._search_vector(i.title, d.description))
    ) broken (invariant, detail, is_broken)
    WHERE broken.is_broken;
END
$$;
