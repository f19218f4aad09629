-- A subtree that arrives in another root brings the definitions that its items use. The root only
-- gains by it: nothing that it has defined or forbidden changes, and no item's row is written
-- unless a widget that it has there brings hidden data back.

CREATE FUNCTION wi._refuse_clash(actor bigint, ids bigint[], what text, name text, how text)
RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._refuse_items(actor, ids,
        format('in the new root, the %s %s %s, which does not suit the items that would move',
            what, wi._quote(name), how),
        'Make the two roots agree first.');
END
$$;

CREATE FUNCTION wi._carry_statuses(
    actor bigint, namespace_ids bigint[], old_root_id bigint, new_root_id bigint
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_used record;
    v_there wi.work_item_statuses;
    v_hidden text[] := ARRAY(
        SELECT DISTINCT h.data ->> 'status'
        FROM wi.work_item_hidden_values h JOIN wi.work_items i ON i.id = h.work_item_id
        WHERE h.widget = 'status' AND i.namespace_id = ANY (namespace_ids));
BEGIN
    FOR v_used IN
        SELECT s.name, s.category, used.ids
        FROM unnest(wi._statuses(old_root_id)) WITH ORDINALITY s
        LEFT JOIN (
            SELECT i.status, array_agg(i.id) AS ids FROM wi.work_items i
            WHERE i.namespace_id = ANY (namespace_ids) AND i.status IS NOT NULL
            GROUP BY i.status
        ) used ON used.status = s.name
        WHERE used.ids IS NOT NULL OR s.root_namespace_id = ANY (namespace_ids)
            OR s.name = ANY (v_hidden)
        ORDER BY s.ordinality
    LOOP
        v_there := wi._find_status(new_root_id, v_used.name);
        IF v_there.id IS NULL THEN
            PERFORM wi._own_statuses(new_root_id);
            PERFORM wi._put_status(
                new_root_id, v_used.name, jsonb_build_object('category', v_used.category));
        ELSIF v_there.name <> v_used.name THEN
            PERFORM wi._refuse_clash(actor, v_used.ids, 'status', v_used.name,
                'is spelled ' || wi._quote(v_there.name));
        ELSIF wi._status_state(v_there.category) <> wi._status_state(v_used.category) THEN
            PERFORM wi._refuse_clash(actor, v_used.ids, 'status', v_used.name,
                'means ' || wi._status_state(v_there.category));
        END IF;
    END LOOP;
END
$$;

-- Checks items against the type of the same name in their new root. A built-in type that the root
-- has left alone gains the widgets that they hold data of.
CREATE FUNCTION wi._join_type(actor bigint, ids bigint[], root_id bigint, name text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_type wi._item_type := wi._type(root_id, name);
    v_untouched boolean := (wi._find_type(root_id, name)).root_namespace_id IS NULL;
    v_need record;
BEGIN
    IF v_type.name <> name THEN
        PERFORM wi._refuse_clash(actor, ids, 'type', name, 'is spelled ' || wi._quote(v_type.name));
    END IF;
    FOR v_need IN
        SELECT w AS widget, array_agg(i.id) AS ids
        FROM wi.work_items i, unnest(wi._widgets_in_use(i) || ARRAY[
            CASE WHEN i.parent_id IS NOT NULL
                OR (SELECT true FROM wi.work_items c WHERE c.parent_id = i.id LIMIT 1)
                THEN 'hierarchy' END,
            (SELECT 'linked_items' FROM wi.work_item_links l
                WHERE i.id IN (l.source_id, l.target_id) LIMIT 1),
            (SELECT 'custom_fields' FROM wi.work_item_custom_values v
                WHERE v.work_item_id = i.id LIMIT 1)]) w
        WHERE i.id = ANY (_join_type.ids)
            AND (w <> ALL (v_type.widgets) OR w = 'weight' AND w = ANY (v_type.rolled_up))
        GROUP BY w ORDER BY w
    LOOP
        IF NOT v_untouched OR v_need.widget = ANY (v_type.widgets) THEN
            PERFORM wi._refuse_clash(actor, v_need.ids, 'type', name,
                format('holds no %s of its own', v_need.widget));
        END IF;
        PERFORM wi._put_type(root_id, name,
            jsonb_build_object('add_widgets', ARRAY[v_need.widget]));
    END LOOP;
END
$$;

-- Returns the types that it copied. `pairs` are the restrictions in use, as a scheme lists them.
CREATE FUNCTION wi._carry_types(
    actor bigint, namespace_ids bigint[], old_root_id bigint, new_root_id bigint, pairs jsonb
) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    v_theirs jsonb := wi._configuration(old_root_id) -> 'types';
    v_ours jsonb := wi._configuration(new_root_id) -> 'types';
    v_copied text[] := '{}'::text[];
    v_type record;
    v_ids bigint[];
BEGIN
    FOR v_type IN
        SELECT t.key AS name, t.value AS definition FROM jsonb_each(v_theirs) t
        WHERE t.value IS DISTINCT FROM v_ours -> t.key
    LOOP
        v_ids := wi._items_having(namespace_ids, 'type', v_type.name);
        IF (wi._find_type(new_root_id, v_type.name)).id IS NOT NULL THEN
            PERFORM wi._join_type(actor, v_ids, new_root_id, v_type.name);
            IF (wi._type(new_root_id, v_type.name)).groups_only THEN
                PERFORM wi._refuse_in_projects(actor, namespace_ids, v_type.name);
            END IF;
        ELSIF v_ids <> '{}' OR old_root_id = ANY (namespace_ids) OR jsonb_path_exists(pairs,
            '$[*] ? (@.child_type == $name || @.target_type == $name)',
            jsonb_build_object('name', v_type.name))
        THEN
            IF wi._status_state((wi._find_status(
                new_root_id, v_type.definition ->> 'default_status')).category)
                IS DISTINCT FROM 'opened'
            THEN
                v_type.definition := v_type.definition - 'default_status';
            END IF;
            PERFORM wi._put_type(new_root_id, v_type.name,
                wi._scheme_entry(('add', 'types', v_type.name, NULL, v_type.definition)) - 'name');
            v_copied := v_copied || v_type.name;
        END IF;
    END LOOP;
    RETURN v_copied;
END
$$;

CREATE FUNCTION wi._carry_custom_fields(
    actor bigint, namespace_ids bigint[], old_root_id bigint, new_root_id bigint
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_field wi.custom_fields;
    v_there wi.custom_fields;
    v_ids bigint[];
    v_used record;
    v_hidden record;
    v_before wi.custom_fields[] :=
        ARRAY(SELECT f FROM wi.custom_fields f WHERE f.root_namespace_id = new_root_id);
BEGIN
    FOR v_field IN
        SELECT f.* FROM wi.custom_fields f WHERE f.root_namespace_id = old_root_id ORDER BY f.key
    LOOP
        v_ids := wi._items_having(namespace_ids, 'field', v_field.key);
        SELECT array_agg(i.id) AS ids, array_agg(DISTINCT i.type) AS types,
            array_agg(DISTINCT v.value) FILTER (WHERE v_field.options IS NOT NULL) AS options
        INTO v_used
        FROM wi.work_item_custom_values v, LATERAL (
            SELECT i.id, i.type FROM wi.work_items i WHERE i.id = v.work_item_id LIMIT 1) i
        -- IS TRUE keeps it from the field's index, which has every root's values.
        WHERE v.work_item_id = ANY (v_ids) AND (v.field_key = v_field.key) IS TRUE;
        SELECT count(*) > 0 AS held,
            array_agg(DISTINCT v) FILTER (WHERE v #>> '{}' = ANY (v_field.options)) AS options
        INTO v_hidden
        FROM wi.work_item_hidden_custom_values h, unnest(h.held) v
        WHERE h.work_item_id = ANY (v_ids) AND (h.field_key = v_field.key) IS TRUE;
        v_there := wi._find_custom_field(new_root_id, v_field.name);
        IF v_there.options IS NOT NULL AND v_hidden.options IS NOT NULL THEN
            PERFORM wi._put_custom_field(new_root_id, v_field.name,
                jsonb_build_object('add_options', v_hidden.options));
        END IF;
        CONTINUE WHEN v_used.ids IS NULL
            AND (v_there.id IS NOT NULL
                OR old_root_id <> ALL (namespace_ids) AND NOT v_hidden.held);

        IF v_there.id IS NULL THEN
            -- Neither required nor with a default: that would bind the root's own items.
            PERFORM wi._put_custom_field(new_root_id, v_field.name, jsonb_build_object(
                'kind', v_field.kind, 'options', v_field.options,
                'description', v_field.description,
                'types', CASE WHEN v_field.types IS NOT NULL THEN ARRAY(
                    SELECT t FROM unnest(v_field.types) t
                    WHERE (wi._find_type(new_root_id, t)).id IS NOT NULL) END));
        ELSIF v_there.kind <> v_field.kind THEN
            PERFORM wi._refuse_clash(actor, v_used.ids, 'field', v_field.name,
                'is of the kind ' || v_there.kind);
        ELSIF v_there.required AND NOT v_used.types <@ v_there.types THEN
            PERFORM wi._refuse_clash(actor, v_used.ids, 'field', v_field.name,
                'is required, and for other types');
        ELSE
            PERFORM wi._put_custom_field(new_root_id, v_field.name, jsonb_build_object(
                'add_options', v_used.options,
                'types', CASE WHEN v_there.types IS NOT NULL
                    THEN ARRAY(SELECT DISTINCT unnest(v_there.types || v_used.types)) END));
        END IF;
    END LOOP;

    PERFORM wi._adopt_configure_vaults(new_root_id);
    IF EXISTS (SELECT FROM wi.custom_fields f WHERE f.root_namespace_id = new_root_id) THEN
        PERFORM wi._settle_custom_values(actor, new_root_id, i.type, array_agg(i.id))
        FROM wi.work_items i WHERE i.namespace_id = ANY (namespace_ids) GROUP BY i.type;
        PERFORM wi._restore_awaited_values(actor, new_root_id, ARRAY(
            SELECT f FROM wi.custom_fields f
            WHERE f.root_namespace_id = new_root_id AND f <> ALL (v_before)));
    END IF;
END
$$;

-- The pairs of types whose restriction the root of these items has to supply.
CREATE FUNCTION wi._pairs_in_use(ids bigint[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN to_jsonb(ARRAY(
        SELECT jsonb_build_object('child_type', c.type,
            'parent_type', (SELECT p.type FROM wi.work_items p WHERE p.id = c.parent_id))
        FROM wi.work_items c WHERE c.parent_id = ANY (ids)
        UNION
        SELECT jsonb_build_object('link_type', l.link_type,
            'source_type', (SELECT s.type FROM wi.work_items s WHERE s.id = l.source_id),
            'target_type', (SELECT t.type FROM wi.work_items t WHERE t.id = l.target_id))
        FROM wi.work_item_links l WHERE l.source_id = ANY (ids)));
END
$$;

-- Copies the restrictions that are in use or concern a copied type, where the new root has both
-- types and says nothing about the pair.
CREATE FUNCTION wi._carry_restrictions(
    old_root_id bigint, new_root_id bigint, pairs jsonb, copied_types text[]
) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_types text[] := ARRAY(SELECT t.name FROM unnest(wi._type_definitions(new_root_id)) t);
BEGIN
    PERFORM wi._put_hierarchy_restriction(new_root_id, r.parent_type, r.child_type, true,
        to_jsonb(r) - '{parent_type, child_type}'::text[])
    FROM unnest(wi._hierarchy_restrictions(old_root_id)) r
    WHERE ARRAY[r.parent_type, r.child_type] <@ v_types
        AND (ARRAY[r.parent_type, r.child_type] && copied_types OR pairs @> jsonb_build_array(
            to_jsonb(r) - '{maximum_depth, cross_hierarchy_enabled}'::text[]))
        AND NOT EXISTS (
            SELECT FROM wi.work_item_hierarchy_restrictions there
            WHERE there.parent_type = r.parent_type AND there.child_type = r.child_type
                AND coalesce(there.root_namespace_id, 0) IN (0, new_root_id));

    PERFORM wi._put_link_restriction(
        new_root_id, r.source_type, r.target_type, to_jsonb(r.link_type), true)
    FROM unnest(wi._link_restrictions(old_root_id)) r
    WHERE ARRAY[r.source_type, r.target_type] <@ v_types
        AND (ARRAY[r.source_type, r.target_type] && copied_types OR pairs @> jsonb_build_array(r))
        AND NOT EXISTS (
            SELECT FROM wi.work_item_related_link_restrictions there
            WHERE there.source_type = r.source_type AND there.target_type = r.target_type
                AND there.link_type = r.link_type::wi.link_type
                AND coalesce(there.root_namespace_id, 0) IN (0, new_root_id));
END
$$;

-- Called once the subtree has its new paths. The caller holds the subtree and the new root's row,
-- and checks parents and links afterwards.
CREATE FUNCTION wi._carry_configuration(actor bigint, was wi.namespaces, now_is wi.namespaces)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_hint text;
    v_before jsonb := wi._configuration(now_is.root_id);
    v_namespace_ids bigint[];
    v_ids bigint[];
    v_pairs jsonb;
    v_copied_types text[];
BEGIN
    IF now_is.id = now_is.root_id THEN
        PERFORM wi._put_scheme(now_is.root_id, wi._scheme(was.root_id));
    ELSIF wi._configuration(was.root_id) <> v_before THEN
        -- A later change of that root's configuration, from an older snapshot, fails with 40001.
        UPDATE wi.namespaces n SET revision = n.revision + 1 WHERE n.id = now_is.root_id;
        v_namespace_ids := wi._configured_namespaces(now_is.id);
        v_ids := wi._items_in(v_namespace_ids);
        v_pairs := wi._pairs_in_use(v_ids);
        PERFORM wi._carry_statuses(actor, v_namespace_ids, was.root_id, now_is.root_id);
        v_copied_types :=
            wi._carry_types(actor, v_namespace_ids, was.root_id, now_is.root_id, v_pairs);
        PERFORM wi._carry_restrictions(was.root_id, now_is.root_id, v_pairs, v_copied_types);
        PERFORM wi._carry_custom_fields(actor, v_namespace_ids, was.root_id, now_is.root_id);
        IF wi._configuration(now_is.root_id) <> v_before THEN
            PERFORM wi._authorize_namespace(actor, now_is.root_id, 'maintainer',
                'bring types, statuses, fields or restrictions into a root');
        END IF;
        PERFORM wi._refit_items(ARRAY(
            SELECT DISTINCT h.work_item_id FROM wi.work_item_hidden_values h
            WHERE h.work_item_id = ANY (v_ids)));
    END IF;
    IF now_is.id = was.root_id THEN
        PERFORM wi._clear_configuration(was.root_id);
    END IF;
-- A refusal undoes the move, so it must name the items by the paths that they keep.
EXCEPTION WHEN SQLSTATE 'WI024' THEN
    GET STACKED DIAGNOSTICS v_hint = PG_EXCEPTION_HINT;
    PERFORM wi._fail('in_use',
        replace(replace(SQLERRM, ' ' || now_is.path || '/', ' ' || was.path || '/'),
            ' ' || now_is.path || '#', ' ' || was.path || '#'),
        nullif(v_hint, ''));
END
$$;
