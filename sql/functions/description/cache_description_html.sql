CREATE FUNCTION wi.cache_description_html(
    actor bigint, id bigint, description text, html text, cached_markdown_version integer
) RETURNS boolean
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    v_item wi.work_items;
BEGIN
    -- Readers put this into pages as it is, so no user may supply it.
    PERFORM wi._require_system(actor, 'cache HTML');
    PERFORM wi._text('html', to_jsonb(wi._required('html', html)), 8 * 1048576);
    PERFORM wi._required('cached_markdown_version',
        wi._integer('cached_markdown_version', to_jsonb(cached_markdown_version)));
    v_item := (wi._write_widget(actor, id, 'description', 'guest', 'cache HTML')).item;

    UPDATE wi.work_item_descriptions d
    SET description_html = html, cached_markdown_version = cached_markdown_version
    WHERE d.work_item_id = id AND d.root_namespace_id = v_item.root_namespace_id
        AND d.description IS NOT DISTINCT FROM nullif(description, '')
        AND (d.cached_markdown_version > cached_markdown_version) IS NOT TRUE;
    RETURN FOUND;
END
$$;

COMMENT ON FUNCTION wi.cache_description_html IS
    'Stores the HTML that the application rendered from `description`, until the next edit. '
    'Returns false and stores nothing if the item''s text is no longer that, or a higher '
    'cached_markdown_version is stored. It is not an edit. For the system actor only.';
