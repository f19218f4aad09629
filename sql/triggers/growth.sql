CREATE FUNCTION wi._grown() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._analyze_grown();
    RETURN NULL;
END
$$;

-- These record no event, and wi._event_inserting sees all other growth.
CREATE TRIGGER grown AFTER INSERT ON wi.namespaces
FOR EACH ROW WHEN (wi._is_time_to_analyze(NEW.id)) EXECUTE FUNCTION wi._grown();

CREATE TRIGGER grown AFTER INSERT ON wi.users
FOR EACH ROW WHEN (wi._is_time_to_analyze(NEW.id)) EXECUTE FUNCTION wi._grown();
