CREATE TABLE wi.work_item_links (
    source_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    target_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    created_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    link_type wi.link_type NOT NULL,
    PRIMARY KEY (source_id, target_id)
);

CREATE INDEX work_item_links_target ON wi.work_item_links (target_id, source_id);

COMMENT ON TABLE wi.work_item_links IS 'Links between items: one for each pair.';
