-- The parts of GitLab 15's schema that adoption concerns, with the indexes that its queries use.
-- requirements.issue_id is optional, as in 13.x.

CREATE TABLE users (
    id serial PRIMARY KEY, email varchar NOT NULL DEFAULT '', username varchar, name varchar,
    state varchar, admin boolean NOT NULL DEFAULT false, external boolean DEFAULT false,
    created_at timestamp, updated_at timestamp
);
CREATE TABLE namespaces (
    id serial PRIMARY KEY, name varchar NOT NULL, path varchar NOT NULL,
    type varchar NOT NULL DEFAULT 'User', parent_id integer, owner_id integer,
    traversal_ids integer[] NOT NULL DEFAULT '{}', visibility_level integer NOT NULL DEFAULT 20,
    description varchar NOT NULL DEFAULT '', created_at timestamp, updated_at timestamp
);
CREATE INDEX ON namespaces (parent_id, id);
CREATE INDEX ON namespaces (owner_id);
CREATE INDEX ON namespaces USING gin (traversal_ids);
CREATE TABLE projects (
    id serial PRIMARY KEY, name varchar, path varchar,
    namespace_id integer NOT NULL REFERENCES namespaces ON DELETE RESTRICT,
    project_namespace_id bigint UNIQUE REFERENCES namespaces ON DELETE CASCADE,
    description text, visibility_level integer NOT NULL DEFAULT 0,
    archived boolean NOT NULL DEFAULT false, hidden boolean NOT NULL DEFAULT false,
    pending_delete boolean DEFAULT false, created_at timestamp, last_activity_at timestamp
);
CREATE INDEX ON projects (namespace_id, id);
CREATE FUNCTION delete_project_namespace() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM namespaces WHERE id = OLD.project_namespace_id AND type = 'Project';
    RETURN NULL;
END
$$;
CREATE TRIGGER delete_namespace AFTER DELETE ON projects
FOR EACH ROW EXECUTE FUNCTION delete_project_namespace();
CREATE TABLE project_features (
    project_id integer PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    issues_access_level integer
);
CREATE TABLE members (
    id serial PRIMARY KEY, access_level integer NOT NULL,
    user_id integer REFERENCES users ON DELETE CASCADE,
    member_namespace_id bigint NOT NULL REFERENCES namespaces ON DELETE CASCADE,
    invite_token varchar UNIQUE, requested_at timestamp, expires_at date, state smallint DEFAULT 0
);
CREATE INDEX ON members (user_id);
CREATE INDEX ON members (member_namespace_id);
CREATE TABLE work_item_types (
    id bigserial PRIMARY KEY, base_type smallint NOT NULL DEFAULT 0, namespace_id bigint
);
INSERT INTO work_item_types (base_type) SELECT generate_series(0, 6);
CREATE TABLE internal_ids (
    id bigserial PRIMARY KEY, project_id integer, namespace_id integer, usage integer NOT NULL,
    last_value integer NOT NULL, UNIQUE (usage, project_id), UNIQUE (usage, namespace_id)
);
CREATE TABLE labels (
    id serial PRIMARY KEY, title varchar, color varchar, description varchar,
    project_id integer REFERENCES projects ON DELETE CASCADE,
    group_id integer REFERENCES namespaces ON DELETE CASCADE, template boolean DEFAULT false
);
CREATE TABLE milestones (
    id serial PRIMARY KEY, title varchar NOT NULL, description text, state varchar,
    project_id integer REFERENCES projects ON DELETE CASCADE,
    group_id integer REFERENCES namespaces ON DELETE CASCADE, start_date date, due_date date
);
CREATE TABLE sprints (
    id bigserial PRIMARY KEY, group_id bigint REFERENCES namespaces ON DELETE CASCADE, title text,
    description text, state_enum smallint NOT NULL DEFAULT 1, start_date date, due_date date
);
CREATE TABLE epics (
    id serial PRIMARY KEY, iid integer NOT NULL,
    group_id integer NOT NULL REFERENCES namespaces ON DELETE CASCADE,
    parent_id integer REFERENCES epics ON DELETE CASCADE,
    author_id integer NOT NULL REFERENCES users ON DELETE CASCADE,
    assignee_id integer REFERENCES users ON DELETE SET NULL,
    closed_by_id integer REFERENCES users ON DELETE SET NULL,
    updated_by_id integer, last_edited_by_id integer,
    title varchar NOT NULL, title_html varchar NOT NULL, description text, description_html text,
    cached_markdown_version integer, state_id smallint NOT NULL DEFAULT 1,
    created_at timestamp NOT NULL, updated_at timestamp NOT NULL, closed_at timestamp,
    last_edited_at timestamp, start_date date, end_date date, start_date_fixed date,
    due_date_fixed date, start_date_is_fixed boolean, due_date_is_fixed boolean,
    start_date_sourcing_milestone_id integer REFERENCES milestones ON DELETE SET NULL,
    relative_position integer, confidential boolean NOT NULL DEFAULT false,
    lock_version integer DEFAULT 0, external_key varchar(255), color text DEFAULT '#1068bf',
    total_opened_issue_weight integer NOT NULL DEFAULT 0, UNIQUE (group_id, iid)
);
CREATE INDEX ON epics (parent_id);
CREATE TABLE issues (
    id serial PRIMARY KEY, iid integer, project_id integer REFERENCES projects ON DELETE CASCADE,
    namespace_id bigint REFERENCES namespaces ON DELETE CASCADE,
    title varchar, title_html text, description text, description_html text,
    cached_markdown_version integer, issue_type smallint NOT NULL DEFAULT 0,
    work_item_type_id bigint REFERENCES work_item_types, state_id smallint NOT NULL DEFAULT 1,
    author_id integer REFERENCES users ON DELETE SET NULL,
    updated_by_id integer REFERENCES users ON DELETE SET NULL,
    closed_by_id integer REFERENCES users ON DELETE SET NULL, last_edited_by_id integer,
    created_at timestamp, updated_at timestamp, last_edited_at timestamp, closed_at timestamptz,
    start_date date, due_date date, milestone_id integer REFERENCES milestones ON DELETE SET NULL,
    sprint_id bigint REFERENCES sprints ON DELETE SET NULL,
    moved_to_id integer REFERENCES issues ON DELETE SET NULL,
    duplicated_to_id integer REFERENCES issues ON DELETE SET NULL,
    promoted_to_epic_id integer REFERENCES epics ON DELETE SET NULL,
    weight integer, time_estimate integer, relative_position integer, health_status smallint,
    confidential boolean NOT NULL DEFAULT false, discussion_locked boolean,
    lock_version integer DEFAULT 0, service_desk_reply_to varchar, external_key varchar(255),
    blocking_issues_count integer NOT NULL DEFAULT 0, upvotes_count integer NOT NULL DEFAULT 0,
    UNIQUE (project_id, iid)
);
CREATE INDEX ON issues (project_id, state_id, created_at, id);
CREATE INDEX ON issues (project_id, closed_at, state_id, id);
CREATE INDEX ON issues (author_id);
CREATE INDEX ON issues (milestone_id);
CREATE INDEX ON issues (namespace_id);
CREATE INDEX ON issues (updated_at);
CREATE INDEX ON issues (moved_to_id) WHERE moved_to_id IS NOT NULL;
CREATE INDEX ON issues (duplicated_to_id) WHERE duplicated_to_id IS NOT NULL;
CREATE INDEX ON issues (promoted_to_epic_id) WHERE promoted_to_epic_id IS NOT NULL;
CREATE TABLE requirements (
    id bigserial PRIMARY KEY, iid integer NOT NULL,
    project_id integer NOT NULL REFERENCES projects ON DELETE CASCADE,
    issue_id bigint UNIQUE REFERENCES issues ON DELETE CASCADE,
    author_id integer REFERENCES users ON DELETE SET NULL, title varchar(255), title_html text,
    description text, description_html text, state smallint DEFAULT 1,
    cached_markdown_version integer, created_at timestamptz, updated_at timestamptz,
    UNIQUE (project_id, iid)
);
CREATE TABLE epic_issues (
    id serial PRIMARY KEY, epic_id integer NOT NULL REFERENCES epics ON DELETE CASCADE,
    issue_id integer NOT NULL UNIQUE REFERENCES issues ON DELETE CASCADE, relative_position integer
);
CREATE INDEX ON epic_issues (epic_id, issue_id);
CREATE TABLE work_item_parent_links (
    id bigserial PRIMARY KEY,
    work_item_id bigint NOT NULL UNIQUE REFERENCES issues ON DELETE CASCADE,
    work_item_parent_id bigint NOT NULL REFERENCES issues ON DELETE CASCADE,
    relative_position integer
);
CREATE INDEX ON work_item_parent_links (work_item_parent_id);
CREATE TABLE issue_links (
    id serial PRIMARY KEY, source_id integer NOT NULL REFERENCES issues ON DELETE CASCADE,
    target_id integer NOT NULL REFERENCES issues ON DELETE CASCADE,
    link_type smallint NOT NULL DEFAULT 0, created_at timestamp, UNIQUE (source_id, target_id)
);
CREATE INDEX ON issue_links (target_id);
CREATE TABLE related_epic_links (
    id bigserial PRIMARY KEY, source_id bigint NOT NULL REFERENCES epics ON DELETE CASCADE,
    target_id bigint NOT NULL REFERENCES epics ON DELETE CASCADE,
    link_type smallint NOT NULL DEFAULT 0, created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (source_id, target_id)
);
CREATE TABLE issue_assignees (
    issue_id integer NOT NULL REFERENCES issues ON DELETE CASCADE,
    user_id integer NOT NULL REFERENCES users ON DELETE CASCADE, PRIMARY KEY (issue_id, user_id)
);
CREATE TABLE label_links (
    id serial PRIMARY KEY, label_id integer REFERENCES labels ON DELETE CASCADE, target_id integer,
    target_type varchar
);
CREATE INDEX ON label_links (target_id, target_type);
CREATE INDEX ON label_links (label_id, target_type);
CREATE TABLE notes (
    id serial PRIMARY KEY, noteable_type varchar, noteable_id integer, note text, author_id integer,
    updated_by_id integer, project_id integer REFERENCES projects ON DELETE CASCADE,
    system boolean NOT NULL DEFAULT false, internal boolean NOT NULL DEFAULT false,
    confidential boolean, type varchar, discussion_id varchar, created_at timestamp,
    last_edited_at timestamptz
);
CREATE INDEX ON notes (noteable_id, noteable_type, system);
CREATE INDEX ON notes (discussion_id);
CREATE TABLE issue_search_data (
    project_id bigint NOT NULL, issue_id bigint NOT NULL REFERENCES issues ON DELETE CASCADE,
    search_vector tsvector, PRIMARY KEY (project_id, issue_id)
) PARTITION BY HASH (project_id);
CREATE TABLE issue_search_data_0 PARTITION OF issue_search_data
    FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE issue_search_data_1 PARTITION OF issue_search_data
    FOR VALUES WITH (MODULUS 2, REMAINDER 1);
