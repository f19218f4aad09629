CREATE FUNCTION wi._description_edited() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._record_events(
        CASE WHEN NEW.lock_version > OLD.lock_version THEN NEW.last_edited_by_id END,
        ARRAY[NEW.work_item_id], 'updated',
        ARRAY[wi._change('description', to_jsonb(OLD.description), to_jsonb(NEW.description))]);
    RETURN NULL;
END
$$;

CREATE TRIGGER edited AFTER UPDATE OF description ON wi.work_item_descriptions
FOR EACH ROW WHEN (OLD.description IS DISTINCT FROM NEW.description)
EXECUTE FUNCTION wi._description_edited();

CREATE FUNCTION wi._membership_changed() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    IF OLD IS DISTINCT FROM NEW THEN
        PERFORM wi._record_resync(NULL, m.namespace_id, 'membership', user_id => m.user_id)
        FROM (SELECT OLD.namespace_id, OLD.user_id UNION SELECT NEW.namespace_id, NEW.user_id) m
        WHERE m.user_id IS NOT NULL;
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER resync AFTER INSERT OR UPDATE OR DELETE ON wi.members
FOR EACH ROW EXECUTE FUNCTION wi._membership_changed();

CREATE FUNCTION wi._audience_changed() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._record_resync(NULL, NULL, 'user', user_id => NEW.id);
    RETURN NULL;
END
$$;

-- Blocking needs none: the feed waits for a blocked user, and goes on where it was.
CREATE TRIGGER resync AFTER UPDATE ON wi.users
FOR EACH ROW WHEN (OLD.external <> NEW.external) EXECUTE FUNCTION wi._audience_changed();

CREATE FUNCTION wi._forget_deleted_namespaces() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._forget_history(ARRAY(SELECT o.id FROM old_rows o));
    RETURN NULL;
END
$$;

CREATE TRIGGER forget_history AFTER DELETE ON wi.namespaces REFERENCING OLD TABLE AS old_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._forget_deleted_namespaces();

CREATE FUNCTION wi._link_changed() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    IF (OLD.source_id, OLD.target_id, OLD.link_type)
        IS NOT DISTINCT FROM (NEW.source_id, NEW.target_id, NEW.link_type)
    THEN
        RETURN NULL;
    END IF;
    IF TG_OP <> 'INSERT' THEN
        PERFORM wi._record_link(NULL, 'unlinked', OLD);
    END IF;
    IF TG_OP <> 'DELETE' THEN
        PERFORM wi._record_link(CASE TG_OP WHEN 'INSERT' THEN NEW.created_by_id END, 'linked', NEW);
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON wi.work_item_links
FOR EACH ROW EXECUTE FUNCTION wi._link_changed();

-- Deleting an item also changes those that point to it, whose feeds may not carry its tombstone.
CREATE FUNCTION wi._successor_lost() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._record_events(NULL, ARRAY[NEW.work_item_id], 'updated',
        ARRAY[jsonb_build_object(change.key, change.value)])
    FROM jsonb_each(wi._differences(to_jsonb(OLD), to_jsonb(NEW))) change
    WHERE change.value -> 'to' = 'null'
        AND NOT EXISTS (SELECT FROM wi.work_items i WHERE i.id = (change.value ->> 'from')::bigint);
    RETURN NULL;
END
$$;

CREATE TRIGGER successor_lost AFTER UPDATE ON wi.work_item_transitions
FOR EACH ROW EXECUTE FUNCTION wi._successor_lost();
