CREATE TABLE wi.work_item_subscriptions (
    work_item_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    user_id bigint NOT NULL REFERENCES wi.users ON DELETE CASCADE,
    subscribed boolean NOT NULL,
    PRIMARY KEY (work_item_id, user_id)
);

CREATE INDEX work_item_subscriptions_user ON wi.work_item_subscriptions (user_id, work_item_id);

COMMENT ON TABLE wi.work_item_subscriptions IS
    'Who follows an item, or chose not to. Without a row, its author and assignees follow it.';
