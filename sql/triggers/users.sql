-- Does for assignees, which are in an array, what foreign keys do for the rest.
CREATE FUNCTION wi._user_deleting() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._require_read_committed('delete a user');
    UPDATE wi.work_items i SET assignee_ids = array_remove(i.assignee_ids, OLD.id)
    WHERE i.id = ANY (ARRAY(SELECT * FROM wi._items_with('assignees', OLD.id::text)));
    PERFORM wi._record_events(NULL, ARRAY[c.item_id], 'user_deleted',
        ARRAY[jsonb_build_object('user_id', OLD.id)], c.internal)
    FROM wi._contributions(OLD.id) c;
    RETURN OLD;
END
$$;

CREATE TRIGGER deleting BEFORE DELETE ON wi.users
FOR EACH ROW EXECUTE FUNCTION wi._user_deleting();
