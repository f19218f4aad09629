CREATE FUNCTION wi._description_writing() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    -- A row that is only changing partition arrives as an INSERT, and keeps its vector.
    IF TG_OP = 'INSERT' AND NEW.search_vector IS NULL
        OR TG_OP = 'UPDATE'
            AND (NEW.title, NEW.description) IS DISTINCT FROM (OLD.title, OLD.description)
    THEN
        NEW.search_vector := wi._search_vector(NEW.title, NEW.description);
    END IF;
    IF TG_OP = 'UPDATE' AND NEW.description IS DISTINCT FROM OLD.description
        AND NEW.description_html IS NOT DISTINCT FROM OLD.description_html
    THEN
        NEW.description_html := NULL;
        NEW.cached_markdown_version := NULL;
    END IF;
    RETURN NEW;
END
$$;

CREATE TRIGGER writing BEFORE INSERT OR UPDATE ON wi.work_item_descriptions
FOR EACH ROW EXECUTE FUNCTION wi._description_writing();
