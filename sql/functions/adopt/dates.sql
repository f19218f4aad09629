-- The dates for which a mapping gives what the legacy table worked out from other rows.
CREATE FUNCTION wi._adopt_effective_dates() RETURNS TABLE (source text, name text)
LANGUAGE sql STABLE AS $$
    SELECT s.name, substring(c.name FROM '^effective_(.*)')
    FROM wi.adoption_sources s,
        wi._adopt_columns(wi._adopt_name('map_items_' || s.name)::regclass) c
    WHERE c.name IN ('effective_start_date', 'effective_due_date')
$$;

-- Lists the rows whose effective dates pywi works out otherwise than the legacy table has them.
-- They depend on other rows, so the list is made anew as a whole.
CREATE FUNCTION wi._adopt_list_dates() RETURNS void
LANGUAGE plpgsql SET enable_seqscan = on AS $$
DECLARE
    v_date record;
BEGIN
    DELETE FROM wi.adoption_problems p WHERE p.kind = 'dates';
    FOR v_date IN SELECT * FROM wi._adopt_effective_dates() LOOP
        EXECUTE format($sql$
            INSERT INTO wi.adoption_problems (kind, source, id, other_id, rule, detail, action)
            SELECT 'dates', $1, m.id, 0, $2, 'was ' || coalesce(to_jsonb(m.%1$I), 'null')::text,
                coalesce('rolled up as ' || to_jsonb(i.%2$I)::text, 'left empty')
            FROM %3$s m
            JOIN wi.adopted_rows r ON r.source = $1 AND r.id = m.id AND r.own
            JOIN wi.work_items i ON i.id = r.work_item_id
            WHERE m.%1$I IS DISTINCT FROM i.%2$I$sql$,
            'effective_' || v_date.name, v_date.name, wi._adopt_name('map_items_' || v_date.source))
        USING v_date.source, v_date.name;
    END LOOP;
END
$$;
