CREATE FUNCTION wi.create_item(
    actor bigint, namespace_id bigint, type text, title text, fields jsonb DEFAULT '{}'
) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    fields := wi._object('fields', fields);
    IF fields ?| '{namespace_id, type, title}' THEN
        PERFORM wi._fail('unknown_key', 'namespace_id, type and title are arguments, not fields');
    END IF;
    RETURN (wi._create_items(actor, ARRAY[
        fields || jsonb_build_object('namespace_id', namespace_id, 'type', type, 'title', title)
    ]))[1];
END
$$;

COMMENT ON FUNCTION wi.create_item IS
    'Creates an item and returns its id. It takes the fields of update_item, and idempotency_key: '
    'repeating a call with the same key returns the same id. Any user who can read the namespace '
    'may create an issue or a task, with a description, and may make it confidential; other types '
    'and fields need reporter. Only the system actor may give iid, author_id, created_at, '
    'updated_at and closed_at.';
