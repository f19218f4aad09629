CREATE TABLE wi.adoption (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    phase text NOT NULL CHECK (phase IN
        ('planning', 'starting', 'backfilling', 'backfilled', 'verified', 'cut_over', 'finished',
            'aborting')),
    legacy_schema text NOT NULL,
    -- The users, namespaces, labels and notes that pywi itself makes have ids above this.
    own_ids bigint NOT NULL,
    changed_at timestamptz NOT NULL DEFAULT now(),
    -- The index behind substring search, while it waits to be built after the backfill.
    postponed_index text
);

COMMENT ON TABLE wi.adoption IS 'How far the adoption of a legacy tracker has come.';

CREATE TABLE wi.adoption_sources (
    name text PRIMARY KEY,
    key text NOT NULL,
    keeps_ids boolean NOT NULL,
    version_column text,
    types text[],
    columns text[] NOT NULL,
    kept_columns text[] NOT NULL,
    -- The columns of its map_items view that come from other tables.
    fed_columns text[],
    id_sequence text,
    -- Its map_items view as text, which maps the rows written to the view that replaces it.
    definition text
);

COMMENT ON TABLE wi.adoption_sources IS 'The legacy tables whose rows become items.';

CREATE TABLE wi.adoption_steps (
    position integer PRIMARY KEY,
    kind text NOT NULL,
    source text NOT NULL,
    -- Rows beyond end_id were written after the triggers were there.
    end_id bigint,
    total bigint NOT NULL,
    copied_id bigint,
    copied bigint NOT NULL DEFAULT 0,
    done boolean NOT NULL DEFAULT false,
    next_analysis bigint NOT NULL DEFAULT 400,
    seconds double precision NOT NULL DEFAULT 0,
    batch_size integer NOT NULL DEFAULT 16,
    compared_id bigint,
    compared bigint NOT NULL DEFAULT 0,
    verified boolean NOT NULL DEFAULT false
) WITH (fillfactor = 30);

COMMENT ON TABLE wi.adoption_steps IS 'Where the backfill and the comparison stand.';

CREATE TABLE wi.adoption_queue (
    place bigserial PRIMARY KEY,
    -- The transaction that will carry the change over as it commits; NULL once it has given up.
    xid bigint DEFAULT pg_current_xact_id()::text::bigint,
    id bigint NOT NULL,
    other_id bigint,
    queued_at timestamptz NOT NULL DEFAULT now(),
    kind text NOT NULL,
    source text NOT NULL,
    reason text,
    -- Of a side table's row, the columns that find its items. The source is then that table.
    changed_row jsonb
);

CREATE INDEX adoption_queue_xid ON wi.adoption_queue (xid, place);

COMMENT ON TABLE wi.adoption_queue IS 'Legacy rows that changed, and that pywi has yet to follow.';

CREATE TABLE wi.adoption_problems (
    kind text NOT NULL,
    source text NOT NULL,
    id bigint NOT NULL,
    other_id bigint NOT NULL,
    rule text NOT NULL,
    detail text,
    action text NOT NULL,
    PRIMARY KEY (kind, source, id, other_id, rule)
);

CREATE INDEX adoption_problems_refused ON wi.adoption_problems (other_id) WHERE rule = 'refused';

COMMENT ON TABLE wi.adoption_problems IS
    'Legacy rows that break a rule of pywi, each with what was done about it.';

CREATE TABLE wi.adoption_differences (
    kind text NOT NULL,
    source text NOT NULL,
    id bigint NOT NULL,
    other_id bigint NOT NULL,
    name text NOT NULL,
    legacy jsonb,
    pywi jsonb,
    PRIMARY KEY (kind, source, id, other_id, name)
);

COMMENT ON TABLE wi.adoption_differences IS 'The columns that differed in the latest comparison.';

CREATE TABLE wi.adoption_copies (
    kind text NOT NULL,
    source text NOT NULL,
    id bigint NOT NULL,
    copied jsonb NOT NULL,
    PRIMARY KEY (kind, source, id)
);

COMMENT ON TABLE wi.adoption_copies IS
    'Each user, namespace, label and timebox as last copied, to tell what a legacy write changed.';

CREATE TABLE wi.adopted_rows (
    id bigint NOT NULL,
    work_item_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    -- The legacy number, where it is not the item's own.
    namespace_id bigint,
    iid bigint,
    -- False for a row that only stands for another row's item.
    own boolean NOT NULL,
    source text NOT NULL,
    kept jsonb,
    -- A hash of each value that side tables last gave it.
    fed jsonb,
    -- Of the last update through its view.
    stamp bigint,
    PRIMARY KEY (source, id)
);

CREATE INDEX adopted_rows_item ON wi.adopted_rows (work_item_id);
CREATE INDEX adopted_rows_number ON wi.adopted_rows (namespace_id, iid) WHERE iid IS NOT NULL;
-- A view must keep a legacy column's 32-bit type, or prepared statements fail.
CREATE INDEX adopted_rows_short_id ON wi.adopted_rows ((least(id, 2147483647)::integer));

COMMENT ON TABLE wi.adopted_rows IS
    'The item that each legacy row became, and the columns that pywi has no place for.';

-- The columns of a mapping's views. A view may leave out any that it has no value for.
CREATE TYPE wi._legacy_users AS (
    id bigint, username text, name text, external boolean, blocked boolean, created_at timestamptz
);
CREATE TYPE wi._legacy_namespaces AS (
    id bigint, parent_id bigint, kind text, slug text, name text, description text,
    visibility text, items_members_only boolean, sealed boolean, created_at timestamptz
);
CREATE TYPE wi._legacy_members AS (
    user_id bigint, namespace_id bigint, role text, expires_at timestamptz
);
CREATE TYPE wi._legacy_labels AS (
    id bigint, namespace_id bigint, title text, color text, description text
);
CREATE TYPE wi._legacy_timeboxes AS (
    id bigint, namespace_id bigint, title text, description text, state text,
    start_date date, due_date date
);
CREATE TYPE wi._legacy_items AS (
    id bigint, same_as_id bigint, namespace_id bigint, iid bigint, type text, title text,
    description text, description_html text, cached_markdown_version integer,
    state text, confidential boolean, lock_version integer, rank bigint,
    author_id bigint, updated_by_id bigint, closed_by_id bigint, last_edited_by_id bigint,
    created_at timestamptz, updated_at timestamptz, closed_at timestamptz,
    last_edited_at timestamptz, start_date date, due_date date, milestone text, iteration text,
    weight integer, time_estimate integer, health_status text, color text,
    labels text[], assignee_ids bigint[], kept jsonb, withheld boolean
);
CREATE TYPE wi._legacy_label_uses AS (id bigint, label_id bigint, title text);
CREATE TYPE wi._legacy_assignees AS (id bigint, user_id bigint);
CREATE TYPE wi._legacy_parents AS (
    id bigint, parent_source text, parent_id bigint, position bigint
);
CREATE TYPE wi._legacy_transitions AS (
    id bigint, moved_to_id bigint, duplicated_to_id bigint,
    promoted_to_source text, promoted_to_id bigint
);
CREATE TYPE wi._legacy_links AS (
    id bigint, target_id bigint, link_type text, created_at timestamptz
);
CREATE TYPE wi._legacy_notes AS (
    id bigint, item_source text, item_id bigint, thread_id bigint, author_id bigint, body text,
    internal boolean, created_at timestamptz, last_edited_at timestamptz, last_edited_by_id bigint
);

-- One row as the mapping wants it and as pywi has it; either is NULL where there is none.
-- `problems` holds [rule, detail, action] lists, and `extra` what is written but not compared.
CREATE TYPE wi._adoption_pair AS (
    id bigint, other_id bigint, wanted jsonb, found jsonb, extra jsonb, problems jsonb
);
