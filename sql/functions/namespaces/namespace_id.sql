CREATE FUNCTION wi.namespace_id(actor bigint, path text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_access record := wi._namespace_access(actor, wi._audience(actor), wi._find_namespace(path));
BEGIN
    IF (v_access.namespace).id IS NULL THEN
        PERFORM wi._namespace_not_found(wi._quote(path));
    END IF;
    RETURN (v_access.namespace).id;
END
$$;

COMMENT ON FUNCTION wi.namespace_id IS
    'The id of the namespace at a full path such as acme/platform/api, in any letter case. A path '
    'from before a move or a rename keeps resolving, until another namespace takes it.';
