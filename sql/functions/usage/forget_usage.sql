-- For a root that is being purged. The install's figures keep its users: a union cannot be undone.
-- Its unfolded events stay in those figures too, so that the result does not depend on folding.
CREATE FUNCTION wi._forget_root_usage(root_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._lock_usage();
    UPDATE wi.usage_events e SET root_id = 0 WHERE e.root_id = _forget_root_usage.root_id;
    DELETE FROM wi.usage_sketches s WHERE s.root_id = _forget_root_usage.root_id;
    DELETE FROM wi.usage_rollups r WHERE r.root_id = _forget_root_usage.root_id;
END
$$;

-- For a user who is being erased: unfolded events are the only rows here that hold an id.
CREATE FUNCTION wi._forget_user_usage(user_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._lock_usage();
    DELETE FROM wi.usage_events e WHERE e.user_id = _forget_user_usage.user_id;
END
$$;
