-- An event names no item that its reader may not read.

-- The keys of an event's data that hold the id of another item.
CREATE FUNCTION wi._item_id_fields() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT '{item_id, parent_id, moved_to_id, duplicated_to_id, promoted_to_epic_id}'::text[]
$$;

-- The ids that the data holds under those keys, as a plain value or as from and to.
CREATE FUNCTION wi._ids_in_event(data jsonb, fields text[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_field text;
    v_ids bigint[] := '{}'::bigint[];
BEGIN
    FOREACH v_field IN ARRAY fields LOOP
        IF jsonb_typeof(data -> v_field) = 'number' THEN
            v_ids := v_ids || (data ->> v_field)::bigint;
        ELSIF data ? v_field THEN
            v_ids := v_ids || (data -> v_field ->> 'from')::bigint
                || (data -> v_field ->> 'to')::bigint;
        END IF;
    END LOOP;
    RETURN array_remove(v_ids, NULL);
END
$$;

-- The data as it would be if only the `known` ids existed.
CREATE FUNCTION wi._without_unknown_ids(data jsonb, fields text[], known bigint[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_field text;
    v_side text;
BEGIN
    FOREACH v_field IN ARRAY fields LOOP
        IF jsonb_typeof(data -> v_field) = 'object' THEN
            FOREACH v_side IN ARRAY '{from, to}'::text[] LOOP
                IF (data -> v_field ->> v_side)::bigint <> ALL (known) THEN
                    data := jsonb_set(data, ARRAY[v_field, v_side], 'null');
                END IF;
            END LOOP;
            IF data -> v_field -> 'from' = data -> v_field -> 'to' THEN
                data := data - v_field;
            END IF;
        ELSIF (data ->> v_field)::bigint <> ALL (known) THEN
            data := data - v_field;
        END IF;
    END LOOP;
    RETURN data;
END
$$;

-- Those of the items that the actor may read, or could if they were as they were when deleted.
CREATE FUNCTION wi._known_item_ids(reader wi._feed_reader, ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_known bigint[];
BEGIN
    IF reader.audience = 'private' THEN
        RETURN ids;
    END IF;
    ids := ARRAY(SELECT DISTINCT unnest(ids));
    v_known := wi._readable_ids(reader.actor, ids);
    RETURN v_known || ARRAY(
        SELECT wanted.id
        FROM unnest(ids) wanted (id), LATERAL (
            SELECT e.action, e.namespace_id, e.insiders FROM wi.work_item_events e
            WHERE e.work_item_id = wanted.id ORDER BY e.era DESC, e.place DESC, e.id DESC LIMIT 1
        ) last
        WHERE wanted.id <> ALL (v_known) AND last.action = 'deleted' AND wi._may_read(
            (wi._namespace_access(reader.actor, reader.audience, last.namespace_id)).role,
            last.insiders IS NOT NULL, wi._involved(reader.actor, NULL, last.insiders)));
END
$$;
