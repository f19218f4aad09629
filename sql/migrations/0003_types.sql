-- Configuration is found by name, and items hold names, not ids. A group can therefore move to
-- another root with copies of what it inherited, and none of its items has to change.
-- A row without a root is built in. A root's row with the same name takes its place in that root.

CREATE TYPE wi.availability AS ENUM ('available', 'unreleased', 'archived');

COMMENT ON TYPE wi.availability IS
    'Only an available type can be created, and only its items are in default lists.';

CREATE TABLE wi.work_item_widgets (
    name text PRIMARY KEY,
    number smallint NOT NULL UNIQUE
);

COMMENT ON TABLE wi.work_item_widgets IS 'The pool of widgets that types are built from.';

CREATE TABLE wi.work_item_types (
    id bigserial PRIMARY KEY,
    root_namespace_id bigint REFERENCES wi.namespaces ON DELETE CASCADE,
    name text NOT NULL CHECK (length(name) <= 255),
    key text COLLATE "C" NOT NULL GENERATED ALWAYS AS (lower(name COLLATE wi.unicode)) STORED,
    -- NULL for a custom type, which then takes no widget from a built-in type of the same name.
    base_type smallint,
    availability wi.availability NOT NULL DEFAULT 'available',
    groups_only boolean NOT NULL DEFAULT false,
    description text,
    default_status text
);

CREATE UNIQUE INDEX work_item_types_key
    ON wi.work_item_types (key, coalesce(root_namespace_id, 0));
CREATE INDEX work_item_types_root ON wi.work_item_types (root_namespace_id);

COMMENT ON TABLE wi.work_item_types IS 'Built-in types, and each root''s own.';

CREATE TABLE wi.work_item_widget_definitions (
    id bigserial PRIMARY KEY,
    root_namespace_id bigint REFERENCES wi.namespaces ON DELETE CASCADE,
    type text NOT NULL,
    widget text NOT NULL REFERENCES wi.work_item_widgets,
    -- The value comes from the children: weight only ever, dates unless they are fixed. NULL in a
    -- root's row leaves it as it is built in.
    rolled_up boolean CHECK (NOT rolled_up OR widget IN ('weight', 'start_and_due_date')),
    disabled boolean NOT NULL DEFAULT false
);

CREATE UNIQUE INDEX work_item_widget_definitions_key
    ON wi.work_item_widget_definitions (type, coalesce(root_namespace_id, 0), widget);
CREATE INDEX work_item_widget_definitions_root
    ON wi.work_item_widget_definitions (root_namespace_id);

COMMENT ON TABLE wi.work_item_widget_definitions IS 'Which widgets each type has.';

CREATE TABLE wi.work_item_hierarchy_restrictions (
    id bigserial PRIMARY KEY,
    root_namespace_id bigint REFERENCES wi.namespaces ON DELETE CASCADE,
    parent_type text NOT NULL,
    child_type text NOT NULL,
    maximum_depth smallint CHECK (maximum_depth > 0),
    cross_hierarchy_enabled boolean NOT NULL DEFAULT false,
    disabled boolean NOT NULL DEFAULT false,
    -- Raised by a writer that checks the items itself.
    revision integer NOT NULL DEFAULT 0
);

CREATE UNIQUE INDEX work_item_hierarchy_restrictions_key ON wi.work_item_hierarchy_restrictions
    (parent_type, child_type, coalesce(root_namespace_id, 0));
CREATE INDEX work_item_hierarchy_restrictions_root
    ON wi.work_item_hierarchy_restrictions (root_namespace_id);

COMMENT ON TABLE wi.work_item_hierarchy_restrictions IS
    'Which types may be parent and child. A pair without an enabled row is refused.';

CREATE TYPE wi.link_type AS ENUM ('relates_to', 'blocks');

COMMENT ON TYPE wi.link_type IS 'How the source of a link stands to its target.';

CREATE TABLE wi.work_item_related_link_restrictions (
    id bigserial PRIMARY KEY,
    root_namespace_id bigint REFERENCES wi.namespaces ON DELETE CASCADE,
    source_type text NOT NULL,
    target_type text NOT NULL,
    link_type wi.link_type NOT NULL,
    disabled boolean NOT NULL DEFAULT false,
    -- Raised by a writer that checks the items itself.
    revision integer NOT NULL DEFAULT 0
);

CREATE UNIQUE INDEX work_item_related_link_restrictions_key
    ON wi.work_item_related_link_restrictions
    (source_type, target_type, link_type, coalesce(root_namespace_id, 0));
CREATE INDEX work_item_related_link_restrictions_root
    ON wi.work_item_related_link_restrictions (root_namespace_id);

COMMENT ON TABLE wi.work_item_related_link_restrictions IS
    'Which types may be linked, and how. A pair without an enabled row is refused.';

-- A type as it stands in one root.
CREATE TYPE wi._item_type AS (
    name text,
    availability wi.availability,
    groups_only boolean,
    widgets text[],
    rolled_up text[],
    default_status text,
    -- Whether the root has a required or defaulted field, which a create must then look up.
    prefilled boolean
);
