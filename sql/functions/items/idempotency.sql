CREATE FUNCTION wi._request_hash(request jsonb) RETURNS bytea
LANGUAGE sql STABLE AS $$ SELECT sha256(convert_to((request - 'namespace_id')::text, 'UTF8')) $$;

-- For each request: the item that an earlier call made for its key, and the place of the first
-- request in this call with the same key. The caller holds the namespaces' counters.
CREATE FUNCTION wi._earlier_requests(
    actor bigint, namespace_ids bigint[], keys text[], requests jsonb[],
    OUT ids bigint[], OUT first_places integer[]
)
LANGUAGE plpgsql AS $$
DECLARE
    v_misused text;
BEGIN
    SELECT array_agg(r.item_id ORDER BY r.place),
        array_agg(CASE WHEN r.key IS NOT NULL THEN r.first_place END ORDER BY r.place),
        min(r.key) FILTER (WHERE r.hash <> r.first_hash)
    INTO ids, first_places, v_misused
    FROM (
        SELECT given.place, given.key, k.work_item_id AS item_id,
            wi._request_hash(given.request) AS hash,
            first_value(given.place) OVER same_key AS first_place,
            coalesce(k.request_hash, wi._request_hash(first_value(given.request) OVER same_key))
                AS first_hash
        FROM unnest(namespace_ids, keys, requests)
            WITH ORDINALITY AS given (namespace_id, key, request, place)
        LEFT JOIN wi.idempotency_keys k ON k.namespace_id = given.namespace_id
            AND k.actor_id = actor AND k.key = given.key
        WINDOW same_key AS (PARTITION BY given.namespace_id, given.key ORDER BY given.place)
    ) r;

    IF v_misused IS NOT NULL THEN
        PERFORM wi._fail('idempotency_conflict',
            format('the idempotency key %s was first used for another item', wi._quote(v_misused)),
            'Repeat the call unchanged, or use a new key.');
    END IF;
END
$$;

CREATE FUNCTION wi._remember_requests(actor bigint, items wi.work_items[], requests jsonb[])
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO wi.idempotency_keys (namespace_id, actor_id, work_item_id, key, request_hash)
    SELECT i.namespace_id, actor, i.id, requests[i.ordinality] ->> 'idempotency_key',
        wi._request_hash(requests[i.ordinality])
    FROM unnest(items) WITH ORDINALITY i
    WHERE requests[i.ordinality] ->> 'idempotency_key' IS NOT NULL;
END
$$;
