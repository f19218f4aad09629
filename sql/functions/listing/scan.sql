-- Everything that a listing statement needs, and its one parameter, $1.
CREATE TYPE wi._scan AS (
    -- Where. All NULL for the whole install. key_from and key_to bound the items' own
    -- traversal_key. While that may lag they are wide open, and tree_from and tree_to are set.
    root_id bigint,
    only_namespace_id bigint,
    key_from text,
    key_to text,
    tree_from text,
    tree_to text,
    scope_key text,
    whole_root boolean,
    -- Roots other than root_id that items in the scope may still be stored under.
    former_roots bigint[],

    -- Who. "Reads" is the right to items that are not confidential, "sees" the right to all.
    actor bigint,
    audience wi.visibility,
    reads_all boolean,
    sees_all boolean,
    reads_projects int8multirange,
    sees_projects int8multirange,
    reads_groups bigint[],
    sees_groups bigint[],
    by_visibility boolean,
    looks_up_namespace boolean,
    -- The namespaces that hold all that the actor may read, where that is known for free.
    sources bigint[],
    -- The traversal keys of those, or of only_namespace_id; NULL while items' copies may lag.
    source_keys text[],

    -- What. The commonest filters have fields, which cached plans read; the rest is SQL text.
    opened boolean,
    closed boolean,
    -- These four are a wi._facet_filter's, but `exact` speaks of the whole filter.
    facets tsquery,
    leads text[],
    exact boolean,
    facet_prefix text,
    created_from timestamptz,
    created_to timestamptz,
    updated_from timestamptz,
    updated_to timestamptz,
    due_from date,
    due_to date,
    words tsquery,
    ranked_words tsquery,
    -- What a sample said of `words`; NULL without one.
    words_are_common boolean,
    -- In place of both, once they are known: the root's items that match.
    word_ids bigint[],
    text_condition text,
    condition text,
    filtered boolean,
    -- The filter's keys that facets do not decide.
    other_keys jsonb,
    -- SQL for the ids that one of those names. No ordered walk is then worth trying.
    pinned text,
    -- wi._candidates, where they will be needed more than once.
    candidates text[],
    -- Nothing but the key range and the state is left to check.
    plain boolean,

    -- This step: the rows after (after_key, after_id), as far as until_key.
    ordering wi._ordering,
    after_key text,
    after_id bigint,
    until_key text,
    wanted integer,
    budget bigint,
    given_ids bigint[],
    given_facets text[],
    given_candidates text,
    explain boolean
);

-- A stretch of a sort, which one set of indexes serves.
CREATE TYPE wi._ordering AS (
    name text,
    descending boolean,
    key_sql text,
    key_type text,
    lowest text,
    highest text,
    -- The filter key of the same column; for a custom field, the field's key.
    field text,
    nullable boolean,
    join_sql text,
    condition text
);

-- The ids that a plan found, in order. `keys` are their sort keys as JSON, for the sorts whose key
-- is not a column of the item.
CREATE TYPE wi._page AS (ids bigint[], complete boolean, keys text[], steps wi.list_step[]);
