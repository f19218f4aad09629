CREATE FUNCTION wi._namespace_inserting() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    v_parent wi.namespaces;
BEGIN
    IF NEW.parent_id IS NOT NULL THEN
        UPDATE wi.namespaces n SET revision = n.revision + 1 WHERE n.id = NEW.parent_id
        RETURNING n.* INTO v_parent;
        IF NOT FOUND THEN
            PERFORM wi._namespace_not_found(NEW.parent_id::text);
        END IF;
    END IF;
    PERFORM wi._check_slug(NEW.slug);
    NEW.name := coalesce(NEW.name, NEW.slug);
    NEW.traversal_ids := v_parent.traversal_ids || NEW.id;
    NEW.traversal_key := wi._traversal_key(NEW.traversal_ids);
    NEW.root_id := NEW.traversal_ids[1];
    NEW.path := concat_ws('/', v_parent.path, NEW.slug);
    PERFORM wi._check_placement(NEW, v_parent);
    RETURN NEW;
END
$$;

CREATE TRIGGER inserting BEFORE INSERT ON wi.namespaces
FOR EACH ROW EXECUTE FUNCTION wi._namespace_inserting();

CREATE FUNCTION wi._namespaces_inserted() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := ARRAY(SELECT n.id FROM new_rows n);
BEGIN
    INSERT INTO wi.namespace_counters (namespace_id) SELECT unnest(v_ids);
    RETURN NULL;
END
$$;

CREATE TRIGGER inserted AFTER INSERT ON wi.namespaces REFERENCING NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._namespaces_inserted();

CREATE FUNCTION wi._namespace_updating() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    IF (NEW.id, NEW.kind) <> (OLD.id, OLD.kind) THEN
        PERFORM wi._fail('namespace_rule',
            format('the id and kind of %s cannot change', wi._quote(OLD.path)));
    ELSIF wi._reshapes(OLD, NEW) THEN
        PERFORM wi._check_slug(NEW.slug);
        -- Until wi._reshape derives the new paths, the old ones say what is below this row.
        NEW.root_id := OLD.root_id;
        NEW.traversal_ids := OLD.traversal_ids;
        NEW.traversal_key := OLD.traversal_key;
        NEW.path := OLD.path;
    END IF;
    RETURN NEW;
END
$$;

CREATE TRIGGER updating BEFORE UPDATE OF id, kind, parent_id, slug, visibility, items_members_only
ON wi.namespaces FOR EACH ROW EXECUTE FUNCTION wi._namespace_updating();

-- A move fires this twice: for the parent pointer, and inside that for the paths that follow.
CREATE FUNCTION wi._namespaces_updated() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    v_old_rows wi.namespaces[] := ARRAY(SELECT o::wi.namespaces FROM old_rows o ORDER BY o.id);
    v_new_rows wi.namespaces[] := ARRAY(SELECT n::wi.namespaces FROM new_rows n ORDER BY n.id);
    v_old wi.namespaces;
    v_new wi.namespaces;
    v_actor bigint;
    v_reshaped wi.namespaces[] := '{}'::wi.namespaces[];
    v_rederived wi.namespaces[] := '{}'::wi.namespaces[];
BEGIN
    FOR v_index IN 1..cardinality(v_new_rows) LOOP
        v_old := v_old_rows[v_index];
        v_new := v_new_rows[v_index];
        IF wi._reshapes(v_old, v_new) THEN
            v_reshaped := v_reshaped || v_old;
            v_actor := CASE WHEN v_new.revision > v_old.revision THEN v_new.updated_by_id END;
        ELSIF (v_new.root_id, v_new.traversal_ids, v_new.traversal_key, v_new.path)
            <> (v_old.root_id, v_old.traversal_ids, v_old.traversal_key, v_old.path)
        THEN
            v_rederived := v_rederived || v_old;
        END IF;
    END LOOP;
    IF cardinality(v_rederived) > 0 THEN
        PERFORM wi._follow_paths(v_rederived);
    END IF;
    IF cardinality(v_reshaped) > 0 THEN
        PERFORM wi._reshape(v_actor, v_reshaped);
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER updated AFTER UPDATE ON wi.namespaces
REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._namespaces_updated();

CREATE FUNCTION wi._namespaces_deleted() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := ARRAY(SELECT o.id FROM old_rows o);
BEGIN
    PERFORM wi._drop_empty_counts(v_ids);
    -- A namespace that once was a root has the figures from that time.
    PERFORM wi._forget_root_usage(r.id) FROM (
        SELECT o.id FROM old_rows o WHERE o.parent_id IS NULL
        UNION
        SELECT s.root_id FROM wi.usage_sketches s WHERE s.root_id = ANY (v_ids)
    ) r;
    RETURN NULL;
END
$$;

CREATE TRIGGER deleted AFTER DELETE ON wi.namespaces REFERENCING OLD TABLE AS old_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._namespaces_deleted();
