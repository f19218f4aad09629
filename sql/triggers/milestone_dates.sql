-- Inherited dates follow the dates of the children's milestones.

-- Refreshes the children that use the milestone, or did until it went.
CREATE FUNCTION wi._refresh_milestone(milestone wi.timeboxes) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_definition wi._definitions :=
        ('milestone'::text, milestone.id, milestone.namespace_id, milestone.key, milestone.title);
BEGIN
    PERFORM wi._require_current_items(wi._lock_subtree(milestone.namespace_id));
    PERFORM wi._refresh_items(wi._hierarchy_members(wi._items_using(v_definition)));
END
$$;

-- Whether the milestone hides one further up with the same title and other dates. Only then does
-- its coming or going change any item's dates while the item stays as it is.
CREATE FUNCTION wi._hides_other_dates(milestone wi.timeboxes) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN milestone.kind = 'milestone' AND EXISTS (
        SELECT FROM wi.namespaces n
        JOIN wi.timeboxes t ON t.namespace_id = ANY (n.traversal_ids)
        WHERE n.id = milestone.namespace_id AND t.kind = 'milestone' AND t.key = milestone.key
            AND (t.start_date, t.due_date)
                IS DISTINCT FROM (milestone.start_date, milestone.due_date));
END
$$;

CREATE FUNCTION wi._milestone_dates_written() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    v_redefined boolean := (OLD.namespace_id, OLD.kind, OLD.key)
        IS DISTINCT FROM (NEW.namespace_id, NEW.kind, NEW.key);
BEGIN
    IF TG_OP = 'INSERT' AND NEW.carried THEN
        RETURN NULL;  -- It keeps the dates that a moved namespace's items had.
    END IF;
    IF v_redefined AND wi._hides_other_dates(OLD) THEN
        PERFORM wi._refresh_milestone(OLD);
    END IF;
    IF v_redefined AND wi._hides_other_dates(NEW)
        OR TG_OP = 'UPDATE' AND NEW.kind = 'milestone'
            AND (OLD.start_date, OLD.due_date) IS DISTINCT FROM (NEW.start_date, NEW.due_date)
    THEN
        PERFORM wi._refresh_milestone(NEW);
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER dates_written AFTER INSERT OR UPDATE OR DELETE ON wi.timeboxes
FOR EACH ROW EXECUTE FUNCTION wi._milestone_dates_written();
