-- An event has no members. An aggregate comes after its members.
CREATE VIEW wi._built_in_usage (position, name, description, members) AS
VALUES
    (1, 'users_creating_work_items', 'Created an item', NULL::jsonb),
    (2, 'users_updating_work_item_title', 'Changed a title', NULL),
    (3, 'users_updating_work_item_dates', 'Changed a start or due date', NULL),
    (4, 'users_updating_work_item_labels', 'Changed labels', NULL),
    (5, 'users_updating_work_item_milestone', 'Changed a milestone', NULL),
    (6, 'users_updating_work_item_iteration', 'Changed an iteration', NULL),
    (7, 'users_updating_work_item_todo', 'Added or finished a to-do', NULL),
    (8, 'users_updating_weight_estimate', 'Changed a weight', NULL),
    (9, 'users_work_items', 'Any work-item event',
        '["users_creating_work_items", "users_updating_work_item_title",
          "users_updating_work_item_dates", "users_updating_work_item_labels",
          "users_updating_work_item_milestone", "users_updating_work_item_iteration",
          "users_updating_work_item_todo", "users_updating_weight_estimate"]'),
    (10, 'xmau_product_planning', 'Epics, features and OKRs',
        '[{"name": "users_work_items", "types": ["epic", "feature", "objective", "key_result"]}]'),
    (11, 'xmau_certify', 'Requirements and test cases',
        '[{"name": "users_work_items", "types": ["requirement", "test_case"]}]'),
    (12, 'xmau_project_management', 'Issues, tasks and every other type',
        '[{"name": "users_work_items", "except_types":
           ["epic", "feature", "objective", "key_result", "requirement", "test_case"]}]'),
    (13, 'xmau_plan', 'The Plan stage: all three product groups',
        '["xmau_project_management", "xmau_product_planning", "xmau_certify"]');
