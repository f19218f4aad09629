CREATE FUNCTION wi._refuse_in_projects(actor bigint, namespace_ids bigint[], type text)
RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_project_ids bigint[] := ARRAY(
        SELECT n.id FROM wi.namespaces n WHERE n.id = ANY (namespace_ids) AND n.kind = 'project');
BEGIN
    PERFORM wi._refuse_items(actor, wi._items_having(v_project_ids, 'type', type),
        format('the type %s would live in groups only, but projects have items of it',
            wi._quote(type)),
        'Move or convert them first.');
END
$$;

CREATE FUNCTION wi._check_type_change(actor bigint, root_id bigint, change wi.configuration_change)
RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF change.action = 'remove' THEN
        PERFORM wi._refuse_items(actor,
            wi._items_having(wi._affected_namespaces(root_id), 'type', change.name),
            format('the type %s cannot be removed while items have it', wi._quote(change.name)),
            'Convert them first, or archive the type.');
    ELSIF change.after -> 'groups_only' > change.before -> 'groups_only' THEN
        PERFORM wi._refuse_in_projects(actor, wi._affected_namespaces(root_id), change.name);
    END IF;
    IF change.before -> 'widgets' ? 'linked_items'
        AND NOT change.after -> 'widgets' ? 'linked_items'
    THEN
        PERFORM wi._refuse_linked(actor, wi._affected_namespaces(root_id), change.name);
    END IF;
END
$$;

CREATE FUNCTION wi._check_status_change(
    actor bigint, root_id bigint, change wi.configuration_change
) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_state wi.state := wi._status_state((change.after ->> 'category')::wi.status_category);
BEGIN
    IF v_state IS DISTINCT FROM wi._status_state((change.before ->> 'category')::wi.status_category)
    THEN
        PERFORM wi._refuse_items(actor,
            wi._items_having(wi._affected_namespaces(root_id), 'status', change.name),
            format('the status %s cannot %s while items have it', wi._quote(change.name),
                coalesce('come to mean ' || v_state, 'be removed')),
            'Give them another status first.');
    END IF;
END
$$;

CREATE FUNCTION wi._check_field_change(actor bigint, root_id bigint, change wi.configuration_change)
RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_key text := wi._fold(change.name);
    v_field wi.custom_fields;
    v_ids bigint[];
BEGIN
    IF change.action = 'remove' THEN
        PERFORM wi._refuse_items(actor,
            wi._items_having(wi._affected_namespaces(root_id), 'field', v_key),
            format('the field %s cannot be removed while items have values of it',
                wi._quote(change.name)),
            'delete_custom_field with erase_values deletes those too.');
    ELSIF change.before -> 'kind' <> change.after -> 'kind'
        OR NOT change.before -> 'options' <@ (change.after -> 'options')
    THEN
        v_field := wi._custom_field(root_id, change.name);
        v_ids := wi._items_having(wi._affected_namespaces(root_id), 'field', v_key);
        PERFORM wi._refuse_items(actor,
            ARRAY(
                SELECT v.work_item_id
                FROM wi.work_item_custom_values v
                WHERE v.work_item_id = ANY (v_ids) AND v.field_key = v_key
                GROUP BY v.work_item_id, v.kind
                HAVING wi._fitted_values(v_field.kind, v_field.options, v.kind, array_agg(v.value))
                    IS NULL),
            format('the field %s could no longer hold the values that items have',
                wi._quote(change.name)),
            'Change or clear those values first.');
    END IF;
END
$$;

CREATE FUNCTION wi._refuse_broken_hierarchy(actor bigint, ids bigint[]) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_broken record;
BEGIN
    SELECT v.detail, array_agg(v.item_id) AS item_ids, array_agg(v.parent_id) AS parent_ids
    INTO v_broken
    FROM wi._hierarchy_violations(ids) v
    GROUP BY v.detail ORDER BY min(v.item_id)
    LIMIT 1;
    -- The detail names the types, which an item in another root must not give away.
    IF FOUND AND cardinality(wi._readable_ids(actor,
        ARRAY[v_broken.item_ids[1], v_broken.parent_ids[1]])) < 2
    THEN
        v_broken.detail := 'a parent or a child is hidden from you';
    END IF;
    PERFORM wi._refuse_items(actor, v_broken.item_ids || v_broken.parent_ids,
        format('items would break a hierarchy rule (%s)', v_broken.detail),
        'Detach, move or convert them first.');
END
$$;

-- Checks the parents, children and links of the root's items of those types, or of all.
CREATE FUNCTION wi._require_allowed_pairs(
    actor bigint, root_id bigint, parent_types text[] DEFAULT NULL, linked_types text[] DEFAULT NULL
) RETURNS void
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_namespace_ids bigint[] := wi._affected_namespaces(root_id);
BEGIN
    PERFORM wi._refuse_broken_hierarchy(actor, wi._items_of_types(v_namespace_ids, parent_types));
    PERFORM wi._require_allowed_links(
        actor, wi._links_of(wi._items_of_types(v_namespace_ids, linked_types)), 'in_use');
END
$$;

-- The types whose items are an end of every pair that the changes can break, in the section
-- `hierarchy` or `links`; with `types`, those whose widgets change. Of a restriction's two types
-- only the parent's or the source's will do, since the other end may be in another root.
CREATE FUNCTION wi._types_to_recheck(changes wi.configuration_change[], section text)
RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT t.name
        FROM unnest(changes) c, unnest(ARRAY[
            CASE WHEN c.before -> 'widgets' <> c.after -> 'widgets'
                OR c.before -> 'rolled_up' <> c.after -> 'rolled_up' THEN c.name END,
            c.before ->> 'parent_type', c.before ->> 'source_type',
            CASE c.before ->> 'link_type' WHEN 'relates_to' THEN c.before ->> 'target_type' END
        ]) t (name)
        WHERE c.section IN ('types', _types_to_recheck.section) AND t.name IS NOT NULL
        ORDER BY t.name);
END
$$;

CREATE FUNCTION wi._refuse_linked(actor bigint, namespace_ids bigint[], type text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._refuse_items(actor,
        ARRAY(
            SELECT id FROM unnest(wi._items_having(namespace_ids, 'type', type)) id
            WHERE EXISTS (SELECT FROM wi.work_item_links l WHERE id IN (l.source_id, l.target_id))),
        format('the type %s would have no linked_items widget, but items have links',
            wi._quote(type)),
        'Unlink them first.');
END
$$;

-- The types whose items' custom values a change can hide, bring back, respell or find missing.
CREATE FUNCTION wi._types_to_settle(change wi.configuration_change, all_types text[])
RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF change.section = 'types' THEN
        RETURN CASE WHEN (change.before -> 'widgets' ? 'custom_fields')
            <> (change.after -> 'widgets' ? 'custom_fields') THEN ARRAY[change.name] END;
    ELSIF change.section <> 'custom_fields' OR change.action = 'remove'
        OR change.before - '{description, default}'::text[]
            = change.after - '{description, default}'::text[]
    THEN
        RETURN NULL;
    ELSIF 'null' IN (change.before -> 'types', change.after -> 'types') THEN
        RETURN all_types;
    END IF;
    RETURN ARRAY(
        SELECT t FROM unnest(all_types) t
        WHERE change.before -> 'types' ? t OR change.after -> 'types' ? t);
END
$$;

-- What every change that can affect items calls last, with the configuration as it found it.
-- Refuses the change if items would break it; otherwise hides and restores their data to match.
CREATE FUNCTION wi._enforce_configuration(actor bigint, root_id bigint, before jsonb)
RETURNS wi.configuration_change[]
LANGUAGE plpgsql AS $$
DECLARE
    v_after jsonb := wi._configuration(root_id);
    v_changes wi.configuration_change[] := wi._configuration_changes(before, v_after);
    v_all_types text[] := ARRAY(SELECT jsonb_object_keys(v_after -> 'types'));
    v_change wi.configuration_change;
    v_rebuilt_types text[] := wi._types_to_recheck(v_changes, 'types');
    v_parent_types text[] := wi._types_to_recheck(v_changes, 'hierarchy');
    v_linked_types text[] := wi._types_to_recheck(v_changes, 'links');
    v_settled_types text[] := '{}'::text[];
    v_relist boolean := v_rebuilt_types <> '{}';
    v_namespace_ids bigint[];
    v_type text;
BEGIN
    PERFORM wi._check_statuses(root_id);
    PERFORM wi._adopt_configure_vaults(root_id);
    FOREACH v_change IN ARRAY v_changes LOOP
        v_settled_types := v_settled_types || wi._types_to_settle(v_change, v_all_types);
        CONTINUE WHEN v_change.action = 'add';
        CASE v_change.section
        WHEN 'types' THEN
            PERFORM wi._check_type_change(actor, root_id, v_change);
            v_relist := v_relist
                OR v_change.before -> 'availability' <> v_change.after -> 'availability';
        WHEN 'statuses' THEN
            PERFORM wi._check_status_change(actor, root_id, v_change);
            v_relist := v_relist OR v_change.before -> 'category' <> v_change.after -> 'category';
        WHEN 'custom_fields' THEN
            PERFORM wi._check_field_change(actor, root_id, v_change);
        ELSE
            NULL;
        END CASE;
    END LOOP;

    IF v_parent_types || v_linked_types <> '{}' THEN
        PERFORM wi._require_allowed_pairs(actor, root_id, v_parent_types, v_linked_types);
    END IF;
    IF v_rebuilt_types <> '{}' THEN
        v_namespace_ids := wi._configured_namespaces(root_id);
        PERFORM wi._refit_items(wi._items_of_types(v_namespace_ids, v_rebuilt_types));
        PERFORM wi._refresh_rollups(v_namespace_ids, v_rebuilt_types);
    END IF;
    FOREACH v_type IN ARRAY ARRAY(SELECT DISTINCT unnest(v_settled_types) ORDER BY 1) LOOP
        v_relist := wi._settle_custom_values(actor, root_id, v_type,
            wi._items_having(wi._affected_namespaces(root_id), 'type', v_type)) OR v_relist;
    END LOOP;
    IF v_relist THEN
        PERFORM wi._record_resync(actor, root_id, 'configuration');
    END IF;
    RETURN v_changes;
END
$$;
