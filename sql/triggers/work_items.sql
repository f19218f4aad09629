-- Derives what follows from the row and its namespace, and checks what needs no other row.
CREATE FUNCTION wi._item_writing() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    v_fitted wi.work_items;
BEGIN
    IF (NEW.namespace_id, NEW.iid, NEW.root_namespace_id, NEW.traversal_key, NEW.traversal_ids)
        IS DISTINCT FROM
        (OLD.namespace_id, OLD.iid, OLD.root_namespace_id, OLD.traversal_key, OLD.traversal_ids)
        AND NOT (TG_OP = 'INSERT' AND wi._inserting_checked_items())
    THEN
        -- The lock waits out a move, so the copies are the path that the namespace has after it.
        SELECT n.root_id, n.traversal_ids, n.traversal_key
        INTO NEW.root_namespace_id, NEW.traversal_ids, NEW.traversal_key
        FROM wi.namespaces n WHERE n.id = NEW.namespace_id FOR KEY SHARE;
        IF NOT FOUND THEN
            PERFORM wi._namespace_not_found(NEW.namespace_id::text);
        END IF;
    END IF;
    IF NEW.iid IS NULL THEN
        UPDATE wi.namespace_counters c SET last_iid = c.last_iid + 1
        WHERE c.namespace_id = NEW.namespace_id
        RETURNING c.last_iid INTO NEW.iid;
    END IF;
    IF NEW.rank IS NULL THEN
        NEW.rank := wi._last_rank(0);
    END IF;

    IF NEW.status IS NOT NULL AND (NEW.status, NEW.state, NEW.namespace_id)
        IS DISTINCT FROM (OLD.status, OLD.state, OLD.namespace_id)
    THEN
        v_fitted := wi._with_status(OLD, NEW);
        NEW.status := v_fitted.status;
        NEW.state := v_fitted.state;
    END IF;
    IF (NEW.facets, NEW.type, NEW.status, NEW.milestone, NEW.iteration, NEW.author_id, NEW.weight,
        NEW.health_status, NEW.confidential, NEW.labels, NEW.assignee_ids) IS DISTINCT FROM
        (OLD.facets, OLD.type, OLD.status, OLD.milestone, OLD.iteration, OLD.author_id, OLD.weight,
        OLD.health_status, OLD.confidential, OLD.labels, OLD.assignee_ids)
    THEN
        NEW.facets := wi._facets(NEW, wi._label_keys(NEW.labels));
    END IF;
    IF NEW.state = 'opened' THEN
        NEW.closed_at := NULL;
        NEW.closed_by_id := NULL;
    ELSE
        NEW.closed_at := coalesce(NEW.closed_at,
            CASE TG_OP WHEN 'INSERT' THEN NEW.updated_at ELSE statement_timestamp() END);
        IF OLD.state = 'opened' AND NEW.lock_version > OLD.lock_version THEN
            NEW.closed_by_id := NEW.updated_by_id;
        END IF;
    END IF;

    -- A date that is written over an inherited one is fixed.
    IF coalesce(NEW.inherited_start_date, NEW.inherited_due_date) IS NOT NULL THEN
        NEW.inherited_start_date :=
            CASE NEW.inherited_start_date WHEN NEW.start_date THEN NEW.start_date END;
        NEW.inherited_due_date :=
            CASE NEW.inherited_due_date WHEN NEW.due_date THEN NEW.due_date END;
    END IF;
    IF coalesce(NEW.progress_start, NEW.progress_current, NEW.progress_end) IS NOT NULL THEN
        PERFORM wi._check_progress(NEW);
    END IF;

    IF NEW.title IS DISTINCT FROM OLD.title THEN
        PERFORM wi._check_title(NEW.title);
    END IF;
    IF NEW.id <> OLD.id THEN
        PERFORM wi._fail('invalid_argument', format('the id of item %s cannot change', OLD.id));
    ELSIF NEW.due_date < NEW.start_date
        AND coalesce(NEW.inherited_start_date, NEW.inherited_due_date) IS NULL
    THEN
        PERFORM wi._fail('invalid_argument', format('due_date %s is before start_date %s',
            to_jsonb(NEW.due_date), to_jsonb(NEW.start_date)));
    ELSIF cardinality(NEW.assignee_ids) > 200 THEN
        PERFORM wi._fail('limit_exceeded', format(
            'the item would have %s assignees; the limit is 200', cardinality(NEW.assignee_ids)));
    ELSIF NOT (isfinite(NEW.created_at) AND isfinite(NEW.updated_at) AND isfinite(NEW.closed_at)
        AND isfinite(NEW.start_date) AND isfinite(NEW.due_date))
    THEN
        PERFORM wi._fail('invalid_argument', 'the times and dates of an item must be finite');
    ELSIF NEW.author_id IS DISTINCT FROM OLD.author_id AND NEW.author_id <> NEW.updated_by_id THEN
        PERFORM wi._hold_users(ARRAY[NEW.author_id]);  -- Says more than the foreign key would.
    END IF;
    RETURN NEW;
END
$$;

CREATE TRIGGER writing BEFORE INSERT OR UPDATE ON wi.work_items
FOR EACH ROW EXECUTE FUNCTION wi._item_writing();

CREATE FUNCTION wi._items_inserted() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    v_new wi.work_items[] := ARRAY(SELECT n::wi.work_items FROM new_rows n);
BEGIN
    IF cardinality(v_new) > 0 THEN
        PERFORM wi._record_created(v_new);
        IF NOT wi._inserting_checked_items() THEN
            PERFORM wi._track_numbers(NULL, v_new);
            PERFORM wi._add_missing_descriptions(v_new);
            PERFORM wi._check_items(NULL, v_new);
        END IF;
        PERFORM wi._follow_arrays(NULL, v_new);
        PERFORM wi._follow_facets(NULL, v_new);
        PERFORM wi._adjust_counts(NULL, v_new);
        PERFORM wi._follow_hierarchy(NULL, v_new);
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER inserted AFTER INSERT ON wi.work_items REFERENCING NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._items_inserted();

-- Both arrays hold the same items in the same order.
CREATE FUNCTION wi._items_updated() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi.work_items[] := ARRAY(SELECT o::wi.work_items FROM old_rows o ORDER BY o.id);
    v_new wi.work_items[] := ARRAY(SELECT n::wi.work_items FROM new_rows n ORDER BY n.id);
BEGIN
    IF cardinality(v_new) > 0 THEN
        PERFORM wi._record_updated(v_old, v_new);
        PERFORM wi._track_numbers(v_old, v_new);
        PERFORM wi._follow_items(v_old, v_new);
        PERFORM wi._check_items(v_old, v_new);
        PERFORM wi._follow_arrays(v_old, v_new);
        PERFORM wi._follow_facets(v_old, v_new);
        PERFORM wi._recheck_links(v_old, v_new);
        PERFORM wi._follow_custom_values(v_old, v_new);
        PERFORM wi._clear_duplicates(v_old, v_new);
        PERFORM wi._adjust_counts(v_old, v_new);
        -- Last, since it may write the items' dates again.
        PERFORM wi._follow_hierarchy(v_old, v_new);
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER updated AFTER UPDATE ON wi.work_items
REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._items_updated();

CREATE FUNCTION wi._items_deleted() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
    v_old wi.work_items[] := ARRAY(SELECT o::wi.work_items FROM old_rows o);
BEGIN
    IF cardinality(v_old) > 0 THEN
        PERFORM wi._record_deleted(v_old);
        PERFORM wi._track_numbers(v_old, NULL);
        PERFORM wi._follow_facets(v_old, NULL);
        PERFORM wi._adjust_counts(v_old, NULL);
        PERFORM wi._drop_link_locks(v_old);
        PERFORM wi._leave_hierarchy(v_old);
        DELETE FROM wi.tree_locks l WHERE l.top_id = ANY (ARRAY(SELECT o.id FROM unnest(v_old) o));
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER deleted AFTER DELETE ON wi.work_items REFERENCING OLD TABLE AS old_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._items_deleted();

-- These have no foreign key for TRUNCATE ... CASCADE to follow.
CREATE FUNCTION wi._items_truncated() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    -- TRUNCATE takes the items that an older snapshot cannot see, and DELETE would keep their rows.
    PERFORM wi._require_read_committed('truncate the items');
    DELETE FROM wi.work_item_facets;
    DELETE FROM wi.work_item_counts;
    RETURN NULL;
END
$$;

CREATE TRIGGER truncated AFTER TRUNCATE ON wi.work_items
FOR EACH STATEMENT EXECUTE FUNCTION wi._items_truncated();
