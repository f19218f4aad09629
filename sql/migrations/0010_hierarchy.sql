-- The three tables below follow work_items through its triggers. They have no foreign keys: a
-- deleted item's rows must outlive it until they have been taken out of its ancestors' totals.

CREATE TABLE wi.work_item_children (
    work_item_id bigint PRIMARY KEY,
    parent_id bigint NOT NULL,
    position bigint NOT NULL,
    -- The rest is the child's share: what its ancestors' totals now hold of it.
    weight bigint,
    completed_weight bigint,
    start_date date,
    due_date date,
    progress integer,
    tally_keys text[] NOT NULL
) WITH (fillfactor = 90);

CREATE INDEX work_item_children_order ON wi.work_item_children (parent_id, position, work_item_id);
-- A sum can be adjusted, but a minimum has to be found again, and without reading the siblings.
CREATE INDEX work_item_children_start ON wi.work_item_children (parent_id, start_date, work_item_id)
    WHERE start_date IS NOT NULL;
CREATE INDEX work_item_children_due
    ON wi.work_item_children (parent_id, due_date DESC, work_item_id) WHERE due_date IS NOT NULL;

COMMENT ON TABLE wi.work_item_children IS
    'Each item that has a parent: its place among its siblings, and its share of the roll-ups.';

CREATE TABLE wi.work_item_rollups (
    work_item_id bigint PRIMARY KEY,
    weight bigint NOT NULL,
    completed_weight bigint NOT NULL,
    progress bigint NOT NULL,
    children integer NOT NULL,
    weighted_children integer NOT NULL
) WITH (fillfactor = 70);

COMMENT ON TABLE wi.work_item_rollups IS
    'Each item that has children: the sums of its direct children''s shares.';

CREATE TABLE wi.work_item_tallies (
    work_item_id bigint NOT NULL,
    total bigint NOT NULL,
    -- See wi._tally_keys.
    key text COLLATE "C" NOT NULL,
    PRIMARY KEY (work_item_id, key)
) WITH (fillfactor = 70);

COMMENT ON TABLE wi.work_item_tallies IS
    'How many descendants an item has of each state and type, health, and namespace.';

CREATE TABLE wi.rank_locks (
    root_namespace_id bigint PRIMARY KEY REFERENCES wi.namespaces ON DELETE CASCADE,
    revision bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 70);

COMMENT ON TABLE wi.rank_locks IS 'The row that calls of rank_item in one root queue on.';

CREATE TABLE wi.respaced_ranks (
    work_item_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    rank bigint NOT NULL,
    -- Otherwise in the root's order.
    among_siblings boolean NOT NULL,
    -- Latest first.
    former bigint[] NOT NULL,
    PRIMARY KEY (work_item_id, among_siblings)
);

COMMENT ON TABLE wi.respaced_ranks IS
    'The ranks that an item had before it was shifted to make room, which cursors may still hold.';

CREATE TYPE wi.tree_row AS (
    id bigint,
    parent_id bigint,
    depth integer,
    reference text,
    namespace_id bigint,
    type text,
    title text,
    state text,
    confidential boolean,
    start_date date,
    due_date date,
    weight integer,
    health_status text,
    progress integer,
    rolled_up_weight bigint,
    rolled_up_completed_weight bigint,
    opened_descendants bigint,
    closed_descendants bigint
);

COMMENT ON TYPE wi.tree_row IS 'An item as get_tree shows it, with the totals of what is below it.';

CREATE TABLE wi.cursor_salt (salt uuid PRIMARY KEY);

INSERT INTO wi.cursor_salt VALUES (gen_random_uuid());

COMMENT ON TABLE wi.cursor_salt IS
    'One random value that masks the positions in cursors, whose gaps would count hidden items.';
