CREATE FUNCTION wi._forget_deleted_users_usage() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._forget_user_usage(u.id)
    FROM old_rows u
    WHERE u.id IN (SELECT e.user_id FROM wi.usage_events e);
    RETURN NULL;
END
$$;

CREATE TRIGGER forget_usage AFTER DELETE ON wi.users REFERENCING OLD TABLE AS old_rows
FOR EACH STATEMENT EXECUTE FUNCTION wi._forget_deleted_users_usage();
