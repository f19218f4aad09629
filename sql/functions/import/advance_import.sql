-- The next item records in loading order. The table has no statistics, and expecting few rows the
-- planner would read and sort all that are left.
CREATE FUNCTION wi._import_slice(run wi.imports) RETURNS wi.import_records[]
LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
    v_after text := greatest(run.last_turn, wi._import_turns(run.id));
    v_end text := run.id || ';';
    v_record wi.import_records;
    v_records wi.import_records[] := '{}'::wi.import_records[];
    v_bytes bigint := 0;
BEGIN
    FOR v_record IN
        SELECT r.* FROM wi.import_records r
        WHERE r.turn > v_after AND r.turn < v_end
        ORDER BY r.turn
        LIMIT 2000
    LOOP
        v_records := v_records || v_record;
        v_bytes := v_bytes + pg_column_size(v_record);
        EXIT WHEN v_bytes > 4000000;
    END LOOP;
    RETURN v_records;
END
$$;

CREATE FUNCTION wi.advance_import(actor bigint, import_id bigint) RETURNS wi.import_progress
LANGUAGE plpgsql SET timezone = 'UTC' AS $$
DECLARE
    v_run wi.imports := wi._import(actor, import_id);
    v_records wi.import_records[] := '{}'::wi.import_records[];
BEGIN
    IF v_run.step IN ('items', 'parents', 'links') THEN
        v_records := wi._import_slice(v_run);
    END IF;

    IF cardinality(v_records) > 0 THEN
        CASE v_run.step
            WHEN 'items' THEN PERFORM wi._import_items(v_run, v_records);
            WHEN 'parents' THEN PERFORM wi._import_parents(v_run, v_records);
            ELSE PERFORM wi._import_links(v_run, v_records);
        END CASE;
        v_run.last_turn := (v_records[cardinality(v_records)]).turn;
        -- A plan that suited a table of a few pages must not last until it has a million rows.
        IF floor(log(4, 1 + (v_run.done + cardinality(v_records)) / 500))
            > floor(log(4, 1 + v_run.done / 500))
        THEN
            DISCARD PLANS;
        END IF;
        v_run.done := v_run.done + cardinality(v_records);
    ELSIF v_run.step IS NOT NULL THEN
        IF v_run.step = 'planning' THEN
            v_run := wi._plan_import(v_run);
        END IF;
        -- Parents and links wait until every item exists, and run only if some record has any.
        v_run.step := CASE
            WHEN v_run.step = 'planning' THEN 'items'
            WHEN v_run.step = 'items' AND wi._import_needs(v_run, 'parents') THEN 'parents'
            WHEN v_run.step <> 'links' AND wi._import_needs(v_run, 'links') THEN 'links'
        END;
        v_run.last_turn := '';
        v_run.done := 0;
    END IF;

    UPDATE wi.imports i
    SET namespace_id = v_run.namespace_id, root_id = v_run.root_id, step = v_run.step,
        last_turn = v_run.last_turn, done = v_run.done, total = v_run.total
    WHERE i.id = v_run.id;
    RETURN (v_run.step, v_run.done, v_run.total);
END
$$;

COMMENT ON FUNCTION wi.advance_import IS
    'Does one slice of an import''s work and returns how far it is. Call it until step is NULL to '
    'show progress, to keep each statement short, and to keep the server''s memory flat. For the '
    'system actor only.';
