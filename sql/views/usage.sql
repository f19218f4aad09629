-- These views call no internal function, since whoever reads a view needs the right to execute the
-- functions in it. unique_users sits in the select list, so it runs only for the rows kept.

CREATE VIEW wi._usage_active_days AS
SELECT c.name, nullif(a.root_id, 0) AS root_namespace_id, a.day, t.kept_from
FROM (
    SELECT s.name AS event, s.type, s.root_id, s.first_day AS day
    FROM wi.usage_sketches s
    WHERE NOT s.is_rollup
    UNION ALL
    SELECT DISTINCT e.event, e.type, r.root_id, e.day
    FROM wi.usage_events e, LATERAL (VALUES (e.root_id), (0)) r (root_id)) a
JOIN wi.usage_sources c ON c.event = a.event AND c.all_types <> (a.type = ANY (c.exceptions))
JOIN (SELECT greatest(s.kept_from, s.whole_from) FROM wi.usage_state s) t (kept_from)
    ON a.day >= t.kept_from
WHERE a.root_id = 0 OR EXISTS (SELECT FROM wi.namespaces n WHERE n.id = a.root_id);

CREATE VIEW wi.usage_daily AS
SELECT d.name, d.root_namespace_id, d.day,
    wi.unique_users(d.name, d.day, d.day, d.root_namespace_id) AS users
FROM (SELECT DISTINCT a.name, a.root_namespace_id, a.day FROM wi._usage_active_days a) d;

CREATE VIEW wi.usage_weekly AS
SELECT w.name, w.root_namespace_id, w.first_day, w.first_day + 6 AS last_day,
    wi.unique_users(w.name, w.first_day, w.first_day + 6, w.root_namespace_id) AS users
FROM (
    SELECT DISTINCT a.name, a.root_namespace_id, a.kept_from,
        a.day - extract(isodow FROM a.day)::integer + 1 AS first_day
    FROM wi._usage_active_days a) w
WHERE w.first_day >= w.kept_from;

CREATE VIEW wi.usage_28_days AS
SELECT w.name, w.root_namespace_id, w.last_day - 27 AS first_day, w.last_day,
    wi.unique_users(w.name, w.last_day - 27, w.last_day, w.root_namespace_id) AS users
FROM (
    SELECT DISTINCT a.name, a.root_namespace_id, a.kept_from, a.day + later AS last_day
    FROM (SELECT DISTINCT * FROM wi._usage_active_days) a, generate_series(0, 27) later) w
WHERE w.last_day - 27 >= w.kept_from AND w.last_day <= (now() AT TIME ZONE 'UTC')::date;

COMMENT ON VIEW wi.usage_daily IS
'Distinct users of each event and aggregate on each UTC day that has any, for each root and, where '
'root_namespace_id is NULL, for the install. Reading it takes the right to execute unique_users.';
COMMENT ON VIEW wi.usage_weekly IS
'Like usage_daily, for ISO weeks from Monday to Sunday. The current week is counted so far; a week '
'that has partly expired is left out.';
COMMENT ON VIEW wi.usage_28_days IS
'Like usage_daily, for the 28 days that end on each day up to today: monthly active users. A '
'window that has partly expired is left out.';
