-- A small GitLab, with one of each kind of dirty row. Project n has the namespace 10 + n.

INSERT INTO users (id, username, state, external, created_at) VALUES
    (1, 'ann', 'active', false, '2020-01-01'), (2, 'bob', 'active', false, '2020-01-01'),
    (3, 'ANN', 'active', false, NULL), (4, NULL, 'blocked', false, NULL),
    (5, 'eve', 'active', true, NULL), (6, 'asker', 'active', false, NULL),
    (7, 'expired', 'active', false, NULL), (8, 'minimal', 'active', false, NULL);
INSERT INTO namespaces (id, name, path, type, parent_id, owner_id, visibility_level) VALUES
    (1, 'Acme', 'acme', 'Group', NULL, NULL, 20), (2, 'Secret', 'secret', 'Group', 1, NULL, 0),
    (3, 'Lost', 'lost', 'Group', 999, NULL, 20),
    (4, 'Loop', 'loop', 'Group', 5, NULL, 20), (5, 'Pool', 'po ol', 'Group', 4, NULL, 20),
    (6, 'Bob', 'bob', 'User', NULL, 2, 20),
    (11, 'API', 'api', 'Project', 1, NULL, 20), (12, 'Vault', 'vault', 'Project', 2, NULL, 20),
    (13, 'Team', 'team', 'Project', 1, NULL, 20), (14, 'Off', 'off', 'Project', 1, NULL, 20),
    (15, 'Diary', 'diary', 'Project', 6, NULL, 0);
INSERT INTO projects (id, name, path, namespace_id, project_namespace_id, visibility_level)
SELECT id - 10, name, path, parent_id, id, visibility_level FROM namespaces WHERE id > 10;
INSERT INTO project_features VALUES (1, 20), (2, 20), (3, 10), (4, 0), (5, 20);
INSERT INTO members (access_level, user_id, member_namespace_id, requested_at, expires_at) VALUES
    (50, 1, 1, NULL, NULL), (10, 2, 13, NULL, NULL), (10, 1, 1, NULL, NULL),
        (30, 2, 14, NULL, NULL),
    (30, 6, 2, '2020-01-01', NULL), (30, 7, 2, NULL, '2020-01-01'), (5, 8, 1, NULL, NULL),
    (30, NULL, 1, NULL, NULL);
INSERT INTO labels (id, title, group_id, project_id) VALUES
    (1, 'bug', 1, NULL), (2, 'ui', NULL, 1), (3, 'Bug', 1, NULL), (4, 'prio::1', 1, NULL),
    (5, 'prio::2', 1, NULL), (6, NULL, 1, NULL);
INSERT INTO milestones (id, title, group_id, project_id, start_date, due_date) VALUES
    (1, 'v1', 1, NULL, '2023-01-01', '2023-02-01'), (2, 'v2', NULL, 2, '2023-03-01', '2023-02-01');
INSERT INTO sprints (id, group_id, title) VALUES (1, 1, NULL);
INSERT INTO epics (id, iid, group_id, author_id, title, title_html, created_at, updated_at)
SELECT n, n, 1, 1, 'Epic ' || n, '<p>', '2021-03-28 01:30', '2021-03-28 02:30'
FROM generate_series(1, 4) n;
UPDATE epics SET parent_id = 5 - id WHERE id IN (2, 3);
UPDATE epics SET confidential = true, assignee_id = 2 WHERE id = 4;
UPDATE epics SET due_date_is_fixed = true, due_date_fixed = '2024-05-06', assignee_id = 2
WHERE id = 1;

INSERT INTO issues (id, iid, project_id, namespace_id, title, title_html, description, author_id,
    work_item_type_id, created_at, updated_at, upvotes_count, external_key)
SELECT n, n, 1, 11, 'Issue ' || n, '<p>' || n, 'Text ' || n, 1, 1,
    timestamp '2021-03-28 01:30' + n * interval '1 hour', '2022-10-30 02:30', n, 'key-' || n
FROM generate_series(1, 60) n;
UPDATE issues SET title = NULL WHERE id = 1;
UPDATE issues SET iid = NULL, created_at = NULL WHERE id = 2;
UPDATE issues SET project_id = NULL, namespace_id = 1 WHERE id = 3;
UPDATE issues SET milestone_id = 2 WHERE id = 4;
UPDATE issues SET issue_type = 1, work_item_type_id = 2, weight = 3, due_date = '2023-01-01'
WHERE id = 5;
UPDATE issues SET issue_type = 4, work_item_type_id = 5 WHERE id = 6;
UPDATE issues SET issue_type = 3, work_item_type_id = 4 WHERE id = 7;
UPDATE issues SET start_date = '2023-02-01', due_date = '2023-01-01', title = repeat('x', 2000)
WHERE id = 8;
UPDATE issues SET state_id = 2, closed_at = '2022-01-01 10:00+05', closed_by_id = 2,
    moved_to_id = 50,
    duplicated_to_id = 11, promoted_to_epic_id = 1, milestone_id = 1, sprint_id = 1,
        health_status = 3
WHERE id = 9;
UPDATE issues SET confidential = true WHERE id = 10;
UPDATE issues SET project_id = id - 10, namespace_id = id WHERE id BETWEEN 12 AND 15;
INSERT INTO requirements (id, iid, project_id, issue_id, title, state, created_at, updated_at)
    VALUES
    (1, 1, 1, 7, 'Dead title', 1, NULL, NULL),
    (2, 9, 1, NULL, 'Stand-alone', 2, '2020-01-01Z', '2020-01-02Z');
INSERT INTO epic_issues (epic_id, issue_id, relative_position)
    VALUES (1, 9, 20), (1, 11, 10), (4, 16, 1);
INSERT INTO work_item_parent_links (work_item_id, work_item_parent_id) VALUES (6, 9), (17, 18);
INSERT INTO issue_links (source_id, target_id, link_type) VALUES
    (9, 10, 0), (10, 9, 0), (11, 11, 0), (16, 17, 1), (17, 18, 1), (18, 16, 1), (19, 20, 2);
INSERT INTO related_epic_links (source_id, target_id, link_type) VALUES (1, 4, 1);
INSERT INTO issue_assignees VALUES (9, 1), (9, 2), (7, 1);
INSERT INTO label_links (label_id, target_id, target_type) VALUES
    (1, 9, 'Issue'), (1, 9, 'Issue'), (2, 9, 'Issue'), (1, 1, 'Epic'), (2, 10, 'MergeRequest'),
    (4, 11, 'Issue'), (5, 11, 'Issue'), (6, 16, 'Issue'), (1, 9999, 'Issue');
INSERT INTO notes (noteable_type, noteable_id, note, author_id, system, confidential, type,
    discussion_id)
VALUES ('Issue', 9, 'First', 1, false, NULL, 'DiscussionNote', 'd'),
    ('Issue', 9, 'Reply', 999, false, NULL, 'DiscussionNote', 'd'),
    ('Issue', 9, 'Private', 1, false, true, NULL, NULL),
    ('Issue', 9, 'mentioned in secret/vault#12', 1, true, NULL, NULL, NULL),
    ('Epic', 1, 'On an epic', 1, false, NULL, NULL, NULL),
    ('Issue', 9999, 'Orphan', 1, false, NULL, NULL, NULL),
    ('MergeRequest', 9, 'Elsewhere', 1, false, NULL, NULL, NULL);
INSERT INTO issue_search_data VALUES (1, 9, 'x'), (1, 20, 'y');
INSERT INTO internal_ids (project_id, usage, last_value) VALUES (1, 0, 70);

SELECT setval(pg_get_serial_sequence(t, 'id'), 100)
FROM unnest('{users, namespaces, projects, labels, milestones, sprints,
    epics, issues, requirements}'::text[]) t;
