-- The built-in configuration. wi._seed_types() copies into the tables whatever they lack of it.

CREATE VIEW wi._built_in_widgets (name, number, on_every_type) AS
VALUES
    ('assignees',            0, false),
    ('description',          1, true),
    ('hierarchy',            2, false),
    ('labels',               3, false),
    ('milestone',            4, false),
    ('notes',                5, true),
    ('start_and_due_date',   6, false),
    ('health_status',        7, false),
    ('weight',               8, false),
    ('iteration',            9, false),
    ('progress',            10, false),
    ('verification_status', 11, false),
    ('test_reports',        13, false),
    ('notifications',       14, true),
    ('current_user_todos',  15, true),
    ('award_emoji',         16, true),
    ('linked_items',        17, true),
    ('color',               18, false),
    ('participants',        20, true),
    ('time_tracking',       21, false),
    ('status',              26, false),
    ('custom_fields',       28, true);

CREATE VIEW wi._built_in_types (name, base_type, availability, groups_only, widgets) AS
VALUES
    ('issue', 0, 'available', false,
        '{assignees, hierarchy, labels, milestone, start_and_due_date, health_status, weight,
          iteration, time_tracking, status}'::text[]),
    ('incident', 1, 'available', false,
        '{assignees, hierarchy, labels, milestone, iteration, time_tracking}'),
    ('test_case', 2, 'available', false,
        '{labels, time_tracking}'),
    ('requirement', 3, 'available', false,
        '{verification_status, test_reports, time_tracking}'),
    ('task', 4, 'available', false,
        '{assignees, hierarchy, labels, milestone, start_and_due_date, weight, iteration,
          time_tracking, status}'),
    ('objective', 5, 'available', false,
        '{assignees, hierarchy, labels, milestone, health_status, progress}'),
    ('key_result', 6, 'available', false,
        '{assignees, hierarchy, labels, start_and_due_date, health_status, progress}'),
    ('epic', 7, 'available', true,
        '{assignees, hierarchy, labels, milestone, start_and_due_date, health_status, weight,
          color, time_tracking}'),
    ('ticket', 8, 'available', false,
        '{assignees, hierarchy, labels, milestone, start_and_due_date, health_status, weight,
          iteration, time_tracking}'),
    ('feature', 9, 'available', false,
        '{assignees, hierarchy, labels, milestone, start_and_due_date, health_status, weight,
          color, time_tracking}');

CREATE VIEW wi._built_in_rolled_up (types, widgets) AS
VALUES ('{epic, feature}'::text[], '{start_and_due_date, weight}'::text[]);

-- Each type on the left may be the parent of each type on the right.
CREATE VIEW wi._built_in_hierarchy (parent_types, child_types, maximum_depth) AS
VALUES
    ('{epic}'::text[],            '{epic}'::text[],           9),
    ('{objective}',               '{objective}',              9),
    ('{epic}',                    '{issue, ticket, feature}', NULL),
    ('{feature}',                 '{issue, ticket}',          NULL),
    ('{objective}',               '{key_result}',             NULL),
    ('{issue, incident, ticket}', '{task}',                   NULL);

CREATE VIEW wi._built_in_links (source_types, link_type, target_types) AS
VALUES
    ('{epic, feature, issue, task, incident, objective, key_result}'::text[], 'relates_to',
        '{epic, feature, issue, task, incident, objective, key_result}'::text[]),
    ('{epic, feature, issue, task, incident}', 'blocks',
        '{epic, feature, issue, task, incident, objective, key_result}'),
    ('{objective, key_result}', 'blocks',
        '{objective, key_result, incident}');

CREATE VIEW wi._built_in_statuses (position, name, category) AS
VALUES
    (1, 'To do', 'to_do'),
    (2, 'In progress', 'in_progress'),
    (3, 'Done', 'done'),
    (4, 'Won''t do', 'canceled'),
    (5, 'Duplicate', 'canceled');
