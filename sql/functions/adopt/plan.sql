-- The foreign keys that point at the tables of items, or that those have themselves.
CREATE FUNCTION wi._adopt_foreign_keys()
RETURNS TABLE (name text, owner regclass, target regclass, source text, outgoing boolean,
    by_key boolean, definition text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH sources AS (
        SELECT s.name, s.key, wi._adopt_legacy_name(s.name)::regclass::oid AS relation
        FROM wi.adoption_sources s
    )
    SELECT k.conname::text, k.conrelid::regclass, k.confrelid::regclass, s.name,
        k.conrelid IN (SELECT relation FROM sources),
        k.confkey = ARRAY(SELECT c.place FROM wi._adopt_columns(k.confrelid) c
            WHERE c.name = s.key),
        pg_get_constraintdef(k.oid)
    FROM pg_constraint k LEFT JOIN sources s ON s.relation = k.confrelid
    WHERE k.contype = 'f' AND k.conparentid = 0
        AND (s.name IS NOT NULL OR k.conrelid IN (SELECT relation FROM sources))
$$;

-- Users' views over the tables of items.
CREATE FUNCTION wi._adopt_dependent_views()
RETURNS TABLE (name regclass, kind "char", options text[])
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT v.oid::regclass, v.relkind, v.reloptions
    FROM wi.adoption_sources s
    JOIN pg_depend d ON d.refobjid = wi._adopt_legacy_name(s.name)::regclass
        AND d.classid = 'pg_rewrite'::regclass
    JOIN pg_rewrite r ON r.oid = d.objid
    JOIN pg_class v ON v.oid = r.ev_class
    WHERE v.relnamespace <> to_regnamespace(quote_ident(wi._adoption_schema()))
$$;

-- What a cutover would break or expose. It refuses while there is any.
CREATE FUNCTION wi._adopt_obstacles() RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT o.what
    FROM wi.adoption_sources s
    JOIN pg_class c ON c.oid = wi._adopt_legacy_name(s.name)::regclass
    CROSS JOIN LATERAL (
        SELECT format('%s has row-level security, which a view cannot keep', s.name)
        WHERE c.relrowsecurity
        UNION ALL
        SELECT format('%s is partitioned or inherited from', s.name) WHERE c.relhassubclass
        UNION ALL
        SELECT format('%s is in a publication, which a view cannot be', s.name)
        WHERE EXISTS (SELECT FROM pg_publication_rel p WHERE p.prrelid = c.oid)
        UNION ALL
        SELECT format('the columns of %s changed after the start; abort and start again', s.name)
        WHERE s.columns <> ARRAY(SELECT a.name || ' ' || a.type FROM wi._adopt_columns(c.oid) a)
        UNION ALL
        SELECT format('%s depends on the table %s itself',
            pg_describe_object(d.classid, d.objid, 0), s.name)
        FROM pg_depend d
        WHERE d.refobjid IN (c.oid, c.reltype) AND d.deptype = 'n'
            AND d.classid IN ('pg_proc'::regclass, 'pg_policy'::regclass)
    ) o (what)
    UNION
    SELECT format('%s is a materialized view or a rule over a table of items', v.name)
    FROM wi._adopt_dependent_views() v WHERE v.kind <> 'v'
    UNION
    SELECT format('the foreign key %s of %s points at other columns of %s than its id',
        k.name, k.owner, k.source)
    FROM wi._adopt_foreign_keys() k WHERE NOT k.outgoing AND NOT k.by_key
$$;

-- What the views cannot do that the tables did.
CREATE FUNCTION wi._adopt_limits() RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT unnest(ARRAY[
        'Upserts (INSERT ... ON CONFLICT), TRUNCATE, ALTER TABLE and CREATE INDEX are refused.',
        'Two statements that change the same column of one row at once, without testing its '
            'version column, fail the later one with 40001. So does any such meeting on a row '
            'where the later statement comes from a function, a trigger, EXECUTE or WITH.',
        'The items of one hierarchy share a lock, and so do the inserts into one namespace. '
            'Transactions that write several items can deadlock on those.',
        'A write that breaks a rule about parents or links is refused.',
        'currval() of the old sequence no longer gives the new id: use RETURNING.'])
    UNION ALL
    (SELECT o.what
    FROM wi.adoption_sources s, LATERAL (SELECT wi._adopt_legacy_name(s.name)::regclass AS oid) c,
    LATERAL (
        SELECT format('The trigger %s on %s no longer fires.', t.tgname, s.name)
        FROM pg_trigger t
        WHERE t.tgrelid = c.oid AND NOT t.tgisinternal AND t.tgname NOT LIKE 'pywi\_%'
        UNION ALL
        SELECT format('The unique index %s gives way to pywi''s own rules.', i.indexrelid::regclass)
        FROM pg_index i WHERE i.indrelid = c.oid AND i.indisunique AND NOT i.indisprimary
        UNION ALL
        SELECT format('The checks and foreign keys of %s give way to pywi''s own rules.', s.name)
        UNION ALL
        SELECT format('These columns of %s are kept, without indexes: %s.', s.name,
            array_to_string(s.kept_columns, ', '))
        WHERE s.kept_columns <> '{}'
    ) o (what)
    ORDER BY s.name)
$$;

CREATE FUNCTION wi._adopt_cutover_tables() RETURNS regclass[]
LANGUAGE sql AS $$
    SELECT ARRAY(
        SELECT t.name
        FROM unnest(wi._adopt_legacy_tables()
            || ARRAY(SELECT unnest(ARRAY[k.owner, k.target]) FROM wi._adopt_foreign_keys() k))
            WITH ORDINALITY t (name, place)
        GROUP BY t.name ORDER BY min(t.place))
$$;

-- Items are only judged, not written, unless parents, links or aliases need them to be judged.
CREATE FUNCTION wi._adopt_rehearse(kind text, source text, ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_pairs wi._adoption_pair[];
BEGIN
    IF kind NOT IN ('items', 'notes') THEN
        PERFORM wi._adopt_sync(kind, source, ids);
        RETURN;
    END IF;
    v_pairs := wi._adopt_pairs(kind, source, ids);
    IF kind = 'notes' THEN
        v_pairs := ARRAY(
            SELECT p FROM unnest(v_pairs) p
            WHERE p.problems <> '[]' AND (p.wanted IS NOT NULL OR NOT EXISTS (
                SELECT FROM wi._adopt_read(NULL::wi._legacy_items, 'items',
                    p.extra #>> '{awaits, 0, 0}', ARRAY[(p.extra #>> '{awaits, 0, 1}')::bigint]))));
    END IF;
    PERFORM wi._adopt_list_problems(kind, source, ids, v_pairs);
END
$$;

-- A rehearsal, by the code that the backfill runs, which is then undone. It only reads the legacy
-- tables. Returns the report, with at most `examples` rows for each rule.
CREATE FUNCTION wi._adopt_plan(mapping text, legacy_schema text, examples integer) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET jit = off
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    v_step wi.adoption_steps;
    v_ids bigint[];
    v_report jsonb;
BEGIN
    IF wi._adopt_begin_step('plan', '{not_started, starting, backfilling, backfilled, verified}')
        = 'not_started'
    THEN
        PERFORM wi._adopt_load(mapping, legacy_schema, 'planning');
        PERFORM wi._adopt_reserve_ids();
        PERFORM wi._adopt_survey();
        FOR v_step IN SELECT s.* FROM wi.adoption_steps s ORDER BY s.position LOOP
            v_ids := NULL;
            LOOP
                v_ids := wi._adopt_keys(v_step.kind, v_step.source, v_ids[cardinality(v_ids)],
                    1000);
                EXIT WHEN (v_ids[1] <= v_step.end_id) IS NOT TRUE;
                PERFORM wi._adopt_rehearse(v_step.kind, v_step.source, v_ids);
                IF cardinality(v_ids) > 500 THEN
                    DISCARD PLANS;  -- They were made for smaller tables.
                END IF;
            END LOOP;
        END LOOP;
    END IF;

    v_report := wi._adopt_status(examples) || jsonb_build_object(
        'tables', (
            SELECT jsonb_agg(jsonb_build_object('name', t, 'bytes', pg_total_relation_size(t)))
            FROM unnest(wi._adopt_legacy_tables()) t),
        'locks', jsonb_build_array(
            jsonb_build_array('start', 'SHARE ROW EXCLUSIVE', wi._adopt_legacy_tables()),
            jsonb_build_array('backfill, verify', 'ACCESS SHARE', wi._adopt_legacy_tables()),
            jsonb_build_array('cutover', 'ACCESS EXCLUSIVE', wi._adopt_cutover_tables()),
            jsonb_build_array('finish', 'ACCESS EXCLUSIVE', '["the retired tables"]'::jsonb),
            jsonb_build_array('abort', 'ACCESS EXCLUSIVE', wi._adopt_legacy_tables())),
        'limits', ARRAY(SELECT wi._adopt_limits()),
        'obstacles', ARRAY(SELECT wi._adopt_obstacles()));
    RAISE SQLSTATE 'WIEND';
EXCEPTION WHEN SQLSTATE 'WIEND' THEN
    RETURN v_report;
END
$$;
