-- An export brings its root's configuration. A root that is new, or still as the last import left
-- it, takes that whole. Any other only gains the definitions that it lacks.

-- Without the rules that keep items from being written as they were: an archived type cannot be
-- created, and a default would fill what was empty.
CREATE FUNCTION wi._loosened_scheme(scheme jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN scheme || (
        SELECT coalesce(jsonb_object_agg(s.section, ARRAY(
            SELECT wi._object('each of ' || s.section, e) || s.loose
            FROM unnest(wi._array(s.section, scheme -> s.section, 1000)) e)), '{}')
        FROM (VALUES
            ('types', '{"availability": "available", "default_status": null}'::jsonb),
            ('statuses', '{"next": null}'),
            ('custom_fields', '{"required": false, "default": null}')) s (section, loose)
        WHERE scheme ? s.section);
END
$$;

-- The definitions that the root lacks, and the restrictions that concern a type among them.
CREATE FUNCTION wi._missing_from_root(root_id bigint, scheme jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_object_agg(s.section, s.entries), '{}')
        FROM (
            SELECT section, jsonb_agg(e.entry ORDER BY e.place) AS entries
            FROM unnest('{types, statuses, custom_fields, hierarchy, links}'::text[]) section,
                unnest(wi._array(section, scheme -> section, 50000))
                    WITH ORDINALITY e (entry, place)
            WHERE CASE WHEN section IN ('hierarchy', 'links')
                THEN EXISTS (
                    SELECT FROM unnest(
                        '{parent_type, child_type, source_type, target_type}'::text[]) k
                    WHERE e.entry ? k AND wi._defined_name(root_id, 'types', e.entry ->> k) IS NULL)
                ELSE wi._defined_name(root_id, section, e.entry ->> 'name') IS NULL
            END
            GROUP BY section) s);
END
$$;

CREATE FUNCTION wi._import_scheme(run wi.imports) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_scheme jsonb := wi._import_record(run, 'scheme', '', '') -> 'scheme';
    v_here jsonb;
    v_last jsonb;
BEGIN
    IF v_scheme IS NULL THEN
        RETURN;
    END IF;
    v_here := wi._scheme(run.root_id);
    SELECT d.fields INTO v_last FROM wi.import_definitions d
    WHERE d.project_id = wi._imported_project_id(run, '') AND d.kind = 'scheme' AND d.key = '';

    IF v_here = coalesce(v_last, '{"version": 1}') AND (v_last IS NOT NULL OR NOT EXISTS (
        SELECT FROM wi.work_items i WHERE i.namespace_id = ANY (wi._subtree_ids(run.root_id))))
    THEN
        PERFORM wi.apply_scheme(wi.system_actor(), run.root_id, wi._loosened_scheme(v_scheme),
            merge => v_last IS NOT NULL);
        INSERT INTO wi.import_records (import_id, kind, key) VALUES (run.id, '_step', 'scheme');
    ELSIF v_here <> v_scheme THEN
        IF v_scheme IS DISTINCT FROM v_last THEN
            PERFORM wi.apply_scheme(wi.system_actor(), run.root_id,
                wi._missing_from_root(run.root_id, wi._loosened_scheme(v_scheme)), merge => true);
        END IF;
        PERFORM wi._import_notice(run,
            'the root keeps its own configuration, and gained only the definitions that it lacked',
            split_part(run.path, '/', 1));
    END IF;
END
$$;

-- Once the items are in.
CREATE FUNCTION wi._tighten_imported_scheme(run wi.imports) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi.apply_scheme(
        wi.system_actor(), run.root_id, wi._import_record(run, 'scheme', '', '') -> 'scheme');
    INSERT INTO wi.import_definitions (project_id, kind, key, fields)
    SELECT p, 'scheme', '', wi._scheme(run.root_id) FROM wi._imported_project_id(run, '') p
    WHERE p IS NOT NULL
    ON CONFLICT (project_id, kind, key) DO UPDATE SET fields = excluded.fields;
END
$$;
