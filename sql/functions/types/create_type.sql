CREATE FUNCTION wi.create_type(actor bigint, root_id bigint, name text, fields jsonb DEFAULT '{}')
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    name := wi._given_name('name', name);
    PERFORM wi._lock_configuration(actor, root_id, false);
    IF (wi._find_type(root_id, name)).id IS NOT NULL THEN
        PERFORM wi._name_taken('type', name);
    END IF;
    PERFORM wi._put_type(root_id, name, fields);
    PERFORM wi._check_statuses(root_id);
END
$$;

COMMENT ON FUNCTION wi.create_type IS
    'Adds a type to a root. Fields: widgets (an issue''s unless given; the eight that every '
    'built-in type has are added), add_widgets, remove_widgets, rolled_up (weight or '
    'start_and_due_date, taken from the children as an epic''s are), availability (available, '
    'unreleased or archived), groups_only, description and default_status. It can have no parent, '
    'child or link until a restriction allows one. Needs maintainer of the root.';
