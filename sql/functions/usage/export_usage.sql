-- The portable form of a sketch. Its version names the hash, the buckets and the ranks.
CREATE FUNCTION wi._sketch_to_json(sketch wi._sketch) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_flat wi._sketch := wi._sketch_flatten(sketch);
BEGIN
    IF v_flat.floor IS NULL THEN
        RETURN jsonb_build_object('version', 1, 'tokens', v_flat.tokens);
    END IF;
    -- varbit_send puts a length of four bytes before the bits.
    RETURN jsonb_build_object('version', 1, 'floor', v_flat.floor, 'planes', ARRAY(
        SELECT encode(substr(varbit_send(p.bits), 5), 'hex')
        FROM unnest(v_flat.planes[v_flat.floor + 1:]) WITH ORDINALITY p (bits, position)
        ORDER BY p.position));
END
$$;

CREATE FUNCTION wi._sketch_from_json(sketch jsonb) RETURNS wi._sketch
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_element jsonb;
    v_tokens integer[] := '{}'::integer[];
    v_floor integer;
    v_planes bit varying[];
    v_hex text;
BEGIN
    PERFORM wi._object('a sketch', sketch, CASE
        WHEN sketch ? 'tokens' THEN '{version, tokens}'::text[] ELSE '{version, floor, planes}'
    END);
    IF sketch -> 'version' IS DISTINCT FROM '1' THEN
        PERFORM wi._bad_value('a sketch''s version', sketch -> 'version', '1');
    END IF;
    IF sketch ? 'tokens' THEN
        FOREACH v_element IN ARRAY
            wi._array('tokens', wi._required('tokens', nullif(sketch -> 'tokens', 'null')), 512)
        LOOP
            v_tokens := v_tokens || wi._required(
                'a token', wi._integer('a token', v_element, 1 << 20, (32 << 20) - 1));
            IF v_element::integer & 1048575 >= 1024000 THEN
                PERFORM wi._bad_value('a token', v_element, 'in one of the 64,000 buckets');
            END IF;
        END LOOP;
        RETURN wi._sketch_union(ARRAY[wi._sketch_of(v_tokens)]);
    END IF;

    v_floor := wi._required('floor', wi._integer('floor', sketch -> 'floor', 0, 30));
    v_planes := array_fill(NULL::bit varying, ARRAY[v_floor]);
    FOREACH v_element IN ARRAY wi._array('planes', sketch -> 'planes', 31 - v_floor) LOOP
        v_hex := wi._text('a plane', v_element, 16000);
        IF length(v_hex) <> 16000 OR v_hex ~ '[^0-9a-f]' THEN
            PERFORM wi._bad_value('a plane', v_element, '16,000 hexadecimal digits');
        END IF;
        v_planes := array_append(v_planes, nullif(('x' || v_hex)::bit varying, 0::bit(64000)));
    END LOOP;
    IF v_planes[v_floor + 1] IS NULL THEN
        PERFORM wi._fail('invalid_argument',
            'a sketch needs tokens, or a first plane that has users');
    END IF;
    RETURN ('{}'::integer[], v_floor, '{}'::bigint[], v_planes);
END
$$;

CREATE FUNCTION wi.export_usage(
    actor bigint, name text, first_day date, last_day date, root_namespace_id bigint DEFAULT NULL
) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._require_system(actor, 'export usage sketches');
    RETURN wi._sketch_to_json(wi._usage_sketch(name, first_day, last_day, root_namespace_id));
END
$$;

COMMENT ON FUNCTION wi.export_usage(bigint, text, date, date, bigint) IS
'The sketch behind unique_users, as JSON that merge_sketches, sketch_users and import_usage take '
'in any install. It holds hashes, not ids, but its holder can test a guessed id. '
'System actor only.';
