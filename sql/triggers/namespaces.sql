-- A namespace row with the columns that follow from its parent, after checking that it may be there.
CREATE FUNCTION wi._placed_namespace(namespace wi.namespaces, parent wi.namespaces)
RETURNS wi.namespaces
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._check_slug(namespace.slug);
    namespace.name := coalesce(namespace.name, namespace.slug);
    namespace.traversal_ids := parent.traversal_ids || namespace.id;
    namespace.traversal_key := concat(parent.traversal_key, namespace.id, '/');
    namespace.root_id := namespace.traversal_ids[1];
    namespace.path := concat_ws('/', parent.path, namespace.slug);

    IF parent.kind = 'project' THEN
        PERFORM wi._fail('namespace_rule',
            format('%s is a project, and a project holds no namespaces', wi._quote(parent.path)));
    ELSIF namespace.visibility > parent.visibility THEN
        PERFORM wi._fail('namespace_rule', format('%s cannot be %s, since its parent is %s',
            wi._quote(namespace.path), namespace.visibility, parent.visibility));
    ELSIF namespace.kind = 'group' AND cardinality(parent.traversal_ids) > 20 THEN
        PERFORM wi._fail('limit_exceeded', format('%s would have %s ancestors; the limit is 20',
            wi._quote(namespace.path), cardinality(parent.traversal_ids)));
    END IF;
    RETURN namespace;
END
$$;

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
    RETURN wi._placed_namespace(NEW, v_parent);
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
