CREATE FUNCTION wi._adopt_step_list() RETURNS TABLE (place bigint, kind text, source text)
LANGUAGE sql STABLE AS $$
    SELECT row_number() OVER (ORDER BY k.position, s.keeps_ids DESC, s.name), k.kind, s.name
    FROM wi._adoption_kinds k, LATERAL (
        SELECT s.name, s.keeps_ids FROM wi.adoption_sources s
        WHERE k.kind IN ('items', 'parents', 'transitions', 'links')
        UNION ALL
        SELECT unnest('{iteration, milestone}'::text[]), false WHERE k.kind = 'timeboxes'
        UNION ALL
        SELECT '', false WHERE k.kind IN ('users', 'namespaces', 'members', 'labels', 'notes')
    ) s
$$;

-- Fixes where each step ends. Later rows are the triggers' to copy, so the backfill ends however
-- fast they come.
CREATE FUNCTION wi._adopt_survey() RETURNS void
LANGUAGE plpgsql SET enable_seqscan = on AS $$
DECLARE
    v_step record;
    v_total bigint;
    v_end bigint;
BEGIN
    FOR v_step IN
        SELECT s.*, k.key FROM wi._adopt_step_list() s JOIN wi._adoption_kinds k ON k.kind = s.kind
    LOOP
        EXECUTE format('SELECT count(DISTINCT u.%1$I), max(u.%1$I) FROM (%2$s) u',
            v_step.key, wi._adopt_query(v_step.kind, v_step.key, 'IS NOT NULL'))
        INTO v_total, v_end USING v_step.source;
        INSERT INTO wi.adoption_steps (position, kind, source, end_id, total, done)
        VALUES (v_step.place, v_step.kind, v_step.source, v_end, v_total, v_end IS NULL);
    END LOOP;
END
$$;

-- The size at which the next batch should fill the budget. It grows by steps, and shrinks at once,
-- though not to where a batch would be all overhead.
CREATE FUNCTION wi._adopt_batch_size(size integer, seconds double precision, budget interval)
RETURNS integer
LANGUAGE sql IMMUTABLE AS $$
    SELECT least(size * 2, 10000,
        greatest(10, size * extract(epoch FROM budget) / greatest(seconds, 0.0001)))::integer
$$;

-- While a table is nearly empty all its indexes look alike, and a plan cached then may read a whole
-- one for each row. New statistics make every session plan again, the application's too.
CREATE FUNCTION wi._adopt_analyze(kind text) RETURNS void
LANGUAGE plpgsql SET client_min_messages = error AS $$
BEGIN
    IF kind = 'items' THEN
        ANALYZE (SKIP_LOCKED) wi.work_items, wi.adopted_rows,
            wi.work_item_descriptions (work_item_id),
            wi.work_item_events (work_item_id), wi.namespaces, wi.users, wi.labels, wi.timeboxes;
    ELSE
        ANALYZE (SKIP_LOCKED) wi.namespaces, wi.users, wi.members, wi.labels, wi.timeboxes,
            wi.work_item_children, wi.work_item_links, wi.work_item_notes (id, work_item_id);
    END IF;
END
$$;

-- One batch of the backfill; returns the phase after it. It gives way to the application: rather
-- than wait for a lock it raises lock_not_available, and should then be called again.
CREATE FUNCTION wi._adopt_backfill(budget interval) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET jit = off
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET lock_timeout = '50ms' AS $$
DECLARE
    v_phase text :=
        wi._adopt_begin_step('backfill', '{starting, backfilling, backfilled, verified}');
    v_step wi.adoption_steps;
    v_ids bigint[];
    v_began timestamptz := clock_timestamp();
    v_seconds double precision;
BEGIN
    IF NOT EXISTS (SELECT FROM wi.adoption_steps s) THEN
        PERFORM wi._adopt_survey();
        RETURN v_phase;
    END IF;
    SELECT s.* INTO v_step FROM wi.adoption_steps s WHERE NOT s.done ORDER BY s.position LIMIT 1;
    IF v_phase = 'starting' AND (v_step.kind = 'members' OR wi._adopt_goes_alone(v_step.kind))
        IS NOT TRUE
    THEN
        -- What changed while these were copied comes before any item that may use it.
        PERFORM wi._adopt_set_phase('backfilling');
        UPDATE wi.adoption_queue q SET xid = DEFAULT
        WHERE q.kind = 'members' OR wi._adopt_goes_alone(q.kind);
        PERFORM wi._adopt_drain_own();
        RETURN 'backfilling';
    ELSIF v_step.position IS NULL THEN
        IF NOT wi._adopt_drain_left() AND v_phase = 'backfilling' THEN
            PERFORM wi._adopt_list_dates();
            PERFORM wi._adopt_set_phase('backfilled');
        END IF;
        RETURN wi._adopt_phase();
    ELSIF v_step.copied >= v_step.next_analysis THEN
        PERFORM wi._adopt_analyze(v_step.kind);
        UPDATE wi.adoption_steps s SET next_analysis = s.copied * 4
        WHERE s.position = v_step.position;
        RETURN v_phase;
    END IF;

    PERFORM wi._adopt_enter(wi._adopt_goes_alone(v_step.kind));
    v_ids := ARRAY(
        SELECT k FROM unnest(
            wi._adopt_keys(v_step.kind, v_step.source, v_step.copied_id, v_step.batch_size)) k
        WHERE k <= v_step.end_id);
    PERFORM wi._adopt_sync(v_step.kind, v_step.source, v_ids);
    PERFORM set_config('pywi.adopting', '', true);
    v_seconds := extract(epoch FROM clock_timestamp() - v_began);
    UPDATE wi.adoption_steps s
    SET copied_id = v_ids[cardinality(v_ids)], copied = s.copied + cardinality(v_ids),
        done = coalesce(v_ids[cardinality(v_ids)] >= s.end_id, true),
            seconds = s.seconds + v_seconds,
        batch_size = wi._adopt_batch_size(s.batch_size, v_seconds, budget)
    WHERE s.position = v_step.position;
    RETURN v_phase;
END
$$;

-- Each step with its progress. One that has not begun is expected to go at the average so far.
CREATE VIEW wi._adoption_progress AS
SELECT s.position, concat_ws(' of ', s.kind, nullif(s.source, '')) AS step, s.total,
    CASE WHEN s.done THEN s.total ELSE least(s.copied, s.total) END AS copied, s.compared,
    CASE WHEN s.done THEN 0 ELSE greatest(s.total - s.copied, 0) * coalesce(
        s.seconds / nullif(s.copied, 0),
        sum(s.seconds) OVER () / nullif(sum(s.copied) OVER (), 0)) END AS seconds_left
FROM wi.adoption_steps s;

-- The next statement that builds the postponed index without blocking writes; NULL once it is
-- there. PostgreSQL builds concurrently only partition by partition, and outside a transaction.
CREATE FUNCTION wi._adopt_index_statement() RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    v_using text := (SELECT a.postponed_index FROM wi.adoption a);
    v_partition record;
BEGIN
    IF v_using IS NULL THEN
        RETURN NULL;
    ELSIF to_regclass($name$wi.work_item_descriptions_substrings$name$) IS NOT NULL THEN
        PERFORM wi._record_objects((
            SELECT jsonb_object_agg(c.key, c.value) FROM jsonb_each(wi._catalog()) c
            WHERE c.key NOT LIKE 'index work\_item\_descriptions%\_substrings'), '{}');
        UPDATE wi.adoption a SET postponed_index = NULL;
        RETURN NULL;
    END IF;
    SELECT p.inhrelid::regclass AS name, c.relname || '_substrings' AS index_name,
        i.indexrelid::regclass AS unfinished
    INTO v_partition
    FROM pg_inherits p
    JOIN pg_class c ON c.oid = p.inhrelid
    LEFT JOIN pg_index i
        ON i.indexrelid = to_regclass(format($name$wi.%I$name$, c.relname || '_substrings'))
    WHERE p.inhparent = 'wi.work_item_descriptions'::regclass AND i.indisvalid IS NOT TRUE
    ORDER BY c.relname LIMIT 1;
    IF v_partition.unfinished IS NOT NULL THEN
        RETURN format('DROP INDEX CONCURRENTLY %s', v_partition.unfinished);
    ELSIF FOUND THEN
        RETURN format('CREATE INDEX CONCURRENTLY %I ON %s%s',
            v_partition.index_name, v_partition.name, v_using);
    END IF;
    -- This finds the partitions' indexes, and only attaches them.
    RETURN $sql$SET LOCAL lock_timeout = '100ms';
        CREATE INDEX work_item_descriptions_substrings
            ON wi.work_item_descriptions $sql$ || v_using;
END
$$;
