-- A set of users, hashed into 64,000 buckets and 31 ranks (wi._usage_token). Up to 512 users it is
-- the sorted list of their tokens. Past that it is one bit string, a plane, for each rank: bit j of
-- plane k says that some user fell in bucket j with rank k.
--
-- A value of this type is a union that has not been computed yet, so that a reader pays only for
-- the planes that its estimate needs.
CREATE TYPE wi._sketch AS (
    tokens integer[],
    -- Planes up to this rank are too full to tell anything, here or in any union, and are dropped.
    -- NULL when no part has planes.
    floor integer,
    -- Ids in wi.usage_sketches whose planes belong to the union.
    stored bigint[],
    -- By rank. NULL stands for a plane of zeros.
    planes bit varying[]
);

-- One row. Whoever changes definitions or sketches updates it first (wi._lock_usage).
CREATE TABLE wi.usage_state (
    id boolean PRIMARY KEY DEFAULT true CHECK (id),
    retention_days integer CHECK (retention_days > 0),
    -- Earlier days count as empty, whether or not their rows have been deleted yet.
    kept_from date NOT NULL DEFAULT '0001-01-01',
    -- Earlier days may have lost users to expiry. Unlike kept_from, it never moves back.
    whole_from date NOT NULL DEFAULT '0001-01-01'
);

CREATE TABLE wi.usage_counters (
    name text COLLATE "C" PRIMARY KEY,
    kind text NOT NULL CHECK (kind IN ('event', 'aggregate')),
    description text,
    is_builtin boolean NOT NULL DEFAULT false
);

-- Here and in usage_sources, an item type is counted when all_types <> (type = ANY (exceptions)).
CREATE TABLE wi.usage_members (
    name text COLLATE "C" REFERENCES wi.usage_counters ON DELETE CASCADE,
    position integer,
    member text COLLATE "C" NOT NULL REFERENCES wi.usage_counters,
    all_types boolean NOT NULL,
    exceptions text[] NOT NULL,
    PRIMARY KEY (name, position)
);
CREATE INDEX usage_members_member_idx ON wi.usage_members (member);

-- usage_members with nested aggregates resolved to events. An event is its own source.
CREATE TABLE wi.usage_sources (
    name text COLLATE "C" REFERENCES wi.usage_counters ON DELETE CASCADE,
    event text COLLATE "C",
    all_types boolean NOT NULL,
    exceptions text[] NOT NULL,
    PRIMARY KEY (name, event)
);
CREATE INDEX usage_sources_event_idx ON wi.usage_sources (event);

-- Events that are not folded yet. No foreign keys: a writer takes no lock that another could hold.
-- Vacuumed by row count, since every read walks the index entries that folding leaves behind.
CREATE TABLE wi.usage_events (
    id bigserial PRIMARY KEY,
    user_id bigint NOT NULL,
    -- 0 for an event outside any namespace.
    root_id bigint NOT NULL,
    day date NOT NULL,
    event text COLLATE "C" NOT NULL,
    -- Folded; empty for an event about no item.
    type text COLLATE "C" NOT NULL
) WITH (
    autovacuum_vacuum_scale_factor = 0,
    autovacuum_vacuum_threshold = 5000,
    vacuum_index_cleanup = on,
    -- Truncation takes an exclusive lock, which writers and standby readers would wait for.
    vacuum_truncate = false
);
CREATE INDEX usage_events_day_idx ON wi.usage_events (day, root_id);

-- A leaf holds one event's users for one item type and day, and is the record. A roll-up holds a
-- counter's users for 1, 7 or 28 days, and can be rebuilt from the leaves.
CREATE TABLE wi.usage_sketches (
    id bigserial PRIMARY KEY,
    -- 0 for the whole install.
    root_id bigint NOT NULL,
    first_day date NOT NULL,
    days smallint NOT NULL,
    floor smallint,
    is_rollup boolean NOT NULL,
    name text COLLATE "C" NOT NULL,
    type text COLLATE "C" NOT NULL,
    tokens integer[] NOT NULL,
    CHECK (floor IS NULL OR tokens = '{}')
);
-- Tokens are random, so trying to compress them is wasted work.
ALTER TABLE wi.usage_sketches ALTER tokens SET STORAGE PLAIN;
CREATE UNIQUE INDEX usage_sketches_key
    ON wi.usage_sketches (root_id, name, is_rollup, days, first_day, type);
-- For expiry alone. The + 0 hides it from lookups by key, which a plan cached while the table was
-- small might otherwise run through every root's rows for the day.
CREATE INDEX usage_sketches_expiry_idx ON wi.usage_sketches ((first_day + 0));

CREATE TABLE wi.usage_planes (
    sketch_id bigint REFERENCES wi.usage_sketches ON DELETE CASCADE,
    rank integer,
    bits bit varying NOT NULL CHECK (length(bits) = 64000),
    PRIMARY KEY (sketch_id, rank)
);
-- 64,000 bits just fit a page: a busy plane is read in place, and a quiet one is compressed.
ALTER TABLE wi.usage_planes ALTER bits SET STORAGE MAIN;

-- The counters that are busy enough, in a root or in the install, to have roll-ups.
CREATE TABLE wi.usage_rollups (
    root_id bigint,
    name text COLLATE "C" REFERENCES wi.usage_counters ON DELETE CASCADE,
    -- Days whose leaves hold users that the roll-ups may lack. NULL: trust no roll-up, start over.
    stale_days date[],
    spans_until date NOT NULL DEFAULT '0001-01-01',
    rolled_at timestamptz NOT NULL DEFAULT '-infinity',
    PRIMARY KEY (root_id, name)
);
CREATE INDEX usage_rollups_behind_idx ON wi.usage_rollups (rolled_at)
    WHERE stale_days IS DISTINCT FROM '{}';
