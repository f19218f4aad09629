-- The mapping for tracker.sql: pywi adopt start --mapping examples/adoption/mapping.sql

CREATE VIEW map_sources (name, key, keeps_ids, version_column, types, also_keep) AS
VALUES ('tickets', 'ticket_id', true, NULL, NULL, NULL);

CREATE VIEW map_tables (name, kind, source, id, other_id) AS
VALUES
    ('people', 'users', NULL, 'id', NULL),
    ('boards', 'namespaces', NULL, 'id', NULL),
    ('boards', 'members', NULL, 'owner_id', 'id'),
    ('tags', 'label_uses', '''tickets''', 'ticket_id', 'hashtext(tag)'),
    ('comments', 'notes', NULL, 'id', NULL);

CREATE VIEW map_users AS SELECT id, login AS username FROM people;

CREATE VIEW map_namespaces AS SELECT id, code AS slug, 'project' AS kind FROM boards;

CREATE VIEW map_members AS
SELECT owner_id AS user_id, id AS namespace_id, 'owner' AS role FROM boards;

CREATE VIEW map_items_tickets AS
SELECT ticket_id AS id, board_id AS namespace_id, ticket_id AS iid, summary AS title,
    body AS description, CASE WHEN done THEN 'closed' ELSE 'opened' END AS state,
    ARRAY[assignee_id] AS assignee_ids, opened AS created_at
FROM tickets;

-- A tag has no id, so its hash tells the uses on one ticket apart.
CREATE VIEW map_label_uses AS
SELECT ticket_id AS id, hashtext(tag) AS label_id, tag AS title FROM tags;

CREATE VIEW map_notes AS
SELECT id, 'tickets' AS item_source, ticket_id AS item_id, person_id AS author_id, said AS body,
    said_at AS created_at
FROM comments;

-- severity is not named here, so it is kept.
CREATE VIEW out_tickets AS
SELECT short_id AS ticket_id, namespace_id AS board_id, title AS summary, description AS body,
    state = 'closed' AS done, assignee_ids[1] AS assignee_id, created_at AS opened, kept
FROM wi.adopted_items WHERE source = 'tickets';
