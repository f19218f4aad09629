-- The tuned path, for the commonest list: a reporter's, by a column, filtered by state at most, in
-- a root with no hidden type. One query confirms all of that, and no row then needs a test.
-- Anything else, and whatever is wrong with the call, is left to wi._any_page: this then
-- returns a page that is not complete.
CREATE FUNCTION wi._plain_page(
    actor bigint, namespace_id bigint, state text, sort text, page_size integer, after text,
    explain boolean
) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_audience wi.visibility := wi._audience(actor);
    v_ordering wi._ordering := (wi._column_orderings())[array_position(wi._sort_names(), sort)];
    v_scan wi._scan;
    v_plans text[];
    v_behind boolean;
    v_page wi._page;
BEGIN
    SELECT n.root_id, n.id, n.traversal_key, wi._subtree_end(n.traversal_key),
        state IS DISTINCT FROM 'closed', state IS DISTINCT FROM 'opened', true, explain,
        CASE WHEN v_ordering.descending THEN v_ordering.highest ELSE v_ordering.lowest END,
        CASE WHEN v_ordering.descending THEN v_ordering.lowest ELSE v_ordering.highest END,
        wi._first_id(v_ordering.descending), page_size, 400 + 4 * page_size,
        CASE
            WHEN n.kind = 'project' THEN '{read_namespace}'::text[]
            WHEN n.parent_id IS NULL THEN '{read_root}'
            -- A subgroup that overfills a fortnight is usually dense enough for the probe.
            WHEN v_ordering.key_type = 'timestamptz' THEN '{calendar, probe_root, calendar}'
            ELSE '{probe_root}'
        END,
        n.kind = 'group' AND EXISTS (
            SELECT FROM wi.stale_namespaces s WHERE s.stored_root_id = n.root_id OFFSET 0)
    INTO v_scan.root_id, v_scan.only_namespace_id, v_scan.key_from, v_scan.key_to,
        v_scan.opened, v_scan.closed, v_scan.plain, v_scan.explain,
        v_scan.after_key, v_scan.until_key, v_scan.after_id, v_scan.wanted, v_scan.budget, v_plans,
        v_behind
    FROM wi.namespaces n
    WHERE n.id = _plain_page.namespace_id
        AND (v_audience = 'private' OR EXISTS (
            SELECT FROM wi.members m
            WHERE m.user_id = actor AND m.namespace_id = ANY (n.traversal_ids)
                AND m.role >= 'reporter' AND m.expires_at > statement_timestamp() OFFSET 0))
        AND NOT EXISTS (
            SELECT FROM wi.work_item_types t
            WHERE t.availability <> 'available'
                AND coalesce(t.root_namespace_id, 0) IN (0, n.root_id)
            OFFSET 0);
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;

    -- Without a calendar to read, a few namespaces are soon merged. So are more while the items'
    -- own paths cannot be trusted.
    v_behind := v_behind AND (v_plans <> '{read_root}' OR wi._root_is_behind(v_scan.root_id));
    IF v_behind OR v_plans = '{probe_root}' THEN
        v_scan.given_ids := ARRAY(
            SELECT n.id FROM wi.namespaces n
            WHERE n.traversal_key >= v_scan.key_from AND n.traversal_key < v_scan.key_to
            LIMIT CASE WHEN v_behind THEN 200 ELSE 32 END);
        IF cardinality(v_scan.given_ids) < (CASE WHEN v_behind THEN 200 ELSE 32 END) THEN
            v_plans := '{merge_namespaces}'::text[];
        ELSIF v_behind THEN
            RETURN NULL;
        END IF;
    END IF;

    v_scan.ordering := v_ordering;
    IF after IS NOT NULL THEN
        v_scan := wi._at_cursor(v_scan, sort, after);
        IF v_scan.after_key IS NULL THEN
            RETURN NULL;
        END IF;
    END IF;
    FOR v_step IN 1..cardinality(v_plans) LOOP
        v_page := wi._try_plan(v_page.steps, v_plans[v_step], v_scan);
        EXIT WHEN v_page.complete;
        v_scan.budget := CASE v_step WHEN 1 THEN 12 ELSE 100 END * (page_size + 50);
    END LOOP;
    -- A subgroup that the probe hardly met is dormant, and only a merge will do.
    IF NOT v_page.complete AND v_plans = '{probe_root}' AND cardinality(v_page.ids) < 3 THEN
        v_scan.scope_key := v_scan.key_from;
        v_scan.reads_all := true;
        v_scan.given_ids := wi._sources(v_scan, 3000);
        IF v_scan.given_ids IS NOT NULL THEN
            v_page := wi._try_plan(v_page.steps, 'merge_namespaces', v_scan);
        END IF;
    END IF;
    -- Items without a value may follow. No closed item lacks closed_at.
    IF v_ordering.nullable AND cardinality(v_page.ids) < page_size
        AND (v_scan.opened OR v_ordering.field <> 'closed_at')
    THEN
        v_page.complete := false;
    END IF;
    RETURN v_page;
END
$$;
