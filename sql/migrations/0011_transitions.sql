-- Kept off the item's row, so that filters, sorts and roll-ups need not know which widgets a type
-- has. `data` holds the row's columns by name.
CREATE TABLE wi.work_item_hidden_values (
    work_item_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    widget text NOT NULL REFERENCES wi.work_item_widgets,
    data jsonb NOT NULL,
    PRIMARY KEY (work_item_id, widget)
);

COMMENT ON TABLE wi.work_item_hidden_values IS
    'What items held in widgets that their type now lacks. It returns with the widget.';
