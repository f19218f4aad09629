-- Who reads events, and of which subtree. `top` is all NULL for everything.
CREATE TYPE wi._feed_reader AS (
    actor bigint,
    audience wi.visibility,
    top wi.namespaces,
    low_key text COLLATE "C",
    high_key text COLLATE "C",
    member_of bigint[],
    owns_any boolean
);

CREATE FUNCTION wi._open_feed(actor bigint, namespace_id bigint) RETURNS wi._feed_reader
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_now timestamptz := statement_timestamp();
    v_reader wi._feed_reader;
BEGIN
    v_reader.actor := actor;
    v_reader.audience := wi._audience(actor);
    IF namespace_id IS NOT NULL THEN
        v_reader.top := wi._authorize_namespace(actor, namespace_id);
    END IF;
    v_reader.low_key := coalesce((v_reader.top).traversal_key, '');
    v_reader.high_key := coalesce(wi._subtree_end((v_reader.top).traversal_key), '~');
    SELECT coalesce(array_agg(m.namespace_id), '{}'),
        v_reader.audience = 'private' OR bool_or(m.role = 'owner')
    INTO v_reader.member_of, v_reader.owns_any
    FROM wi.members m WHERE m.user_id = actor AND m.expires_at > v_now;
    RETURN v_reader;
END
$$;

-- Up to `most` of the namespaces in the reader's subtree whose items it may read.
CREATE FUNCTION wi._feed_namespaces(reader wi._feed_reader, most integer) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF reader.audience = 'private' OR reader.member_of && (reader.top).traversal_ids THEN
        RETURN ARRAY(
            SELECT n.id FROM wi.namespaces n
            WHERE n.traversal_key >= reader.low_key AND n.traversal_key < reader.high_key
            LIMIT most);
    END IF;
    RETURN ARRAY(
        SELECT n.id
        FROM wi.namespaces joined, LATERAL (
            SELECT n.id FROM wi.namespaces n
            WHERE n.traversal_key >= joined.traversal_key
                AND n.traversal_key < wi._subtree_end(joined.traversal_key)
            LIMIT most
        ) n
        WHERE joined.id = ANY (reader.member_of)
            AND starts_with(joined.traversal_key, reader.low_key)
            AND NOT trim_array(joined.traversal_ids, 1) && reader.member_of
        UNION ALL
        SELECT n.id FROM wi.namespaces n
        WHERE n.traversal_key >= reader.low_key AND n.traversal_key < reader.high_key
            AND n.visibility <> 'private' AND NOT n.traversal_ids && reader.member_of
            AND wi._effective_role(reader.audience, NULL, n.visibility, n.items_members_only)
                IS NOT NULL
        LIMIT most);
END
$$;

-- {"namespace id": role} for those of the namespaces in the reader's subtree where it has one.
CREATE FUNCTION wi._feed_roles(reader wi._feed_reader, namespace_ids bigint[]) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT coalesce(jsonb_strip_nulls(jsonb_object_agg(
            n.id, (wi._namespace_access(reader.actor, reader.audience, n.id)).role)), '{}')
        FROM wi.namespaces n
        WHERE n.id = ANY (namespace_ids) AND starts_with(n.traversal_key, reader.low_key));
END
$$;

-- Whether those roles would let the actor read an item in that namespace with those insiders.
CREATE FUNCTION wi._could_read(actor bigint, roles jsonb, namespace_id bigint, insiders bigint[])
RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT wi._may_read((roles ->> namespace_id::text)::wi.role, insiders IS NOT NULL,
        wi._involved(actor, NULL, insiders))
$$;
