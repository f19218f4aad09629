-- What records need of the root's configuration is added to it. What someone has switched off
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

-- The fields that give an item that status. Its state never changes to suit a status of the same
-- name here, so a status that is closed here and open there gets a twin.
CREATE FUNCTION wi._import_status(run wi.imports, name text, state text, category text)
RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    v_status record;
    v_closed boolean := coalesce(state = 'closed', category IN ('done', 'canceled'), false);
BEGIN
    SELECT s.name, s.state::text INTO v_status
    FROM wi.list_statuses(wi.system_actor(), run.root_id) s
    WHERE wi._fold(s.name) = wi._fold(_import_status.name);
    IF NOT FOUND THEN
        IF (v_closed = (category IN ('done', 'canceled'))) IS NOT TRUE THEN
            category := CASE WHEN v_closed THEN 'done' ELSE 'to_do' END;
        END IF;
        PERFORM wi.create_status(wi.system_actor(), run.root_id, name, category);
        PERFORM wi._import_notice(run, 'statuses were added', name);
    ELSIF v_status.state <> state THEN
        name := name || CASE WHEN v_closed THEN ' (closed)' ELSE ' (open)' END;
    ELSE
        RETURN jsonb_build_object('status', v_status.name, 'state', v_status.state);
    END IF;
    RETURN wi._import_status(run, name, state, category);
END
$$;

-- {"state status" as the records spell them: the fields to use}.
CREATE FUNCTION wi._import_statuses(run wi.imports, items wi._imported_item[]) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    v_used record;
    v_statuses jsonb := '{}'::jsonb;
BEGIN
    FOR v_used IN
        SELECT i.record ->> 'status' AS name, i.record ->> 'state' AS state,
            max(i.record ->> 'status_category') AS category
        FROM unnest(items) i
        WHERE i.record ->> 'status' IS NOT NULL
        GROUP BY 1, 2 ORDER BY count(*) DESC, 1, 2
    LOOP
        v_statuses := v_statuses || jsonb_build_object(concat(v_used.state, ' ', v_used.name),
            wi._import_status(run, v_used.name,
                wi._choice('state', to_jsonb(v_used.state), '{opened, closed}'), v_used.category));
    END LOOP;
    RETURN v_statuses;
END
$$;

CREATE FUNCTION wi._import_hierarchy_rule(run wi.imports, parent_type text, child_type text)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._import_widget(run, parent_type, 'hierarchy');
    PERFORM wi._import_widget(run, child_type, 'hierarchy');
    IF NOT EXISTS (
        SELECT FROM wi.work_item_hierarchy_restrictions r
        WHERE r.parent_type = _import_hierarchy_rule.parent_type
            AND r.child_type = _import_hierarchy_rule.child_type
            AND coalesce(r.root_namespace_id, 0) = ANY (ARRAY[0, run.root_id]))
    THEN
        PERFORM wi.set_hierarchy_restriction(wi.system_actor(), run.root_id, parent_type,
            child_type, '{"cross_hierarchy_enabled": true}');
        PERFORM wi._import_notice(run, 'hierarchy rules were added',
            format('%s under %s', child_type, parent_type));
    END IF;
END
$$;

CREATE FUNCTION wi._import_link_rule(
    run wi.imports, source_type text, target_type text, link_type wi.link_type
) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM wi.work_item_related_link_restrictions r
        WHERE r.source_type = _import_link_rule.source_type
            AND r.target_type = _import_link_rule.target_type
            AND r.link_type = _import_link_rule.link_type
            AND coalesce(r.root_namespace_id, 0) = ANY (ARRAY[0, run.root_id]))
    THEN
        PERFORM wi.set_link_restriction(wi.system_actor(), run.root_id, source_type, target_type,
            link_type::text);
        PERFORM wi._import_notice(run, 'link rules were added',
            format('%s %s %s', source_type, link_type, target_type));
    END IF;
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
