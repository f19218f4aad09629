-- An item's assignees, ascending, after the assignees, add_assignees and remove_assignees fields.
CREATE FUNCTION wi._edited_assignees(ids bigint[], fields jsonb) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_removed bigint[] := '{}'::bigint[];
BEGIN
    IF fields ? 'assignees' THEN
        ids := wi._ids('assignees', fields -> 'assignees', 200);
    END IF;
    IF fields ?| '{add_assignees, remove_assignees}' THEN
        v_removed := wi._ids('remove_assignees', fields -> 'remove_assignees', 200);
        ids := ids || wi._ids('add_assignees', fields -> 'add_assignees', 200);
    END IF;
    IF cardinality(ids) > 1 OR v_removed <> '{}' THEN
        ids := ARRAY(SELECT DISTINCT id FROM unnest(ids) id WHERE id <> ALL (v_removed) ORDER BY 1);
    END IF;
    RETURN ids;
END
$$;
