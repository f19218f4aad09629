CREATE FUNCTION wi._require_available(item_type wi._item_type) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF item_type.availability <> 'available' THEN
        PERFORM wi._fail('type_rule', format('the type %s is %s, so it cannot be created',
            wi._quote(item_type.name), item_type.availability));
    END IF;
END
$$;

-- A new item before any field is applied. Refuses a namespace or type that the actor may not use.
CREATE FUNCTION wi._blank_item(
    actor bigint, namespace wi.namespaces, role wi.role, item_type wi._item_type
) RETURNS wi._item_access
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_item wi.work_items;
BEGIN
    IF role < 'reporter' AND item_type.name NOT IN ('issue', 'task') THEN
        PERFORM wi._require_role(actor, role, 'reporter', 'create this type');
    ELSIF item_type.availability <> 'available' THEN
        PERFORM wi._require_available(item_type);
    END IF;
    v_item.namespace_id := namespace.id;
    v_item.root_namespace_id := namespace.root_id;
    v_item.traversal_ids := namespace.traversal_ids;
    v_item.traversal_key := namespace.traversal_key;
    v_item.type := item_type.name;
    v_item.state := 'opened'::wi.state;
    v_item.status := CASE WHEN 'status' = ANY (item_type.widgets) THEN item_type.default_status END;
    v_item.confidential := false;
    v_item.lock_version := 0;
    v_item.labels := '{}';
    v_item.assignee_ids := '{}';
    v_item.author_id := nullif(actor, wi.system_actor());
    v_item.updated_by_id := actor;
    v_item.created_at := statement_timestamp();
    v_item.updated_at := v_item.created_at;
    RETURN (v_item, namespace, role, true);
END
$$;

-- The rows that the requests describe, without ids, and their descriptions.
CREATE FUNCTION wi._requested_items(
    actor bigint, audience wi.visibility, namespace_ids bigint[], requests jsonb[],
    OUT items wi.work_items[], OUT descriptions text[], OUT customs jsonb[]
)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_place integer;
    v_access record;
    v_type wi._item_type;
    v_type_key text;
    v_types wi._item_type[];
    v_type_keys text[];
    v_blank wi._item_access;
    v_request jsonb;
    v_hint text;
BEGIN
    FOR v_index IN 1..cardinality(requests) LOOP
        v_place := v_index;
        v_request := requests[v_index];
        -- Neighbours in a batch mostly share their namespace and type.
        IF (namespace_ids[v_index] = (v_blank.item).namespace_id
            AND v_request -> 'type' = requests[v_index - 1] -> 'type') IS NOT TRUE
        THEN
            v_access := wi._namespace_access(actor, audience, namespace_ids[v_index]);
            IF (v_access.namespace).id IS NULL THEN
                PERFORM wi._namespace_not_found(namespace_ids[v_index]::text);
            ELSIF actor IS NULL OR v_access.role IS NULL THEN
                PERFORM wi._require_role(actor, v_access.role, 'guest', 'create items');
            END IF;
            v_type_key := concat((v_access.namespace).root_id, ' ', v_request -> 'type');
            v_type := v_types[array_position(v_type_keys, v_type_key)];
            IF v_type.name IS NULL THEN
                v_type := wi._type((v_access.namespace).root_id,
                    wi._required('type', wi._text('type', v_request -> 'type', 1024)));
                v_types := v_types[:49] || v_type;
                v_type_keys := v_type_keys[:49] || v_type_key;
            END IF;
            v_blank := wi._blank_item(actor, v_access.namespace, v_access.role, v_type);
        END IF;
        items[v_index] := wi._apply_fields(actor, v_blank, v_type,
            '{"title": null}' || v_request - '{namespace_id, type, idempotency_key}'::text[]);
        IF v_type.groups_only OR v_type.rolled_up <> '{}' THEN
            PERFORM wi._check_against_type(items[v_index], v_type, v_blank.namespace);
        END IF;
        descriptions[v_index] := nullif(wi._text('description', v_request -> 'description'), '');
        IF v_type.prefilled OR v_request ? 'custom' THEN
            customs[v_index] := wi._custom_edits(actor, v_blank, v_type, v_request -> 'custom');
        END IF;
    END LOOP;
-- Only to say which request was bad. Nothing is written here, so it uses no transaction id.
EXCEPTION WHEN SQLSTATE 'WI000' THEN
    IF cardinality(requests) = 1 THEN
        RAISE;
    END IF;
    GET STACKED DIAGNOSTICS v_hint = PG_EXCEPTION_HINT;
    PERFORM wi._fail((SELECT e.name FROM wi.error_codes e WHERE e.code = SQLSTATE),
        format('item %s: %s', v_place, SQLERRM), nullif(v_hint, ''));
END
$$;

-- Whether the running trigger was fired by wi._insert_items itself. Its rows have their path,
-- number and description, and were checked against their type, so the triggers need not repeat it.
CREATE FUNCTION wi._inserting_checked_items() RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT (current_setting('pywi.checked_depth', true) = pg_trigger_depth()::text) IS TRUE
$$;

-- The setting lasts for this one statement: an error undoes it along with the rest.
CREATE FUNCTION wi._insert_items(items wi.work_items[], descriptions text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_depth text := set_config('pywi.checked_depth', (pg_trigger_depth() + 1)::text, true);
BEGIN
    WITH inserted AS (INSERT INTO wi.work_items SELECT * FROM unnest(items))
    INSERT INTO wi.work_item_descriptions (work_item_id, root_namespace_id, title, description)
    SELECT i.id, i.root_namespace_id, i.title, descriptions[i.ordinality]
    FROM unnest(items) WITH ORDINALITY i;
    v_depth := set_config('pywi.checked_depth', '', true);
END
$$;

-- The one path by which items are created. Returns their ids in the order of the requests.
CREATE FUNCTION wi._create_items(actor bigint, requests jsonb[]) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    v_audience wi.visibility := wi._audience(actor);
    v_namespace_ids bigint[] := '{}'::bigint[];
    v_parent_ids bigint[] := wi._requested_parents(requests);
    v_keys text[] := '{}'::text[];
    v_request jsonb;
    v_requested record;
    v_items wi.work_items[];
    v_descriptions text[];
    v_ids bigint[];
    v_earlier record;
    v_first integer[];
    v_item wi.work_items;
    v_new wi.work_items[] := '{}'::wi.work_items[];
    v_new_descriptions text[] := '{}'::text[];
    v_customs jsonb[];
    v_new_customs jsonb[] := '{}'::jsonb[];
    v_new_requests jsonb[] := '{}'::jsonb[];
BEGIN
    FOREACH v_request IN ARRAY requests LOOP
        v_namespace_ids := v_namespace_ids || wi._required('namespace_id',
            wi._id('namespace_id', wi._object('each item', v_request) -> 'namespace_id'));
        v_keys := v_keys || wi._text('idempotency_key', v_request -> 'idempotency_key', 255);
    END LOOP;
    PERFORM wi._lock_namespaces(v_namespace_ids || wi._namespaces_of(v_parent_ids));
    v_requested := wi._requested_items(actor, v_audience, v_namespace_ids, requests);
    v_items := v_requested.items;
    v_descriptions := v_requested.descriptions;
    v_customs := v_requested.customs;

    -- Otherwise taking the numbers is the first that needs the counters.
    IF v_parent_ids <> '{}' OR array_remove(v_keys, NULL) <> '{}' THEN
        PERFORM wi._lock_counters(v_namespace_ids);
    END IF;
    IF v_parent_ids <> '{}' THEN
        PERFORM wi._lock_items(v_parent_ids);
        PERFORM wi._authorize_items(actor, v_parent_ids);  -- One may have gone during the wait.
    END IF;
    IF array_remove(v_keys, NULL) <> '{}' THEN
        v_earlier := wi._earlier_requests(actor, v_namespace_ids, v_keys, requests);
        v_ids := v_earlier.ids;
        v_first := v_earlier.first_places;
    END IF;

    FOR v_index IN 1..cardinality(requests) LOOP
        IF v_first[v_index] < v_index THEN
            v_ids[v_index] := v_ids[v_first[v_index]];
        ELSIF v_ids[v_index] IS NULL THEN
            v_item := v_items[v_index];
            v_item.id := nextval('wi.work_items_id_seq'::regclass);
            v_ids[v_index] := v_item.id;
            v_new := v_new || v_item;
            v_new_descriptions := v_new_descriptions || v_descriptions[v_index];
            v_new_customs := v_new_customs || v_customs[v_index];
            v_new_requests := v_new_requests || requests[v_index];
        END IF;
    END LOOP;

    IF cardinality(v_new) > 0 THEN
        v_new := wi._take_numbers(v_new);
        PERFORM wi._insert_items(v_new, v_new_descriptions);
        IF v_customs IS NOT NULL THEN
            PERFORM wi._create_custom_values(actor, v_new, v_new_customs);
        END IF;
        PERFORM wi._track_items(actor, 'users_creating_work_items', v_new);
        IF v_first IS NOT NULL THEN
            PERFORM wi._remember_requests(actor, v_new, v_new_requests);
        END IF;
    END IF;
    RETURN v_ids;
END
$$;

CREATE FUNCTION wi.create_items(actor bigint, items jsonb) RETURNS SETOF bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_requests jsonb[] := wi._array('items', wi._required('items', items), 100000);
    v_ids bigint[] := wi._create_items(actor, v_requests);
BEGIN
    RETURN QUERY SELECT unnest(v_ids);
END
$$;

COMMENT ON FUNCTION wi.create_items IS
    'Creates up to 100,000 items, all or none, and returns their ids in input order, which is also '
    'the order of their numbers. Each element is the fields of create_item plus namespace_id, '
    'type and title.';
