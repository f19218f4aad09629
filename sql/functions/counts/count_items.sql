-- Whether the root's stored totals can answer for this scan.
CREATE FUNCTION wi._has_totals(scan wi._scan, filter jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT (scan.whole_root AND scan.reads_all AND scan.tree_from IS NULL
        AND (scan.sees_all OR scan.sees_projects IS NULL AND scan.sees_groups IS NULL)
        AND coalesce(filter, '{}') - '{state, types, status, status_category, confidential,
            descendants, hidden_types}'::text[] = '{}') IS TRUE
$$;

-- The totals by state, type or status; without a group_by, one. A guest's confidential items are
-- not in any total that it may use, and are counted one by one.
CREATE FUNCTION wi._stored_counts(scan wi._scan, group_by text) RETURNS wi.item_count[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_guest bigint := CASE WHEN NOT scan.sees_all THEN scan.actor END;
    v_own wi.work_item_counts[];
BEGIN
    IF v_guest IS NOT NULL THEN
        v_own := ARRAY(
            SELECT jsonb_populate_record(NULL::wi.work_item_counts, jsonb_build_object(
                'type', own.type, 'state', own.state, 'status', own.status, 'total', count(*)))
            FROM (
                SELECT i.id, i.root_namespace_id, i.type, i.state, i.status FROM wi.work_items i
                WHERE i.author_id = v_guest AND i.confidential
                UNION
                SELECT i.id, i.root_namespace_id, i.type, i.state, i.status FROM wi.work_items i
                WHERE i.id = ANY (ARRAY(SELECT * FROM wi._items_with('assignees', v_guest::text)))
                    AND i.confidential IS TRUE
                OFFSET 0
            ) own
            WHERE own.root_namespace_id = scan.root_id
            GROUP BY own.type, own.state, own.status);
    END IF;

    RETURN ARRAY(
        SELECT (g.value, sum(c.total))::wi.item_count
        FROM (
            SELECT c.type, c.state, nullif(c.status, '') AS status, c.confidential, c.total
            FROM wi.work_item_counts c
            WHERE c.root_namespace_id = scan.root_id AND (v_guest IS NULL OR NOT c.confidential)
            UNION ALL
            SELECT c.type, c.state, c.status, true, c.total FROM unnest(v_own) c
        ) c,
        LATERAL (SELECT CASE group_by WHEN 'state' THEN c.state::text WHEN 'type' THEN c.type
            WHEN 'status' THEN c.status END) g (value)
        WHERE CASE c.state WHEN 'opened' THEN scan.opened ELSE scan.closed END
            AND (scan.facets IS NULL OR scan.facets @@ array_to_tsvector(array_remove(ARRAY[
                wi._facet('types', wi._fold(c.type)), wi._status_facet(c.status),
                wi._facet('confidential', nullif(c.confidential, false)::text)], NULL)))
        GROUP BY g.value
        HAVING sum(c.total) > 0);
END
$$;

-- Whether the rows of one facet are the scan's items, but for any that are confidential.
CREATE FUNCTION wi._lead_can_count(scan wi._scan) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    scan.sees_all := scan.reads_all;
    RETURN wi._lead_decides(scan) AND strpos(scan.leads[1], E'\n') = 0;
END
$$;

-- Counts those rows in the index alone, and looks up only the confidential items among them.
CREATE FUNCTION wi._lead_count(scan wi._scan) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_rows text := (wi._lead_candidates(scan))[1];
    v_total bigint;
BEGIN
    scan.given_facets := ARRAY[wi._facet('confidential', 'true')];
    EXECUTE format(CASE WHEN wi._lead_decides(scan) THEN 'SELECT count(*) FROM (%s) f'
        ELSE $sql$SELECT (SELECT count(*) FROM (%1$s) f) - count(*)
        FROM (%1$s INTERSECT SELECT i.id FROM %2$s) f WHERE %3$s IS NOT TRUE$sql$ END,
        v_rows, wi._in_facets_sql('($1).given_facets', scan.source_keys IS NOT NULL),
        wi._item_test_sql(scan))
    INTO v_total USING scan;
    RETURN v_total;
END
$$;

-- The counts of the items that list_items would give. A NULL group_by makes one group.
CREATE FUNCTION wi._counts(actor bigint, namespace_id bigint, filter jsonb, group_by text)
RETURNS wi.item_count[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_scan wi._scan := wi._filtered_scope(actor, namespace_id, filter);
    v_counts wi.item_count[];
BEGIN
    IF v_scan.sources = '{}' THEN
        RETURN '{}'::wi.item_count[];
    ELSIF wi._has_totals(v_scan, filter)
        AND coalesce(group_by, 'state') IN ('state', 'type', 'status')
    THEN
        RETURN wi._stored_counts(v_scan, group_by);
    ELSIF group_by IS NULL AND wi._lead_can_count(v_scan) THEN
        RETURN ARRAY[(NULL, wi._lead_count(v_scan))::wi.item_count];
    END IF;

    -- Two namespaces can spell one name differently, so names are grouped by their folded form:
    -- after a first grouping, which leaves few to fold.
    EXECUTE format(CASE
        WHEN group_by IS NULL THEN $sql$
            SELECT ARRAY[(NULL, count(*))::wi.item_count] FROM %2$s$sql$
        ELSE $sql$SELECT ARRAY(
            SELECT (min(g.value::text COLLATE "C"), sum(g.total))::wi.item_count
            FROM (
                SELECT i.value, count(*) AS total
                FROM (SELECT %1$s AS value FROM %2$s) i GROUP BY i.value
            ) g
            GROUP BY wi._fold(g.value::text))$sql$ END,
        CASE group_by
            WHEN 'label' THEN $sql$unnest(coalesce(nullif(i.labels, '{}'), '{NULL}'))$sql$
            WHEN 'assignee' THEN $sql$unnest(coalesce(nullif(i.assignee_ids, '{}'), '{NULL}'))$sql$
            ELSE 'i.' || group_by END,
        wi._all_matches_sql(v_scan))
    INTO v_counts USING v_scan;
    RETURN v_counts;
END
$$;

CREATE FUNCTION wi.count_items(actor bigint, namespace_id bigint, filter jsonb DEFAULT '{}')
RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce(((wi._counts(actor, namespace_id, filter, NULL))[1]).total, 0);
END
$$;

COMMENT ON FUNCTION wi.count_items IS
    'Exactly how many items list_items would give over all its pages.';
