-- Locks items and the number counter of the namespace that they, or a copy, will arrive in.
CREATE FUNCTION wi._lock_for_arrival(ids bigint[], namespace_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._lock_namespaces(
        namespace_id || wi._namespaces_of(ids) || wi._linked_namespaces(ids));
    PERFORM wi._lock_counters(ARRAY[namespace_id]);
    PERFORM wi._lock_items(ids);
END
$$;
