-- One log serves as every item's history and as the feed. It has no foreign keys: it outlives what
-- it describes. The trigger fills in the first five columns.
CREATE TABLE wi.work_item_events (
    -- The cluster and table that `xid` was drawn in. A restore or a shard move begins another.
    epoch bigint NOT NULL,
    -- The feed's order: `xid`, raised to the place of the item's previous event. Transaction ids
    -- alone can put two edits of one item the wrong way round.
    place bigint NOT NULL,
    id bigserial,
    xid bigint NOT NULL,
    -- Numbers the epochs in which this item has events, since epochs themselves have no order.
    era integer NOT NULL,
    -- For reporters only.
    internal boolean NOT NULL DEFAULT false,
    occurred_at timestamptz NOT NULL,
    -- Where the item then was. For a resync, minus the root whose feeds it concerns, or 0 for all.
    namespace_id bigint NOT NULL,
    -- NULL for a resync.
    work_item_id bigint,
    actor_id bigint,
    action text NOT NULL,
    data jsonb NOT NULL,
    -- The author and assignees, if the item then was confidential.
    insiders bigint[],
    -- For this user only.
    user_id bigint,
    -- Where a change alters who can read the item: the same two facts on its other side.
    other_namespace_id bigint,
    other_insiders bigint[],
    PRIMARY KEY (epoch, place, id)
);

CREATE INDEX work_item_events_item ON wi.work_item_events (work_item_id, era, place, id);
CREATE INDEX work_item_events_namespace ON wi.work_item_events (namespace_id, epoch, place, id);
-- Ordinary events are in neither of these.
CREATE INDEX work_item_events_raised ON wi.work_item_events (xid, place) WHERE place <> xid;
CREATE INDEX work_item_events_resyncs ON wi.work_item_events (epoch, place, id)
    WHERE work_item_id IS NULL;

-- The namespaces whose feeds a reader has without being a member.
CREATE INDEX namespaces_visible ON wi.namespaces (traversal_key) WHERE visibility <> 'private';

COMMENT ON TABLE wi.work_item_events IS
    'Who changed what, from and to. Read it through item_history, list_activity and changes.';

CREATE TABLE wi.history_settings (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    retention interval NOT NULL CHECK (retention >= '0')
);

COMMENT ON TABLE wi.history_settings IS 'How long events are kept. Without a row, for good.';

CREATE TABLE wi.history_horizons (
    namespace_id bigint NOT NULL,
    epoch bigint NOT NULL,
    place bigint NOT NULL,
    id bigint NOT NULL,
    occurred_at timestamptz NOT NULL,
    PRIMARY KEY (namespace_id, epoch)
);

CREATE INDEX history_horizons_order ON wi.history_horizons (epoch, place, id);

COMMENT ON TABLE wi.history_horizons IS
    'The last event that was removed from each namespace, by retention or with the namespace.';

CREATE TYPE wi.change AS (
    item_id bigint,
    action text,
    actor_id bigint,
    occurred_at timestamptz,
    data jsonb,
    cursor text
);

COMMENT ON TYPE wi.change IS 'An entry of the feed or of an item''s history.';

CREATE TYPE wi.activity_row AS (
    item_id bigint,
    reference text,
    title text,
    action text,
    actor_id bigint,
    occurred_at timestamptz,
    data jsonb,
    cursor text
);

COMMENT ON TYPE wi.activity_row IS
    'An entry of an item''s history, with the item''s present reference and title. Those two are '
    'NULL once it is deleted.';
