CREATE FUNCTION wi._import_committing() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM wi.imports i WHERE i.id = NEW.id) THEN
        PERFORM wi._fail('invalid_argument', format('import %s is not finished', NEW.id),
            'Call start_import, add_import_records and finish_import in one transaction.');
    END IF;
    RETURN NULL;
END
$$;

CREATE CONSTRAINT TRIGGER committing AFTER INSERT ON wi.imports DEFERRABLE INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION wi._import_committing();

-- What was imported of an item includes its title, which must go when the item does.
CREATE FUNCTION wi._import_origin_orphaned() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    NEW.fields := '{}'::jsonb;
    NEW.details := NULL;
    NEW.links := NULL;
    RETURN NEW;
END
$$;

CREATE TRIGGER orphaned BEFORE UPDATE OF work_item_id ON wi.import_origins
FOR EACH ROW WHEN (NEW.work_item_id IS NULL) EXECUTE FUNCTION wi._import_origin_orphaned();
