-- Renames what the scheme spells differently, or says was renamed. Once the new name exists,
-- renamed_from means nothing, so the scheme can be applied again.
CREATE FUNCTION wi._rename_for_scheme(actor bigint, root_id bigint, scheme jsonb)
RETURNS wi.configuration_change[]
LANGUAGE plpgsql AS $$
DECLARE
    v_changes wi.configuration_change[] := '{}'::wi.configuration_change[];
    v_section text;
    v_entry record;
    v_old text;
BEGIN
    FOREACH v_section IN ARRAY '{types, statuses, custom_fields}'::text[] LOOP
        FOR v_entry IN SELECT * FROM wi._named_entries(scheme, v_section) LOOP
            v_old := coalesce(wi._defined_name(root_id, v_section, v_entry.name),
                wi._defined_name(root_id, v_section, v_entry.renamed_from));
            CASE
            WHEN v_old IS NULL THEN
                CONTINUE;
            WHEN v_section = 'types' THEN
                PERFORM wi._rename_type(actor, root_id, v_old, v_entry.name);
            WHEN v_section = 'statuses' THEN
                PERFORM wi._rename_status(root_id, v_old, v_entry.name);
            ELSE
                PERFORM wi._rename_custom_field(actor, root_id, v_old, v_entry.name);
            END CASE;
            -- A built-in type keeps its spelling.
            IF wi._defined_name(root_id, v_section, v_entry.name) <> v_old THEN
                v_changes := v_changes || ('rename', v_section, v_entry.name,
                    jsonb_build_object('name', v_old), jsonb_build_object('name', v_entry.name)
                )::wi.configuration_change;
            END IF;
        END LOOP;
    END LOOP;
    RETURN v_changes;
END
$$;

CREATE FUNCTION wi._defined_name(root_id bigint, section text, name text) RETURNS text
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN CASE section
        WHEN 'types' THEN (wi._find_type(root_id, name)).name
        WHEN 'statuses' THEN (wi._find_status(root_id, name)).name
        ELSE (wi._find_custom_field(root_id, name)).name
    END;
END
$$;

CREATE FUNCTION wi.apply_scheme(
    actor bigint, root_id bigint, scheme jsonb, dry_run boolean DEFAULT false,
    merge boolean DEFAULT false
) RETURNS SETOF wi.configuration_change
LANGUAGE plpgsql AS $$
DECLARE
    v_changes wi.configuration_change[];
    v_before jsonb;
BEGIN
    PERFORM wi._required('dry_run', dry_run), wi._required('merge', merge);
    scheme := wi._object('scheme', wi._required('scheme', scheme),
        '{version, types, statuses, custom_fields, hierarchy, links}');
    IF scheme -> 'version' <> '1' THEN
        PERFORM wi._bad_value('version', scheme -> 'version', '1');
    END IF;

    -- A dry run does everything, so that it is refused exactly when the real one would be, and is
    -- then undone. So is a run that changed nothing, which thereby leaves no trace.
    BEGIN
        PERFORM wi._lock_configuration(actor, root_id, true);
        v_changes := wi._rename_for_scheme(actor, root_id, scheme);
        v_before := wi._configuration(root_id);
        IF NOT merge THEN
            PERFORM wi._clear_configuration(root_id);
        ELSIF scheme ? 'statuses' THEN
            PERFORM wi._own_statuses(root_id);
        END IF;
        PERFORM wi._put_scheme(root_id, scheme);
        v_changes := v_changes || wi._enforce_configuration(actor, root_id, v_before);
        IF dry_run OR cardinality(v_changes) = 0 THEN
            RAISE SQLSTATE 'WIUND';
        END IF;
    EXCEPTION WHEN SQLSTATE 'WIUND' THEN
    END;
    RETURN QUERY SELECT * FROM unnest(v_changes);
END
$$;

COMMENT ON FUNCTION wi.apply_scheme IS
    'Makes a root''s configuration what the scheme says, and returns the changes: none the second '
    'time. What the scheme leaves out goes back to what is built in, unless merge keeps it. It is '
    'refused as a whole if items would break it. dry_run does the same and keeps nothing. Needs '
    'maintainer of the root.';
