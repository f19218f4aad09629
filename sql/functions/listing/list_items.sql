CREATE FUNCTION wi._list(
    actor bigint, namespace_id bigint, filter jsonb, sort text, page_size integer, after text,
    explain boolean
) RETURNS wi._page
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_page wi._page;
BEGIN
    IF filter = ANY (ARRAY['{}', '{"state": "opened"}', '{"state": "closed"}']::jsonb[])
        AND sort = ANY (wi._sort_names()) AND page_size BETWEEN 1 AND 1000
    THEN
        v_page := wi._plain_page(
            actor, namespace_id, filter ->> 'state', sort, page_size, after, explain);
        IF v_page.complete THEN
            RETURN v_page;
        END IF;
    END IF;
    RETURN wi._any_page(actor, namespace_id, filter, sort, page_size, after, explain, v_page.steps);
END
$$;

CREATE FUNCTION wi._readable_parents(actor bigint, ids bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN wi._readable_ids(actor, ARRAY(
        SELECT DISTINCT i.parent_id FROM wi.work_items i
        WHERE i.id = ANY (ids) AND (i.parent_id IS NOT NULL) IS TRUE));
END
$$;

CREATE FUNCTION wi.list_items(
    actor bigint, namespace_id bigint, filter jsonb DEFAULT '{}', sort text DEFAULT 'created_desc',
    page_size integer DEFAULT 20, after text DEFAULT NULL
) RETURNS SETOF wi.item_row
LANGUAGE plpgsql STABLE ROWS 20 AS $$
DECLARE
    v_page wi._page := wi._list(actor, namespace_id, filter, sort, page_size, after, false);
    v_field text := replace(replace(sort, '_desc', ''), '_asc', '');
    v_salt uuid;
BEGIN
    IF v_page.ids = '{}' THEN
        RETURN;
    ELSIF sort = 'rank' THEN
        SELECT s.salt INTO v_salt FROM wi.cursor_salt s;
    END IF;
    -- The columns are those of wi._item_row, which would cost a third more per row. OFFSET 0 holds
    -- the plan to a nested loop, and that keeps the order of the ids.
    RETURN QUERY
    SELECT i.id, wi._reference(i.path, i.iid) COLLATE "default", i.namespace_id, i.iid, i.type,
        i.title, i.state::text, i.created_at, i.updated_at, i.closed_at, i.due_date, i.labels,
        i.assignee_ids, i.author_id, i.confidential, i.status, i.milestone, i.iteration,
        i.start_date, i.weight, i.health_status::text, i.lock_version,
        CASE WHEN i.parent_id IS NOT NULL
            AND i.parent_id = ANY ((SELECT wi._readable_parents(actor, v_page.ids))::bigint[])
            THEN i.parent_id END,
        wi._cursor(sort, i.place)
    FROM unnest(v_page.ids) WITH ORDINALITY AS page (id, number), LATERAL (
        SELECT i.*, (SELECT n.path FROM wi.namespaces n WHERE n.id = i.namespace_id),
            wi._place(i, v_field, v_page.keys[page.number], v_salt) AS place
        FROM wi.work_items i WHERE i.id = page.id OFFSET 0
    ) i;
END
$$;

COMMENT ON FUNCTION wi.list_items IS
    'A page of the items in a namespace and below it that the actor may read; with a NULL '
    'namespace, of all that it may read. Sorts: created, updated, closed, due_date, start_date, '
    'weight, title and custom.FIELD, each with _asc or _desc; rank; relevance. Pass the last '
    'row''s cursor as after for the next page. The filter''s keys are in docs/listing.md.';

CREATE FUNCTION wi.explain_list(
    actor bigint, namespace_id bigint, filter jsonb DEFAULT '{}', sort text DEFAULT 'created_desc',
    page_size integer DEFAULT 20, after text DEFAULT NULL
) RETURNS SETOF wi.list_step
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_steps wi.list_step[] :=
        (wi._list(actor, namespace_id, filter, sort, page_size, after, true)).steps;
BEGIN
    RETURN QUERY SELECT * FROM unnest(v_steps);
END
$$;

COMMENT ON FUNCTION wi.explain_list IS
    'Runs list_items with the same arguments and returns the plans that it tried, with the budget, '
    'result, time and SQL of each. It is for DBAs: what a plan read depends on hidden items too.';
