CREATE FUNCTION wi.finish_import(actor bigint, import_id bigint) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    v_run wi.imports;
    v_report jsonb;
BEGIN
    LOOP
        EXIT WHEN (wi.advance_import(actor, import_id)).step IS NULL;
    END LOOP;
    v_run := wi._import(actor, import_id);
    IF wi._import_needs(v_run, 'scheme') THEN
        PERFORM wi._tighten_imported_scheme(v_run);
    END IF;
    -- Reactions, time logs and the like were written without an event each.
    IF wi._import_needs(v_run, 'resync') THEN
        PERFORM wi._record_resync(actor, v_run.namespace_id, 'import');
    END IF;
    v_report := wi._import_report(v_run);
    DELETE FROM wi.import_records r WHERE r.import_id = v_run.id;
    DELETE FROM wi.imports i WHERE i.id = v_run.id;
    RETURN v_report;
END
$$;

COMMENT ON FUNCTION wi.finish_import IS
    'Does what is left of an import and returns its report: path; the numbers of items created, '
    'updated, unchanged and skipped; added (namespaces, users, notes and so on, counted); and '
    'notices, each {what, count, examples}, of all that was changed or left out. For the system '
    'actor only.';
