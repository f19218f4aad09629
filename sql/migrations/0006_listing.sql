-- Each sort has one index per root and one per namespace. The last, by id alone, serves the items
-- that have no value for the sort. The expressions are those of wi._sort_columns and wi._key_sql.
DO $$
DECLARE
    v_sort record;
    v_scope record;
BEGIN
    FOR v_sort IN
        SELECT * FROM (VALUES
            ('created', 'created_at, id', ''),
            ('updated', 'updated_at, id', ''),
            ('closed', 'closed_at, id', 'WHERE closed_at IS NOT NULL'),
            ('due_date', 'due_date, id', 'WHERE due_date IS NOT NULL'),
            ('start_date', 'start_date, id', 'WHERE start_date IS NOT NULL'),
            ('weight', 'weight, id', 'WHERE weight IS NOT NULL'),
            ('title', 'lower(left(title, 64) COLLATE "C"), id', ''),
            ('rank', 'rank, id', ''),
            ('id', '(id + 0)', '')
        ) sort (name, columns, condition)
    LOOP
        FOR v_scope IN
            SELECT * FROM (VALUES ('root', 'root_namespace_id'), ('namespace', 'namespace_id'))
                scope (name, leading_column)
        LOOP
            EXECUTE format($sql$CREATE INDEX %I ON wi.work_items (%I, state, %s) %s$sql$,
                concat_ws('_', 'work_items', v_scope.name, v_sort.name),
                v_scope.leading_column, v_sort.columns,
                -- Always true. It keeps a plan made on a nearly empty table from finding an id by
                -- reading the whole of one of these indexes.
                coalesce(nullif(v_sort.condition, ''),
                    format('WHERE %I IS NOT NULL', v_scope.leading_column)));
        END LOOP;
    END LOOP;
END
$$;

-- The calendar indexes: within each fortnight (wi._fortnight), any subtree is one range. An
-- unfiltered list reads nothing else until it has its page.
DO $$
DECLARE
    v_sort text;
BEGIN
    FOREACH v_sort IN ARRAY ARRAY['created', 'updated', 'closed'] LOOP
        EXECUTE format($sql$
            CREATE INDEX %1$I ON wi.work_items ((
                date_part('epoch', least(greatest(%2$I, '2000-01-01Z'), '2100-01-01Z')
                    - timestamptz '2000-01-01Z')::bigint / 1209600
            ), traversal_key, state) INCLUDE (%2$I, id) %3$s$sql$,
            'work_items_calendar_' || v_sort, v_sort || '_at',
            CASE v_sort WHEN 'closed' THEN 'WHERE closed_at IS NOT NULL' END);
    END LOOP;
END
$$;

-- An index of the items' facets. It is a table, because no index on work_items could keep each of
-- an item's labels in the order of the tree or of time. A foreign key would need a third index.
CREATE TABLE wi.work_item_facets (
    work_item_id bigint NOT NULL,
    root_namespace_id bigint NOT NULL,
    created_at timestamptz NOT NULL,
    state wi.state NOT NULL,
    facet text COLLATE "C" NOT NULL,
    traversal_key text COLLATE "C" NOT NULL,
    PRIMARY KEY (facet, state, traversal_key, created_at, work_item_id)
);

-- The condition is always true. It keeps plans without a root on the primary key.
CREATE INDEX work_item_facets_root
    ON wi.work_item_facets (root_namespace_id, facet, state, created_at, work_item_id)
    INCLUDE (traversal_key) WHERE root_namespace_id IS NOT NULL;

COMMENT ON TABLE wi.work_item_facets IS
    'Derived from work_items: a row for each label, assignee and other value that lists filter by.';

-- For deleting a user, and for counting a guest's own confidential items.
CREATE INDEX work_items_author ON wi.work_items (author_id, confidential)
    WHERE author_id IS NOT NULL;

CREATE INDEX work_item_types_hidden ON wi.work_item_types (coalesce(root_namespace_id, 0))
    WHERE availability <> 'available';

CREATE TYPE wi.item_count AS (value text, total bigint);

COMMENT ON TYPE wi.item_count IS 'How many items have a value. A NULL value stands for none.';

CREATE TYPE wi.board_column AS (value text, total bigint, filter jsonb, cards jsonb);

COMMENT ON TYPE wi.board_column IS
    'A board''s column: its total, its first items, and the filter with which list_items goes on.';

CREATE TYPE wi.list_step AS (
    plan text,
    ordering text,
    budget bigint,
    found integer,
    complete boolean,
    cached boolean,
    milliseconds numeric,
    statement text
);

COMMENT ON TYPE wi.list_step IS
    'One plan that a list tried. One that is complete kept to its budget.';
