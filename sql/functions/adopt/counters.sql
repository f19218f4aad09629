-- After the cutover both sides give out numbers. pywi's functions take theirs from the legacy
-- counter too, while they hold pywi's; so a legacy write, which may hold that, never waits for it.

-- Raises the counters to the numbers that legacy rows took. A busy one is raised later.
CREATE FUNCTION wi._adopt_note_numbers(namespace_ids bigint[], iids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_claim record;
BEGIN
    FOR v_claim IN
        SELECT c.namespace_id, max(c.iid) AS iid
        FROM unnest(namespace_ids, iids) c (namespace_id, iid)
        WHERE c.iid < wi._first_spare_number() GROUP BY c.namespace_id
    LOOP
        -- An old snapshot cannot skip a counter that has moved since.
        IF current_setting('transaction_isolation') LIKE 'read %' THEN
            UPDATE wi.namespace_counters c SET last_iid = greatest(c.last_iid, v_claim.iid)
            WHERE c.namespace_id = (
                SELECT f.namespace_id FROM wi.namespace_counters f
                WHERE f.namespace_id = v_claim.namespace_id FOR NO KEY UPDATE SKIP LOCKED);
            CONTINUE WHEN FOUND;
        END IF;
        INSERT INTO wi.adoption_queue (kind, source, id, other_id)
        VALUES ('counters', '', v_claim.namespace_id, v_claim.iid);
    END LOOP;
END
$$;

-- The last of `wanted` numbers that come after `last_iid` and after all that the legacy side took.
CREATE FUNCTION wi._adopt_draw_numbers(namespace_id bigint, last_iid bigint, wanted bigint)
RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    v_drawn bigint;
BEGIN
    last_iid := greatest(last_iid, (
        SELECT max(q.other_id) FROM wi.adoption_queue q
        WHERE (q.xid IS NULL OR q.xid = pg_current_xact_id()::text::bigint)
            AND q.kind = 'counters' AND q.id = namespace_id));
    IF to_regproc(wi._adopt_name('take_numbers')) IS NOT NULL THEN
        EXECUTE format('SELECT %s($1, $2, $3)', wi._adopt_name('take_numbers'))
        INTO v_drawn USING namespace_id, last_iid, wanted;
    END IF;
    RETURN coalesce(v_drawn, last_iid + wanted);
END
$$;
