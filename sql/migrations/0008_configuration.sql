CREATE TYPE wi.status_category AS ENUM ('triage', 'to_do', 'in_progress', 'done', 'canceled');

COMMENT ON TYPE wi.status_category IS 'Items in a done or canceled status are closed; others open.';

CREATE TABLE wi.work_item_statuses (
    id bigserial PRIMARY KEY,
    root_namespace_id bigint REFERENCES wi.namespaces ON DELETE CASCADE,
    name text NOT NULL CHECK (length(name) <= 255),
    key text COLLATE "C" NOT NULL GENERATED ALWAYS AS (lower(name COLLATE wi.unicode)) STORED,
    category wi.status_category NOT NULL,
    position integer NOT NULL,
    -- The statuses that an item may go to from this one; NULL allows all.
    next text[]
);

CREATE UNIQUE INDEX work_item_statuses_key
    ON wi.work_item_statuses (key, coalesce(root_namespace_id, 0));
CREATE INDEX work_item_statuses_root ON wi.work_item_statuses (root_namespace_id);

COMMENT ON TABLE wi.work_item_statuses IS
    'The statuses that items can have. A root with rows of its own uses none of the built-in ones.';

CREATE TYPE wi.field_kind AS ENUM
    ('text', 'number', 'date', 'boolean', 'select', 'multi_select', 'user');

COMMENT ON TYPE wi.field_kind IS 'What a custom field holds.';

CREATE TABLE wi.custom_fields (
    id bigserial PRIMARY KEY,
    root_namespace_id bigint NOT NULL REFERENCES wi.namespaces ON DELETE CASCADE,
    name text NOT NULL CHECK (length(name) <= 255),
    key text COLLATE "C" NOT NULL GENERATED ALWAYS AS (lower(name COLLATE wi.unicode)) STORED,
    kind wi.field_kind NOT NULL,
    options text[],
    -- NULL for every type.
    types text[],
    required boolean NOT NULL DEFAULT false,
    default_values jsonb[],
    description text,
    UNIQUE (root_namespace_id, key)
);

CREATE INDEX custom_fields_prefilled ON wi.custom_fields (root_namespace_id)
    WHERE required OR default_values IS NOT NULL;

COMMENT ON TABLE wi.custom_fields IS 'Each root''s typed fields.';

-- One row for each value, so a multi-select has several. A date is its ISO string, a user the id,
-- and an option is spelled as its field spells it.
CREATE TABLE wi.work_item_custom_values (
    work_item_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    -- The field's kind, so that a value still has its meaning under another root's definitions.
    kind wi.field_kind NOT NULL,
    field_key text COLLATE "C" NOT NULL,
    value jsonb NOT NULL CHECK (jsonb_typeof(value) = CASE
        WHEN kind IN ('number', 'user') THEN 'number'
        WHEN kind = 'boolean' THEN 'boolean'
        ELSE 'string'
    END),
    PRIMARY KEY (work_item_id, field_key, value)
);

CREATE INDEX work_item_custom_values_order
    ON wi.work_item_custom_values (field_key, value, work_item_id);
CREATE INDEX work_item_custom_values_users ON wi.work_item_custom_values (value)
    WHERE kind = 'user';

COMMENT ON TABLE wi.work_item_custom_values IS 'The values of items'' custom fields.';

CREATE TABLE wi.work_item_hidden_custom_values (
    work_item_id bigint NOT NULL REFERENCES wi.work_items ON DELETE CASCADE,
    kind wi.field_kind NOT NULL,
    field_key text COLLATE "C" NOT NULL,
    held jsonb[] NOT NULL,
    PRIMARY KEY (work_item_id, field_key, kind)
);

CREATE INDEX work_item_hidden_custom_values_field
    ON wi.work_item_hidden_custom_values (field_key, work_item_id);
CREATE INDEX work_item_hidden_custom_values_users ON wi.work_item_hidden_custom_values (held)
    WHERE kind = 'user';

COMMENT ON TABLE wi.work_item_hidden_custom_values IS
    'Values that no field of the item''s present type and root can hold. They return when one can.';

CREATE TYPE wi.configuration_change AS (
    action text,
    section text,
    name text,
    before jsonb,
    after jsonb
);

COMMENT ON TYPE wi.configuration_change IS
    'One definition that a scheme adds, changes, renames or removes.';
