CREATE FUNCTION wi._grown() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._analyze_grown();
    RETURN NULL;
END
$$;

-- Whatever adds to an item or to the members also records an event, so these three see all growth.
-- The interval is a prime, since a steady pattern of writes can leave every second id unused.
CREATE TRIGGER grown AFTER INSERT ON wi.work_item_events
FOR EACH ROW WHEN (NEW.id % 251 = 0) EXECUTE FUNCTION wi._grown();

CREATE TRIGGER grown AFTER INSERT ON wi.namespaces
FOR EACH ROW WHEN (NEW.id % 251 = 0) EXECUTE FUNCTION wi._grown();

CREATE TRIGGER grown AFTER INSERT ON wi.users
FOR EACH ROW WHEN (NEW.id % 251 = 0) EXECUTE FUNCTION wi._grown();
