-- Whether updating just these items is refused with that message. Nothing is kept.
CREATE FUNCTION wi._refused_alike(actor bigint, ids bigint[], fields jsonb[], message text)
RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wi._update_items(actor, ids, fields);
    RAISE SQLSTATE 'WIUND';
EXCEPTION WHEN SQLSTATE 'WI000' THEN
    RETURN SQLSTATE <> 'WIUND' AND SQLERRM = message;
END
$$;

-- The item whose fields give that message by themselves; NULL if it takes several. Halving finds it
-- wherever the rule is checked, in a trigger too, for about the cost of the call itself.
CREATE FUNCTION wi._refused_item(actor bigint, ids bigint[], fields jsonb[], message text)
RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_low integer := 1;
    v_high integer := cardinality(ids);
    v_middle integer;
BEGIN
    WHILE v_low < v_high LOOP
        v_middle := (v_low + v_high) / 2;
        IF wi._refused_alike(actor, ids[v_low:v_middle], fields[v_low:v_middle], message) THEN
            v_high := v_middle;
        ELSE
            v_low := v_middle + 1;
        END IF;
    END LOOP;
    RETURN CASE WHEN wi._refused_alike(actor, ids[v_low:v_low], fields[v_low:v_low], message)
        THEN ids[v_low] END;
END
$$;

CREATE FUNCTION wi._update_many(actor bigint, ids bigint[], fields jsonb[]) RETURNS SETOF integer
LANGUAGE plpgsql AS $$
DECLARE
    v_repeated bigint := (SELECT id FROM unnest(ids) id GROUP BY id HAVING count(id) > 1 LIMIT 1);
    v_versions integer[];
    v_refused bigint;
    v_hint text;
BEGIN
    PERFORM wi._audience(actor);
    IF v_repeated IS NOT NULL THEN
        PERFORM wi._fail('invalid_argument', format('item %s is given more than once', v_repeated));
    END IF;
    BEGIN
        v_versions := wi._update_items(actor, ids, fields);
    EXCEPTION WHEN SQLSTATE 'WI000' THEN
        GET STACKED DIAGNOSTICS v_hint = PG_EXCEPTION_HINT;
        IF NOT coalesce(substring(SQLERRM FROM '^item ([0-9]+) ') = ANY (ids::text[]), false) THEN
            v_refused := wi._refused_item(actor, ids, fields, SQLERRM);
        END IF;
        IF v_refused IS NULL THEN
            RAISE;
        END IF;
        PERFORM wi._fail((SELECT e.name FROM wi.error_codes e WHERE e.code = SQLSTATE),
            format('item %s: %s', v_refused, SQLERRM), nullif(v_hint, ''));
    END;
    RETURN QUERY SELECT unnest(v_versions);
END
$$;

CREATE FUNCTION wi.update_items(actor bigint, items jsonb) RETURNS SETOF integer
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := '{}'::bigint[];
    v_fields jsonb[] := '{}'::jsonb[];
    v_request jsonb;
BEGIN
    FOREACH v_request IN ARRAY wi._array('items', wi._required('items', items), 10000) LOOP
        v_ids := v_ids
            || wi._required('id', wi._id('id', wi._object('each item', v_request) -> 'id'));
        v_fields := v_fields || (v_request - 'id');
    END LOOP;
    RETURN QUERY SELECT * FROM wi._update_many(actor, v_ids, v_fields);
END
$$;

COMMENT ON FUNCTION wi.update_items IS
    'Changes up to 10,000 items, all or none, and returns their lock versions in input order. Each '
    'element is the fields of update_item plus id. Rules between items are checked on the result '
    'of the whole call.';

CREATE FUNCTION wi.bulk_update_items(actor bigint, ids bigint[], fields jsonb)
RETURNS SETOF integer
LANGUAGE plpgsql AS $$
DECLARE
    v_ids bigint[] := wi._ids('ids', to_jsonb(wi._required('ids', ids)), 10000);
BEGIN
    IF octet_length(fields::text)::bigint * cardinality(v_ids) > 256 * 1024 * 1024 THEN
        PERFORM wi._fail('limit_exceeded',
            'the fields, once for each item, come to more than the limit of 256 MiB');
    END IF;
    RETURN QUERY
    SELECT * FROM wi._update_many(actor, v_ids, array_fill(fields, ARRAY[cardinality(v_ids)]));
END
$$;

COMMENT ON FUNCTION wi.bulk_update_items IS
    'Applies the same fields to up to 10,000 items, all or none, and returns their lock versions '
    'in input order. See update_items.';
