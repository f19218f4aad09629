CREATE FUNCTION wi.create_status(
    actor bigint, root_id bigint, name text, category text, fields jsonb DEFAULT '{}'
) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    name := wi._given_name('name', name);
    fields := wi._object('fields', fields, '{position, next}');
    PERFORM wi._lock_configuration(actor, root_id, false);
    IF (wi._find_status(root_id, name)).id IS NOT NULL THEN
        PERFORM wi._name_taken('status', name);
    END IF;
    PERFORM wi._own_statuses(root_id);
    PERFORM wi._put_status(root_id, name, fields || jsonb_build_object('category', category));
END
$$;

COMMENT ON FUNCTION wi.create_status IS
    'Adds a status to a root. Items in the categories triage, to_do and in_progress are open; in '
    'done and canceled, closed. Fields: position (from 1; last unless given) and next (the '
    'statuses that an item may go to from this one; null allows all). Needs maintainer of the '
    'root.';
