CREATE TABLE wi.work_item_links (
    source_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    target_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    created_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    -- The actor who made the link; NULL for plain SQL. A refusal names what this actor may see.
    created_by_id bigint,
    link_type wi.link_type NOT NULL,
    PRIMARY KEY (source_id, target_id),
    CHECK (source_id <> target_id)
);

CREATE INDEX work_item_links_target ON wi.work_item_links (target_id, source_id);
CREATE UNIQUE INDEX work_item_links_pair
    ON wi.work_item_links (least(source_id, target_id), greatest(source_id, target_id));

COMMENT ON TABLE wi.work_item_links IS 'Links between items: one for each pair.';

-- See wi._lock_link_ends. It has no foreign key, whose checks and cascades would wait for locks
-- out of order.
CREATE TABLE wi.link_locks (
    work_item_id bigint PRIMARY KEY,
    revision bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 70);

COMMENT ON TABLE wi.link_locks IS 'The rows that writers who depend on linked items queue on.';

CREATE TYPE wi.link_row AS (
    id bigint,
    link_type text,
    reference text,
    type text,
    title text,
    state text,
    linked_at timestamptz,
    linked_by_id bigint
);

COMMENT ON TYPE wi.link_row IS
    'The item at the other end of a link, and how this end stands to it.';
