CREATE FUNCTION wi._bad_import_record(record jsonb) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM wi._fail('invalid_argument',
        format('%s needs a known kind, and a key, project, id and order of at most 255 characters',
            coalesce(record ->> 'at', 'the record ' || wi._quote(record::text))),
        format('The kinds are: %s.', array_to_string(wi._import_kinds(), ', ')));
    RETURN NULL;
END
$$;

CREATE FUNCTION wi._import_kinds() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT '{
        export, scheme, project, user, member, label, milestone, iteration, field, item, end
    }'::text[]
$$;

CREATE FUNCTION wi._import_project_key(name text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT lower(name COLLATE wi.unicode) COLLATE "C" $$;

-- Starts every turn of an import, so that one index serves them all.
CREATE FUNCTION wi._import_turns(import_id bigint) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT import_id::text || ':' $$;

CREATE FUNCTION wi.add_import_records(actor bigint, import_id bigint, records jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_run wi.imports := wi._import(actor, import_id);
    v_records jsonb[] := wi._array('records', wi._required('records', records), 100000);
    -- Another mapping of users makes every record worth a second look.
    v_salt text := v_run.options::text;
BEGIN
    IF v_run.step IS DISTINCT FROM 'planning' THEN
        PERFORM wi._fail('invalid_argument', format('import %s has begun loading', import_id),
            'Add every record before the first advance_import.');
    END IF;

    INSERT INTO wi.import_records (import_id, number, kind, project, key, turn, at, digest, record)
    SELECT v_run.id, r.number, r.kind, r.project,
        CASE
            WHEN r.kind = ANY (wi._import_kinds()) AND r.key IS NOT NULL
                AND greatest(length(r.key), length(r.project), length(r.ordering),
                    length(r.record ->> 'id')) < 256
            THEN r.key ELSE wi._bad_import_record(r.given)
        END,
        CASE WHEN r.kind = 'item' THEN
            wi._import_turns(v_run.id) || coalesce(r.ordering, '~') || ' '
                || coalesce(lpad(to_hex(r.number), 13, '0'), '~')
                || lpad(to_hex(v_run.done + r.place), 9, '0')
        END,
        coalesce(r.given ->> 'at', r.kind || ' ' || wi._quote(r.key)),
        substr(sha256(convert_to(r.record::text || v_salt, 'UTF8')), 1, 16),
        r.record
    FROM (
        SELECT g.given, g.place, g.given ->> 'kind' AS kind, g.given ->> 'order' AS ordering,
            wi._import_project_key(coalesce(g.given ->> 'project', '')) AS project,
            CASE WHEN g.given ->> 'kind' = 'project'
                THEN wi._import_project_key(g.given ->> 'key') ELSE g.given ->> 'key' END AS key,
            CASE WHEN g.given ->> 'number' ~ '^[1-9][0-9]{0,14}$'
                THEN (g.given ->> 'number')::bigint END AS number,
            CASE WHEN jsonb_typeof(g.given) = 'object'
                THEN g.given - '{kind, at, order}'::text[] END AS record
        FROM unnest(v_records) WITH ORDINALITY g (given, place)
        OFFSET 0  -- Computes each column once.
    ) r;

    UPDATE wi.imports i SET done = i.done + cardinality(v_records) WHERE i.id = v_run.id;
END
$$;

COMMENT ON FUNCTION wi.add_import_records IS
    'Adds a JSON array of up to 100,000 records to an import. They may come in any order, in any '
    'number of calls. For the system actor only.';
