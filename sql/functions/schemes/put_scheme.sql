-- The entries of a section whose definitions have names, each of which must come once.
CREATE FUNCTION wi._named_entries(scheme jsonb, section text)
RETURNS TABLE (name text, renamed_from text, fields jsonb)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_entry jsonb;
    v_seen text[] := '{}'::text[];
BEGIN
    FOREACH v_entry IN ARRAY wi._array(section, scheme -> section, 1000) LOOP
        name := wi._new_name(wi._object('each of ' || section, v_entry));
        IF wi._fold(name) = ANY (v_seen) THEN
            PERFORM wi._fail('invalid_argument',
                format('%s comes twice in %s', wi._quote(name), section));
        END IF;
        v_seen := v_seen || wi._fold(name);
        renamed_from := wi._name('renamed_from', v_entry -> 'renamed_from');
        fields := v_entry - '{name, renamed_from}'::text[];
        RETURN NEXT;
    END LOOP;
END
$$;

-- The entries of a section of restrictions, one for each pair: either end may be a list of types.
CREATE FUNCTION wi._paired_entries(scheme jsonb, section text, first_key text, second_key text)
RETURNS TABLE (first_type text, second_type text, allowed boolean, fields jsonb)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_entry jsonb;
    v_first text[];
    v_second text[];
    v_total bigint := 0;
BEGIN
    FOREACH v_entry IN ARRAY wi._array(section, scheme -> section, 50000) LOOP
        v_entry := wi._object('each of ' || section, v_entry);
        v_first := wi._names(first_key, '[]' || wi._required(first_key, v_entry -> first_key), 500);
        v_second :=
            wi._names(second_key, '[]' || wi._required(second_key, v_entry -> second_key), 500);
        v_total := v_total + cardinality(v_first) * cardinality(v_second);
        PERFORM wi._check_definition_count('pairs in ' || section, v_total, 50000);
        RETURN QUERY
        SELECT a, b, coalesce(wi._boolean('allowed', v_entry -> 'allowed'), true),
            v_entry - ARRAY[first_key, second_key, 'allowed']
        FROM unnest(v_first) a, unnest(v_second) b;
    END LOOP;
END
$$;

CREATE FUNCTION wi._clear_configuration(root_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM wi.work_item_types t WHERE t.root_namespace_id = root_id;
    DELETE FROM wi.work_item_widget_definitions d WHERE d.root_namespace_id = root_id;
    DELETE FROM wi.work_item_hierarchy_restrictions r WHERE r.root_namespace_id = root_id;
    DELETE FROM wi.work_item_related_link_restrictions r WHERE r.root_namespace_id = root_id;
    DELETE FROM wi.work_item_statuses s WHERE s.root_namespace_id = root_id;
    DELETE FROM wi.custom_fields f WHERE f.root_namespace_id = root_id;
END
$$;

-- Writes a scheme's definitions over those that the root has. No item is looked at.
CREATE FUNCTION wi._put_scheme(root_id bigint, scheme jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- Twice, since a status may lead to one further down the list.
    PERFORM wi._put_status(root_id, e.name, e.fields - 'next')
    FROM wi._named_entries(scheme, 'statuses') e;
    PERFORM wi._put_status(root_id, e.name, e.fields)
    FROM wi._named_entries(scheme, 'statuses') e WHERE e.fields ? 'next';

    PERFORM wi._put_type(root_id, e.name, e.fields) FROM wi._named_entries(scheme, 'types') e;
    PERFORM wi._put_custom_field(root_id, e.name, e.fields)
    FROM wi._named_entries(scheme, 'custom_fields') e;
    PERFORM wi._put_hierarchy_restriction(root_id, e.first_type, e.second_type, e.allowed, e.fields)
    FROM wi._paired_entries(scheme, 'hierarchy', 'parent_type', 'child_type') e;
    PERFORM wi._put_link_restriction(root_id, e.first_type, e.second_type,
        coalesce(wi._object('each of links', e.fields, '{link_type}') -> 'link_type',
            '"relates_to"'),
        e.allowed)
    FROM wi._paired_entries(scheme, 'links', 'source_type', 'target_type') e;
END
$$;
