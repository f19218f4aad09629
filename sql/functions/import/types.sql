-- The types and widgets that records need are added to the root. What someone has switched off
-- there stays off.

-- The fields that items of a type cannot hold.
CREATE FUNCTION wi._lacking_fields(item_type wi._item_type) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT r.key FROM jsonb_each(wi._field_rules()) r
        WHERE r.value ->> 0 <> ALL (wi._own_widgets(item_type) || '{core, origin}'::text[]));
END
$$;

CREATE FUNCTION wi._import_widget(run wi.imports, type text, widget text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF widget <> ALL ((wi._type(run.root_id, type)).widgets) AND NOT EXISTS (
        SELECT FROM wi.work_item_widget_definitions d
        WHERE d.type = _import_widget.type AND d.widget = _import_widget.widget
            AND coalesce(d.root_namespace_id, 0) = ANY (ARRAY[0, run.root_id]) AND d.disabled)
    THEN
        PERFORM wi.update_type(wi.system_actor(), run.root_id, type,
            jsonb_build_object('add_widgets', ARRAY[widget]));
        PERFORM wi._import_notice(run, 'widgets were added to types',
            format('%s to %s', widget, type));
    END IF;
END
$$;

CREATE FUNCTION wi._import_type(run wi.imports, name text, in_projects boolean)
RETURNS wi._item_type
LANGUAGE plpgsql AS $$
DECLARE
    v_type wi._item_type;
BEGIN
    IF NOT EXISTS (
        SELECT FROM wi.work_item_types t
        WHERE t.key = wi._fold(_import_type.name)
            AND coalesce(t.root_namespace_id, 0) = ANY (ARRAY[0, run.root_id]))
    THEN
        PERFORM wi.create_type(wi.system_actor(), run.root_id, name, '{}');
        PERFORM wi._import_notice(run, 'types were added', name);
    END IF;
    v_type := wi._type(run.root_id, name);
    IF v_type.groups_only AND in_projects THEN
        PERFORM wi.update_type(wi.system_actor(), run.root_id, name, '{"groups_only": false}');
        PERFORM wi._import_notice(run, 'types were allowed in projects', v_type.name);
    END IF;
    RETURN v_type;
END
$$;

-- {type as the records spell it: {name, lacks}}, where `lacks` is the text of an array of fields.
CREATE FUNCTION wi._import_types(run wi.imports, items wi._imported_item[]) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    v_used record;
    v_type wi._item_type;
    v_field text;
    v_types jsonb := '{}'::jsonb;
BEGIN
    FOR v_used IN
        SELECT coalesce(i.record ->> 'type', 'issue') AS name, array_agg(i.record) AS records,
            array_agg(DISTINCT i.namespace_id) AS namespace_ids
        FROM unnest(items) WITH ORDINALITY i
        GROUP BY 1 ORDER BY min(i.ordinality)
    LOOP
        v_type := wi._import_type(run, v_used.name, EXISTS (
            SELECT FROM wi.namespaces n
            WHERE n.id = ANY (v_used.namespace_ids) AND n.kind = 'project'));
        FOREACH v_field IN ARRAY wi._lacking_fields(v_type) LOOP
            IF EXISTS (SELECT FROM unnest(v_used.records) r WHERE NOT wi._is_empty(r -> v_field))
            THEN
                PERFORM wi._import_widget(run, v_type.name, wi._field_rules() -> v_field ->> 0);
            END IF;
        END LOOP;
        v_types := v_types || jsonb_build_object(v_used.name, jsonb_build_object(
            'name', v_type.name,
            'lacks', wi._lacking_fields(wi._type(run.root_id, v_type.name))::text));
    END LOOP;
    RETURN v_types;
END
$$;

-- The item's row, converted if its type changed in the source and not here.
CREATE FUNCTION wi._follow_imported_type(run wi.imports, item wi._imported_item, type text)
RETURNS wi.work_items
LANGUAGE plpgsql AS $$
DECLARE
    v_row wi.work_items;
    v_parent_type text;
BEGIN
    SELECT i.* INTO v_row FROM wi.work_items i WHERE i.id = (item.origin).work_item_id;
    IF type IS NULL OR type IN (v_row.type, (item.origin).fields ->> 'type') THEN
        RETURN v_row;
    ELSIF v_row.type <> (item.origin).fields ->> 'type' THEN
        PERFORM wi._note_local_edits(run, item.at, '{type}');
        RETURN v_row;
    END IF;

    BEGIN
        SELECT p.type INTO v_parent_type FROM wi.work_items p WHERE p.id = v_row.parent_id;
        IF FOUND THEN
            PERFORM wi._import_hierarchy_rule(run, v_parent_type, type);
        END IF;
        PERFORM wi._import_hierarchy_rule(run, _follow_imported_type.type, c.type)
        FROM (SELECT DISTINCT c.type FROM wi.work_items c WHERE c.parent_id = v_row.id) c;
        PERFORM wi._import_link_rules(run, wi._links_of(ARRAY[v_row.id]), v_row.id, type);
        PERFORM wi.convert_item(wi.system_actor(), v_row.id, type);
    EXCEPTION WHEN SQLSTATE 'WI000' THEN
        PERFORM wi._import_notice(run, 'not carried over: changes of type that break a rule',
            format('%s: %s', item.at, SQLERRM));
    END;
    SELECT i.* INTO v_row FROM wi.work_items i WHERE i.id = v_row.id;
    RETURN v_row;
END
$$;
