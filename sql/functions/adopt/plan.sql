-- What a mapping says of the legacy tables. A plan has it from its rehearsal, and passes it to the
-- functions below; without one they go by the adoption that is under way.
CREATE FUNCTION wi._adopt_outline() RETURNS jsonb
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT jsonb_build_object('tables', wi._adopt_legacy_tables(), 'sources', ARRAY(
        SELECT jsonb_build_object('name', s.name, 'key', s.key, 'kept_columns', s.kept_columns,
            'relation', wi._adopt_legacy_name(s.name))
        FROM wi.adoption_sources s))
$$;

CREATE FUNCTION wi._adopt_sources(outline jsonb)
RETURNS TABLE (name text, key text, kept_columns text[], relation regclass)
LANGUAGE sql STABLE AS $$
    SELECT s.* FROM jsonb_to_recordset(coalesce(outline, wi._adopt_outline()) -> 'sources')
        s (name text, key text, kept_columns text[], relation regclass)
$$;

-- The foreign keys that point at the tables of items, or that those have themselves.
CREATE FUNCTION wi._adopt_foreign_keys(outline jsonb DEFAULT NULL)
RETURNS TABLE (name text, owner regclass, target regclass, source text, outgoing boolean,
    by_key boolean, definition text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    WITH sources AS (SELECT s.name, s.key, s.relation::oid FROM wi._adopt_sources(outline) s)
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
CREATE FUNCTION wi._adopt_dependent_views(outline jsonb DEFAULT NULL)
RETURNS TABLE (name regclass, kind "char", options text[])
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT DISTINCT v.oid::regclass, v.relkind, v.reloptions
    FROM wi._adopt_sources(outline) s
    JOIN pg_depend d ON d.refobjid = s.relation AND d.classid = 'pg_rewrite'::regclass
    JOIN pg_rewrite r ON r.oid = d.objid
    JOIN pg_class v ON v.oid = r.ev_class
    WHERE v.relnamespace IS DISTINCT FROM to_regnamespace(quote_ident(wi._adoption_schema()))
$$;

-- What a cutover would break or expose. It refuses while there is any.
CREATE FUNCTION wi._adopt_obstacles(outline jsonb DEFAULT NULL) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT o.what
    FROM wi._adopt_sources(outline) s
    JOIN pg_class c ON c.oid = s.relation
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
        WHERE (SELECT began.columns FROM wi.adoption_sources began WHERE began.name = s.name)
            <> ARRAY(SELECT a.name || ' ' || a.type FROM wi._adopt_columns(c.oid) a)
        UNION ALL
        SELECT format('%s depends on the table %s itself',
            pg_describe_object(d.classid, d.objid, 0), s.name)
        FROM pg_depend d
        WHERE d.refobjid IN (c.oid, c.reltype) AND d.deptype = 'n'
            AND d.classid IN ('pg_proc'::regclass, 'pg_policy'::regclass)
    ) o (what)
    UNION
    SELECT format('%s is a materialized view or a rule over a table of items', v.name)
    FROM wi._adopt_dependent_views(outline) v WHERE v.kind <> 'v'
    UNION
    SELECT format('%s groups by the key of %s, and must name the other columns too',
        r.ev_class::regclass, s.name)
    FROM wi._adopt_sources(outline) s
    JOIN pg_constraint k ON k.conrelid = s.relation
    JOIN pg_depend d ON d.refclassid = 'pg_constraint'::regclass AND d.refobjid = k.oid
    JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
    UNION
    SELECT format('the foreign key %s of %s points at other columns of %s than its id',
        k.name, k.owner, k.source)
    FROM wi._adopt_foreign_keys(outline) k WHERE NOT k.outgoing AND NOT k.by_key
$$;

-- What the views cannot do that the tables did.
CREATE FUNCTION wi._adopt_limits(outline jsonb) RETURNS SETOF text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT unnest(ARRAY[
        'Upserts (INSERT ... ON CONFLICT), COPY, TRUNCATE, ALTER TABLE and CREATE INDEX are '
            'refused.',
        'Two statements that change the same column of one row at once, without testing its '
            'version column, fail the later one with 40001. So does any such meeting on a row '
            'where the later statement comes from a function, a trigger, EXECUTE or WITH.',
        'Transactions can deadlock where they did not before if they delete or move items, '
            'change their type, confidentiality, parents, links or assignees, or change users, '
            'namespaces, labels or timeboxes. Other edits and inserts wait only for their rows.',
        'SELECT ... FOR UPDATE fails with 40001 if the row is moved or withheld while it waits.',
        'Roll-ups, such as an epic''s dates, follow an edit when it commits.',
        'A write with session_replication_role = replica is refused.',
        'A write that breaks a rule about parents or links is refused.',
        'A query that groups by the id must name every other column that it selects too.',
        'The old sequence is gone: leave the id out, and read it by RETURNING or lastval().'])
    UNION ALL
    SELECT format('From the start on, lastval() is wrong after a draw from these, unless %s is '
        'granted SELECT on them: %s.', current_user, string_agg(s.seqrelid::regclass::text, ', '))
    FROM pg_sequence s
    WHERE NOT has_sequence_privilege(s.seqrelid, 'SELECT, USAGE') HAVING count(*) > 0
    UNION ALL
    (SELECT o.what
    FROM wi._adopt_sources(outline) s, LATERAL (
        SELECT format('The trigger %s on %s no longer fires.', t.tgname, s.name)
        FROM pg_trigger t
        WHERE t.tgrelid = s.relation AND NOT t.tgisinternal AND t.tgname NOT LIKE 'pywi\_%'
        UNION ALL
        SELECT format('The unique index %s gives way to pywi''s own rules.', i.indexrelid::regclass)
        FROM pg_index i WHERE i.indrelid = s.relation AND i.indisunique AND NOT i.indisprimary
        UNION ALL
        SELECT format('The checks and foreign keys of %s give way to pywi''s own rules.', s.name)
        UNION ALL
        SELECT format('These columns of %s are kept, without indexes: %s.', s.name,
            array_to_string(s.kept_columns, ', '))
        WHERE s.kept_columns <> '{}'
    ) o (what)
    ORDER BY s.name)
$$;

CREATE FUNCTION wi._adopt_outlined_tables(outline jsonb) RETURNS regclass[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(SELECT jsonb_array_elements_text(outline -> 'tables')::regclass)
$$;

CREATE FUNCTION wi._adopt_cutover_tables(outline jsonb) RETURNS regclass[]
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(
        SELECT t.name
        FROM unnest(wi._adopt_outlined_tables(outline) || ARRAY(
                SELECT unnest(ARRAY[k.owner, k.target]) FROM wi._adopt_foreign_keys(outline) k))
            WITH ORDINALITY t (name, place)
        GROUP BY t.name ORDER BY min(t.place))
$$;

-- Items are only judged, not written, unless parents, links, aliases or dates need them.
CREATE FUNCTION wi._adopt_rehearse(kind text, source text, ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_pairs wi._adoption_pair[];
BEGIN
    IF kind NOT IN ('items', 'notes')
        OR kind = 'items' AND source IN (SELECT d.source FROM wi._adopt_effective_dates() d)
    THEN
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

CREATE FUNCTION wi._adopt_findings(examples integer) RETURNS jsonb
LANGUAGE sql AS $$
    SELECT wi._adopt_status(examples) || jsonb_build_object('outline', wi._adopt_outline())
$$;

-- A rehearsal, by the code that the backfill runs, which is then undone. It only reads the legacy
-- tables. Returns the findings, with at most `examples` rows for each rule.
CREATE FUNCTION wi._adopt_rehearsal(mapping text, legacy_schema text, examples integer)
RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET jit = off
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    v_step wi.adoption_steps;
    v_ids bigint[];
    v_findings jsonb;
BEGIN
    PERFORM wi._adopt_begin_step('plan', '{not_started}');
    PERFORM wi._adopt_load(mapping, legacy_schema, 'planning');
    PERFORM wi._adopt_reserve_ids();
    PERFORM wi._adopt_survey();
    FOR v_step IN SELECT s.* FROM wi.adoption_steps s ORDER BY s.position LOOP
        v_ids := NULL;
        LOOP
            v_ids := wi._adopt_keys(v_step.kind, v_step.source, v_ids[cardinality(v_ids)], 1000);
            EXIT WHEN (v_ids[1] <= v_step.end_id) IS NOT TRUE;
            PERFORM wi._adopt_rehearse(v_step.kind, v_step.source, v_ids);
            IF cardinality(v_ids) > 500 THEN
                DISCARD PLANS;  -- They were made for smaller tables.
            END IF;
        END LOOP;
    END LOOP;
    PERFORM wi._adopt_list_dates();
    v_findings := wi._adopt_findings(examples);
    RAISE SQLSTATE 'WIEND';
EXCEPTION WHEN SQLSTATE 'WIEND' THEN
    RETURN v_findings;
END
$$;

-- The report: a rehearsal's findings, or else those so far, with what the catalogue adds to them.
CREATE FUNCTION wi._adopt_plan(findings jsonb, examples integer) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    v_outline jsonb;
    v_tables regclass[];
BEGIN
    IF findings IS NULL THEN
        PERFORM wi._adopt_require_phase('plan', '{starting, backfilling, backfilled, verified}');
        findings := wi._adopt_findings(examples);
    END IF;
    v_outline := findings -> 'outline';
    v_tables := wi._adopt_outlined_tables(v_outline);
    RETURN findings - 'outline' || jsonb_build_object(
        'tables', (
            SELECT jsonb_agg(jsonb_build_object('name', t, 'bytes', pg_total_relation_size(t)))
            FROM unnest(v_tables) t),
        'locks', jsonb_build_array(
            jsonb_build_array('start', 'SHARE ROW EXCLUSIVE', v_tables),
            jsonb_build_array('backfill, verify', 'ACCESS SHARE', v_tables),
            jsonb_build_array('cutover', 'ACCESS EXCLUSIVE', wi._adopt_cutover_tables(v_outline)),
            jsonb_build_array('finish', 'ACCESS EXCLUSIVE', '["the retired tables"]'::jsonb),
            jsonb_build_array('abort', 'ACCESS EXCLUSIVE', v_tables)),
        'limits', ARRAY(SELECT wi._adopt_limits(v_outline)),
        'obstacles', ARRAY(SELECT wi._adopt_obstacles(v_outline)));
END
$$;
