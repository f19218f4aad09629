-- Whatever an extension's script creates or grants counts as the extension's own, and pg_dump then
-- leaves it out. So users' views and grants are put back at commit, after the script has ended.
CREATE FUNCTION wi._extension_updated() RETURNS trigger
LANGUAGE plpgsql SECURITY INVOKER AS $$
BEGIN
    PERFORM wi._end_upgrade();
    RETURN NULL;
END
$$;

CREATE CONSTRAINT TRIGGER updated AFTER INSERT ON wi.schema_versions
DEFERRABLE INITIALLY DEFERRED
FOR EACH ROW WHEN (NEW.id > 1) EXECUTE FUNCTION wi._extension_updated();
