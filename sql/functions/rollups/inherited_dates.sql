-- work_items.start_date and due_date are the effective dates. While one is inherited, its
-- inherited_ column repeats it; otherwise that is NULL and the date, if there is one, is fixed.

CREATE TYPE wi._inherited_dates AS (
    id bigint,
    start_date date,
    start_child_id bigint,
    due_date date,
    due_child_id bigint
);

CREATE FUNCTION wi._inherits_dates(item_type wi._item_type) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT 'start_and_due_date' = ANY (item_type.rolled_up)
$$;

-- Whether a write left a date for the children to fill, or copied an inherited one to a new item.
CREATE FUNCTION wi._may_inherit_anew(old_item wi.work_items, new_item wi.work_items)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT new_item.start_date IS NULL AND old_item.start_date IS NOT NULL
        OR new_item.due_date IS NULL AND old_item.due_date IS NOT NULL
        OR old_item.id IS NULL
            AND coalesce(new_item.inherited_start_date, new_item.inherited_due_date) IS NOT NULL
$$;

CREATE FUNCTION wi._dates_of_children(id bigint) RETURNS wi._inherited_dates
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_dates wi._inherited_dates;
BEGIN
    SELECT id, earliest.start_date, earliest.work_item_id, latest.due_date, latest.work_item_id
    INTO v_dates
    FROM (SELECT) one_row
    LEFT JOIN (
        SELECT c.start_date, c.work_item_id FROM wi.work_item_children c
        WHERE c.parent_id = id AND c.start_date IS NOT NULL
        ORDER BY c.start_date, c.work_item_id LIMIT 1) earliest ON true
    LEFT JOIN (
        SELECT c.due_date, c.work_item_id FROM wi.work_item_children c
        WHERE c.parent_id = id AND c.due_date IS NOT NULL
        ORDER BY c.due_date DESC, c.work_item_id LIMIT 1) latest ON true;
    RETURN v_dates;
END
$$;

-- The row, with the inherited dates wherever it has no fixed one.
CREATE FUNCTION wi._with_inherited_dates(item wi.work_items, inherited wi._inherited_dates)
RETURNS wi.work_items
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF nullif(item.start_date, item.inherited_start_date) IS NULL THEN
        item.start_date := inherited.start_date;
        item.inherited_start_date := inherited.start_date;
    END IF;
    IF nullif(item.due_date, item.inherited_due_date) IS NULL THEN
        item.due_date := inherited.due_date;
        item.inherited_due_date := inherited.due_date;
    END IF;
    RETURN item;
END
$$;

-- After the date fields were applied to an item that inherits: a date that was given is fixed,
-- even at its present value, and one that was cleared is inherited again in the same write.
CREATE FUNCTION wi._fix_or_inherit_dates(item wi.work_items, fields jsonb) RETURNS wi.work_items
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF fields ? 'start_date' THEN
        item.inherited_start_date := NULL;
    END IF;
    IF fields ? 'due_date' THEN
        item.inherited_due_date := NULL;
    END IF;
    RETURN wi._with_inherited_dates(item, wi._dates_of_children(item.id));
END
$$;

-- One write for all ancestors, so that history sees no value in between.
CREATE FUNCTION wi._write_inherited_dates(inherited wi._inherited_dates[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    v_row record;
    v_item wi.work_items;
    v_items wi.work_items[] := '{}'::wi.work_items[];
BEGIN
    IF cardinality(inherited) = 0 THEN
        RETURN;
    END IF;
    FOR v_row IN
        SELECT DISTINCT ON (d.id) (SELECT i FROM wi.work_items i WHERE i.id = d.id) AS item,
            (d.id, d.start_date, NULL, d.due_date, NULL)::wi._inherited_dates AS dates
        FROM unnest(inherited) WITH ORDINALITY d
        ORDER BY d.id, d.ordinality DESC
    LOOP
        v_item := wi._with_inherited_dates(v_row.item, v_row.dates);
        IF v_item <> v_row.item THEN
            v_items := v_items || v_item;
        END IF;
    END LOOP;

    IF cardinality(v_items) > 0 THEN
        UPDATE wi.work_items i SET
            start_date = s.start_date, inherited_start_date = s.inherited_start_date,
            due_date = s.due_date, inherited_due_date = s.inherited_due_date
        FROM unnest(v_items) s
        WHERE i.id = s.id;
    END IF;
END
$$;

-- The child that an inherited date comes from, and its milestone if the date is that one's.
-- NULL if the actor may not read the child.
CREATE FUNCTION wi._date_source(actor bigint, child_id bigint, field text, day date) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_child wi.work_items;
BEGIN
    IF day IS NOT NULL THEN
        v_child := ((wi._readable_items(actor, ARRAY[child_id]))[1]).item;
    END IF;
    IF v_child.id IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN jsonb_build_object('item_id', child_id, 'milestone', CASE
        WHEN day IS DISTINCT FROM
            (CASE field WHEN 'start_date' THEN v_child.start_date ELSE v_child.due_date END)
        THEN v_child.milestone END);
END
$$;

CREATE FUNCTION wi._inherited_dates_json(actor bigint, item wi.work_items) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    v_dates wi._inherited_dates := wi._dates_of_children(item.id);
BEGIN
    RETURN jsonb_build_object(
        'start_date', item.start_date,
        'start_date_is_fixed', nullif(item.start_date, item.inherited_start_date) IS NOT NULL,
        'start_date_source',
            wi._date_source(actor, v_dates.start_child_id, 'start_date', item.inherited_start_date),
        'due_date', item.due_date,
        'due_date_is_fixed', nullif(item.due_date, item.inherited_due_date) IS NOT NULL,
        'due_date_source',
            wi._date_source(actor, v_dates.due_child_id, 'due_date', item.inherited_due_date));
END
$$;
