CREATE VIEW wi.error_codes (code, name, meaning) AS
VALUES
    ('WI001', 'invalid_argument', 'A value has the wrong type or form, or names no known choice.'),
    ('WI002', 'unknown_key', 'A JSON object holds a key that the function does not take.'),
    ('WI003', 'limit_exceeded', 'A value or a count is past a stated limit.'),
    ('WI004', 'not_found', 'The thing does not exist, or the actor may not see it.'),
    ('WI005', 'forbidden', 'The actor may see the thing, but may not do this to it.'),
    ('WI006', 'already_exists', 'A name, path, number or link is taken.'),
    ('WI007', 'stale_version', 'The item changed after the given lock_version was read.'),
    ('WI008', 'invalid_cursor', 'The cursor was altered, or comes from another sort or history.'),
    ('WI009', 'unknown_actor', 'The actor is not a user id, the system actor or NULL.'),
    ('WI010', 'idempotency_conflict', 'The idempotency key was first used with other arguments.'),
    ('WI011', 'missing_widget', 'The item''s type lacks the widget that the write needs.'),
    ('WI012', 'isolation_level',
        'The change must see every committed item: run it at READ COMMITTED.'),
    ('WI020', 'namespace_rule', 'The change would break a rule of the namespace tree.'),
    ('WI021', 'hierarchy_rule', 'The change would break a rule about parents and children.'),
    ('WI022', 'link_rule', 'The change would break a rule about links.'),
    ('WI023', 'type_rule', 'The type, its statuses or its fields do not allow the write.'),
    ('WI024', 'in_use', 'Existing data depends on what the change would alter or remove.');

COMMENT ON VIEW wi.error_codes IS 'Every SQLSTATE that pywi raises, with its name and meaning.';
