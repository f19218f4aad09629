-- GitLab 15, with stand-alone requirements as in 13.x. docs/mappings.md explains the views.
-- Rails stores UTC in its timestamps without a zone.

CREATE VIEW map_sources (name, key, keeps_ids, version_column, types, also_keep) AS
VALUES
    ('issues', 'id', true, 'lock_version', NULL,
        '{milestone_id, sprint_id, work_item_type_id}'::text[]),
    ('epics', 'id', false, 'lock_version', '{epic}'::text[],
        '{assignee_id, start_date_fixed, due_date_fixed, start_date_is_fixed, due_date_is_fixed}'),
    ('requirements', 'id', false, NULL, NULL,
        '{author_id, title, description, description_html, cached_markdown_version, state,
          created_at, updated_at}');

-- Not every version has these. A level of 0 is disabled, 10 members only, 20 enabled.
DO $$
BEGIN
    IF to_regclass('project_features') IS NULL THEN
        CREATE VIEW issue_access AS SELECT p.id AS project_id, 20 AS level FROM projects p;
    ELSE
        CREATE VIEW issue_access AS
        SELECT f.project_id, f.issues_access_level AS level FROM project_features f;
    END IF;
    BEGIN
        CREATE VIEW guarded_requirements AS
        SELECT f.project_id FROM project_features f
        WHERE f.requirements_access_level < least(coalesce(f.issues_access_level, 10), 20)
            AND (f.requirements_access_level < 10
                OR (SELECT p.visibility_level > 0 FROM projects p WHERE p.id = f.project_id));
    EXCEPTION WHEN undefined_table OR undefined_column THEN
        CREATE VIEW guarded_requirements AS SELECT 0 AS project_id WHERE false;
    END;
    IF to_regclass('banned_users') IS NULL THEN
        CREATE VIEW banned_authors AS SELECT 0 AS user_id WHERE false;
    ELSE
        CREATE VIEW banned_authors AS SELECT b.user_id FROM banned_users b;
    END IF;
END
$$;

CREATE VIEW watched (name, kind, source, id, other_id) AS
VALUES
    ('users', 'users', NULL, 'id', NULL),
    ('namespaces', 'namespaces', NULL, 'id', NULL),
    ('namespaces', 'members', NULL, 'owner_id', 'id'),
    ('projects', 'namespaces', NULL, 'project_namespace_id', NULL),
    ('projects', 'items', '''issues''', 'unnest(ARRAY(SELECT i.id FROM issues i
        WHERE i.project_id = projects.id AND i.issue_type = 3))', NULL),
    ('projects', 'items', '''requirements''', 'unnest(ARRAY(SELECT r.id FROM requirements r
        WHERE r.project_id = projects.id AND r.issue_id IS NULL))', NULL),
    ('members', 'members', NULL, 'user_id', 'member_namespace_id'),
    ('labels', 'labels', NULL, 'id', NULL),
    ('milestones', 'timeboxes', '''milestone''', 'id', NULL),
    ('sprints', 'timeboxes', '''iteration''', 'id', NULL),
    ('label_links', 'label_uses',
        'CASE target_type WHEN ''Issue'' THEN ''issues'' WHEN ''Epic'' THEN ''epics'' END',
        'target_id', 'label_id'),
    ('issue_assignees', 'assignees', '''issues''', 'issue_id', 'user_id'),
    ('epic_issues', 'parents', '''issues''', 'issue_id', NULL),
    ('work_item_parent_links', 'parents', '''issues''', 'work_item_id', NULL),
    ('issue_links', 'links', '''issues''', 'source_id', 'target_id'),
    ('issue_links', 'links', '''issues''', 'target_id', 'source_id'),
    ('related_epic_links', 'links', '''epics''', 'source_id', 'target_id'),
    ('related_epic_links', 'links', '''epics''', 'target_id', 'source_id'),
    ('notes', 'notes', NULL, 'CASE WHEN noteable_type IN (''Issue'', ''Epic'') THEN id END', NULL)
UNION ALL
SELECT o.* FROM (VALUES
    ('project_features', 'namespaces', NULL,
        '(SELECT p.project_namespace_id FROM projects p WHERE p.id = project_features.project_id)',
        NULL),
    ('project_features', 'items', '''issues''', 'unnest(ARRAY(SELECT i.id FROM issues i
        WHERE i.project_id = project_features.project_id AND i.issue_type = 3))', NULL),
    ('project_features', 'items', '''requirements''', 'unnest(ARRAY(SELECT r.id FROM requirements r
        WHERE r.project_id = project_features.project_id AND r.issue_id IS NULL))', NULL),
    ('banned_users', 'items', '''issues''',
        'unnest(ARRAY(SELECT i.id FROM issues i WHERE i.author_id = banned_users.user_id))', NULL)
) o (name)
WHERE EXISTS (
    SELECT FROM pg_class f, pg_class p
    WHERE p.oid = 'projects'::regclass AND f.relnamespace = p.relnamespace AND f.relname = o.name);

CREATE VIEW map_tables AS
SELECT w.*, CASE w.kind WHEN 'items' THEN '{withheld}'::text[] END AS columns FROM watched w;

CREATE VIEW map_users AS
SELECT u.id, u.username, u.name, u.external, u.state IS DISTINCT FROM 'active' AS blocked,
    u.created_at AT TIME ZONE 'UTC' AS created_at
FROM users u;

-- A project says where it is and who sees it twice; the narrower visibility holds.
CREATE VIEW map_namespaces AS
SELECT n.id, coalesce(p.namespace_id, n.parent_id) AS parent_id,
    CASE n.type WHEN 'Project' THEN 'project' ELSE 'group' END AS kind,
    coalesce(p.path, n.path) AS slug, coalesce(p.name, n.name) AS name,
    coalesce(p.description, n.description) AS description,
    CASE least(n.visibility_level, p.visibility_level)
        WHEN 20 THEN 'public' WHEN 10 THEN 'internal' ELSE 'private' END AS visibility,
    n.type = 'Project' AND coalesce(p.level, 10) < 20 AS items_members_only,
    p.level = 0 OR p.hidden OR p.pending_delete AS sealed,
    n.created_at AT TIME ZONE 'UTC' AS created_at
FROM namespaces n
LEFT JOIN LATERAL (
    SELECT p.namespace_id, p.path, p.name, p.description, p.visibility_level, p.hidden,
        p.pending_delete,
        (SELECT min(a.level) FROM issue_access a WHERE a.project_id = p.id) AS level
    FROM projects p WHERE p.project_namespace_id = n.id ORDER BY p.id LIMIT 1
) p ON true;

-- Invitations, requests, minimal access and memberships that await approval give no role.
CREATE VIEW map_members AS
SELECT m.user_id, m.member_namespace_id AS namespace_id,
    CASE WHEN m.access_level >= 50 THEN 'owner' WHEN m.access_level >= 40 THEN 'maintainer'
        WHEN m.access_level >= 30 THEN 'developer' WHEN m.access_level >= 20 THEN 'reporter'
        ELSE 'guest' END AS role,
    m.expires_at::timestamp AT TIME ZONE 'UTC' AS expires_at
FROM members m
WHERE m.access_level >= 10 AND m.requested_at IS NULL AND m.invite_token IS NULL
    AND coalesce(m.state, 0) = 0;

CREATE VIEW map_members_owners AS
SELECT n.owner_id AS user_id, n.id AS namespace_id, 'owner' AS role
FROM namespaces n WHERE n.type = 'User';

CREATE VIEW map_labels AS
SELECT l.id, coalesce(p.project_namespace_id, l.group_id) AS namespace_id, l.title, l.color,
    l.description
FROM labels l LEFT JOIN projects p ON p.id = l.project_id
WHERE l.template IS NOT TRUE;

CREATE VIEW map_timeboxes_milestones AS
SELECT 'milestone' AS source, m.id, coalesce(p.project_namespace_id, m.group_id) AS namespace_id,
    m.title, m.description, CASE m.state WHEN 'closed' THEN 'closed' ELSE 'opened' END AS state,
    m.start_date, m.due_date
FROM milestones m LEFT JOIN projects p ON p.id = m.project_id;

-- A cadence's iterations have no titles.
CREATE VIEW map_timeboxes_sprints AS
SELECT 'iteration' AS source, s.id, s.group_id AS namespace_id,
    coalesce(nullif(s.title, ''), 'Iteration ' || s.id) AS title, s.description,
    CASE s.state_enum WHEN 3 THEN 'closed' ELSE 'opened' END AS state, s.start_date, s.due_date
FROM sprints s;

-- Access goes by the project, so issues.namespace_id counts only where there is none.
CREATE VIEW map_items_issues AS
SELECT i.id, i.iid,
    CASE WHEN i.project_id IS NOT NULL
        THEN (SELECT p.project_namespace_id FROM projects p WHERE p.id = i.project_id)
        ELSE (SELECT n.id FROM namespaces n WHERE n.id = i.namespace_id AND n.type = 'Project')
    END AS namespace_id,
    coalesce(('{issue, incident, test_case, requirement, task, objective, key_result, epic, ticket,
        feature}'::text[])[i.issue_type + 1], 'type ' || i.issue_type) AS type,
    i.title, i.description, i.description_html, i.cached_markdown_version,
    CASE i.state_id WHEN 1 THEN 'opened' WHEN 2 THEN 'closed'
        ELSE 'state ' || i.state_id END AS state,
    i.confidential, i.lock_version, i.relative_position AS rank,
    (SELECT true FROM banned_authors b WHERE b.user_id = i.author_id LIMIT 1) OR i.issue_type = 3
        AND (SELECT true FROM guarded_requirements g WHERE g.project_id = i.project_id LIMIT 1)
        AS withheld,
    i.author_id, i.updated_by_id, i.closed_by_id, i.last_edited_by_id,
    i.created_at AT TIME ZONE 'UTC' AS created_at, i.updated_at AT TIME ZONE 'UTC' AS updated_at,
    i.closed_at, i.last_edited_at AT TIME ZONE 'UTC' AS last_edited_at, i.start_date, i.due_date,
    (SELECT m.title FROM milestones m WHERE m.id = i.milestone_id) AS milestone,
    (SELECT s.title FROM map_timeboxes_sprints s WHERE s.id = i.sprint_id) AS iteration,
    i.weight, i.time_estimate,
    coalesce(('{on_track, needs_attention, at_risk}'::text[])[i.health_status],
        'status ' || i.health_status) AS health_status,
    i.moved_to_id, i.duplicated_to_id,
    'epics' AS promoted_to_source, i.promoted_to_epic_id AS promoted_to_id
FROM issues i;

CREATE VIEW map_items_epics AS
SELECT e.id, e.iid, e.group_id AS namespace_id, 'epic' AS type,
    e.title, e.description, e.description_html, e.cached_markdown_version,
    CASE e.state_id WHEN 1 THEN 'opened' WHEN 2 THEN 'closed'
        ELSE 'state ' || e.state_id END AS state,
    e.confidential, e.lock_version,
    e.author_id, e.updated_by_id, e.closed_by_id, e.last_edited_by_id,
    e.created_at AT TIME ZONE 'UTC' AS created_at, e.updated_at AT TIME ZONE 'UTC' AS updated_at,
    e.closed_at AT TIME ZONE 'UTC' AS closed_at,
    e.last_edited_at AT TIME ZONE 'UTC' AS last_edited_at,
    CASE WHEN e.start_date_is_fixed THEN e.start_date_fixed END AS start_date,
    CASE WHEN e.due_date_is_fixed THEN e.due_date_fixed END AS due_date,
    e.start_date AS effective_start_date, e.end_date AS effective_due_date, e.color,
    -- In pywi an assignee may read a confidential item; an epic's could not.
    CASE WHEN NOT e.confidential THEN array_remove(ARRAY[e.assignee_id], NULL) END AS assignee_ids,
    e.parent_id, e.relative_position AS position
FROM epics e;

CREATE VIEW map_items_requirements AS
SELECT r.id, r.iid, r.issue_id AS same_as_id,
    (SELECT p.project_namespace_id FROM projects p WHERE p.id = r.project_id) AS namespace_id,
    'requirement' AS type, r.title, r.description, r.description_html, r.cached_markdown_version,
    (SELECT true FROM guarded_requirements g WHERE g.project_id = r.project_id LIMIT 1) AS withheld,
    CASE r.state WHEN 2 THEN 'closed' ELSE 'opened' END AS state,
    CASE r.state WHEN 2 THEN r.updated_at END AS closed_at, r.author_id, r.created_at, r.updated_at
FROM requirements r;

CREATE VIEW map_label_uses_issues AS
SELECT 'issues' AS source, k.target_id AS id, k.label_id, l.title
FROM label_links k JOIN labels l ON l.id = k.label_id WHERE k.target_type = 'Issue';

CREATE VIEW map_label_uses_epics AS
SELECT 'epics' AS source, k.target_id AS id, k.label_id, l.title
FROM label_links k JOIN labels l ON l.id = k.label_id WHERE k.target_type = 'Epic';

CREATE VIEW map_assignees AS
SELECT 'issues' AS source, a.issue_id AS id, a.user_id FROM issue_assignees a;

CREATE VIEW map_parents_epics AS
SELECT 'issues' AS source, e.issue_id AS id, 'epics' AS parent_source, e.epic_id AS parent_id,
    e.relative_position AS position
FROM epic_issues e;

CREATE VIEW map_parents_issues AS
SELECT 'issues' AS source, p.work_item_id AS id, p.work_item_parent_id AS parent_id,
    p.relative_position AS position
FROM work_item_parent_links p;

CREATE VIEW map_links_issues AS
SELECT 'issues' AS source, l.source_id AS id, l.target_id,
    CASE l.link_type WHEN 1 THEN 'blocks' ELSE 'relates_to' END AS link_type,
    l.created_at AT TIME ZONE 'UTC' AS created_at
FROM issue_links l WHERE l.link_type <> 2;

-- Older rows can say "is blocked by".
CREATE VIEW map_links_issues_reversed AS
SELECT 'issues' AS source, l.target_id AS id, l.source_id AS target_id, 'blocks' AS link_type,
    l.created_at AT TIME ZONE 'UTC' AS created_at
FROM issue_links l WHERE l.link_type = 2;

CREATE VIEW map_links_epics AS
SELECT 'epics' AS source, l.source_id AS id, l.target_id,
    CASE l.link_type WHEN 1 THEN 'blocks' ELSE 'relates_to' END AS link_type, l.created_at
FROM related_epic_links l;

-- System notes stay in the legacy table only. They can name items that a reader may not see, and
-- GitLab filters them as it shows them.
CREATE VIEW map_notes AS
SELECT n.id, CASE n.noteable_type WHEN 'Issue' THEN 'issues' ELSE 'epics' END AS item_source,
    n.noteable_id AS item_id, n.author_id, n.note AS body,
    n.internal OR n.confidential IS TRUE AS internal,
    CASE n.type WHEN 'DiscussionNote' THEN (
        SELECT min(f.id + 0) FROM notes f
        WHERE f.discussion_id = n.discussion_id AND f.noteable_id = n.noteable_id AND NOT f.system)
    END AS thread_id,
    n.created_at AT TIME ZONE 'UTC' AS created_at, n.last_edited_at,
    n.updated_by_id AS last_edited_by_id
FROM notes n WHERE n.noteable_type IN ('Issue', 'Epic') AND NOT n.system;

-- The highest numbers given out, those of deleted issues and epics included.
DO $$
BEGIN
    IF to_regclass('internal_ids') IS NOT NULL THEN
        CREATE VIEW map_counters AS
        SELECT coalesce(p.project_namespace_id, c.namespace_id) AS namespace_id,
            max(c.last_value) AS last_iid
        FROM internal_ids c LEFT JOIN projects p ON p.id = c.project_id
        WHERE c.usage IN (0, 4) GROUP BY 1;

        -- A project counts its issues under usage 0, and a group its epics under 4.
        CREATE FUNCTION take_numbers(namespace bigint, after bigint, wanted bigint) RETURNS bigint
        LANGUAGE plpgsql SET search_path FROM CURRENT AS $take$
        DECLARE
            v_project bigint := (
                SELECT min(p.id + 0) FROM projects p WHERE p.project_namespace_id = namespace);
            v_last bigint;
        BEGIN
            IF v_project IS NULL AND NOT EXISTS (SELECT FROM namespaces n WHERE n.id = namespace)
                OR after + wanted > 2147483647
            THEN
                RETURN NULL;
            END IF;
            LOOP
                WITH taken AS (
                    UPDATE internal_ids c SET last_value = greatest(c.last_value, after) + wanted
                    WHERE c.usage = 0 AND c.project_id = v_project
                        OR c.usage = CASE WHEN v_project IS NULL THEN 4 ELSE 0 END
                            AND c.namespace_id = namespace
                    RETURNING c.last_value)
                SELECT max(t.last_value) INTO v_last FROM taken t;
                EXIT WHEN v_last IS NOT NULL;
                INSERT INTO internal_ids (project_id, namespace_id, usage, last_value)
                VALUES (v_project, CASE WHEN v_project IS NULL THEN namespace END,
                    CASE WHEN v_project IS NULL THEN 4 ELSE 0 END, after)
                ON CONFLICT DO NOTHING;
            END LOOP;
            RETURN v_last;
        END
        $take$;
    END IF;
END
$$;

-- The way back.

-- SELECT ... FOR UPDATE leaves a function's rows out, so a view can join them outwardly and locks
-- none of them. The planner still merges these into the query.
CREATE VIEW lookup_projects AS SELECT p.id, p.project_namespace_id FROM projects p;

CREATE FUNCTION lookup_projects() RETURNS SETOF lookup_projects LANGUAGE sql STABLE
BEGIN ATOMIC SELECT * FROM lookup_projects; END;

CREATE VIEW lookup_namespaces AS SELECT n.id FROM namespaces n;

CREATE FUNCTION lookup_namespaces() RETURNS SETOF lookup_namespaces LANGUAGE sql STABLE
BEGIN ATOMIC SELECT * FROM lookup_namespaces; END;

-- After a wait, FOR UPDATE joins the item's new version to the row that it had found for the old.
-- This is called only where the join found nothing, which its cost tells the planner.
CREATE FUNCTION lookup_missed(namespace bigint, project boolean) RETURNS boolean
LANGUAGE plpgsql STABLE COST 1 SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    IF EXISTS (SELECT FROM lookup_projects p WHERE p.project_namespace_id = namespace)
        OR NOT project AND EXISTS (SELECT FROM lookup_namespaces n WHERE n.id = namespace)
    THEN
        RAISE serialization_failure USING HINT = 'Retry the transaction.',
            MESSAGE = 'could not serialize access due to a concurrent move';
    END IF;
    RETURN true;
END
$$;

CREATE VIEW out_issues AS
SELECT a.short_id AS id, a.short_iid AS iid, p.id AS project_id, a.namespace_id, a.kept,
    a.title, a.description, a.description_html, a.cached_markdown_version, t.issue_type,
    (SELECT w.id FROM work_item_types w WHERE w.base_type = t.issue_type
        ORDER BY w.id = (a.kept ->> 'work_item_type_id')::bigint IS TRUE DESC,
            w.namespace_id NULLS FIRST LIMIT 1) AS work_item_type_id,
    CASE a.state WHEN 'opened' THEN 1 ELSE 2 END AS state_id,
    a.short_author_id AS author_id, a.updated_by_id, a.closed_by_id, a.last_edited_by_id,
    a.created_at AT TIME ZONE 'UTC' AS created_at, a.updated_at AT TIME ZONE 'UTC' AS updated_at,
    a.last_edited_at AT TIME ZONE 'UTC' AS last_edited_at, a.closed_at, a.start_date, a.due_date,
    CASE WHEN a.milestone IS NOT NULL THEN coalesce(
        (SELECT m.id FROM milestones m
            WHERE m.id = (a.kept ->> 'milestone_id')::bigint
                AND lower(m.title) = lower(a.milestone)),
        (SELECT b.id / 2 FROM wi.namespaces n
            JOIN wi.timeboxes b ON b.namespace_id = ANY (n.traversal_ids)
            JOIN milestones m ON m.id = b.id / 2
            WHERE n.id = a.namespace_id AND b.kind = 'milestone' AND b.title = a.milestone
            ORDER BY array_position(n.traversal_ids, b.namespace_id) DESC LIMIT 1)
    ) END AS milestone_id,
    CASE WHEN a.iteration IS NOT NULL THEN coalesce(
        (SELECT s.id FROM map_timeboxes_sprints s
            WHERE s.id = (a.kept ->> 'sprint_id')::bigint AND lower(s.title) = lower(a.iteration)),
        (SELECT b.id / 2 FROM wi.namespaces n
            JOIN wi.timeboxes b ON b.namespace_id = ANY (n.traversal_ids)
            JOIN sprints s ON s.id = b.id / 2
            WHERE n.id = a.namespace_id AND b.kind = 'iteration' AND b.title = a.iteration
            ORDER BY array_position(n.traversal_ids, b.namespace_id) DESC LIMIT 1)
    ) END AS sprint_id,
    a.moved_to_id, a.duplicated_to_id, a.promoted_to_id AS promoted_to_epic_id,
    a.weight, a.time_estimate,
    array_position('{on_track, needs_attention, at_risk}', a.health_status) AS health_status,
    a.confidential, a.lock_version
FROM wi.adopted_items a
LEFT JOIN lookup_projects() p ON p.project_namespace_id = a.namespace_id
CROSS JOIN LATERAL (
    SELECT coalesce(array_position('{issue, incident, test_case, requirement, task, objective,
        key_result, epic, ticket, feature}', a.type) - 1, 0)
) t (issue_type)
WHERE a.source = 'issues' AND (p.id IS NOT NULL OR lookup_missed(a.namespace_id, true));

CREATE VIEW out_epics AS
SELECT a.short_id AS id, a.short_iid AS iid, g.id AS group_id, a.kept,
    CASE a.parent_source WHEN 'epics' THEN a.parent_id END AS parent_id,
    a.short_author_id AS author_id,
    CASE WHEN a.confidential OR (a.kept ->> 'assignee_id')::bigint = ANY (a.assignee_ids)
        THEN (a.kept ->> 'assignee_id')::bigint ELSE a.assignee_ids[1] END AS assignee_id,
    a.closed_by_id, a.updated_by_id, a.last_edited_by_id,
    a.title, a.description, a.description_html, a.cached_markdown_version,
    CASE a.state WHEN 'opened' THEN 1 ELSE 2 END AS state_id,
    a.created_at AT TIME ZONE 'UTC' AS created_at, a.updated_at AT TIME ZONE 'UTC' AS updated_at,
    a.closed_at AT TIME ZONE 'UTC' AS closed_at,
    a.last_edited_at AT TIME ZONE 'UTC' AS last_edited_at,
    a.effective_start_date AS start_date, a.effective_due_date AS end_date,
    coalesce(a.start_date, CASE WHEN (a.kept ->> 'start_date_is_fixed')::boolean IS NOT TRUE
        THEN (a.kept ->> 'start_date_fixed')::date END) AS start_date_fixed,
    coalesce(a.due_date, CASE WHEN (a.kept ->> 'due_date_is_fixed')::boolean IS NOT TRUE
        THEN (a.kept ->> 'due_date_fixed')::date END) AS due_date_fixed,
    a.start_date IS NOT NULL OR (a.kept ->> 'start_date_is_fixed')::boolean AS start_date_is_fixed,
    a.due_date IS NOT NULL OR (a.kept ->> 'due_date_is_fixed')::boolean AS due_date_is_fixed,
    a.confidential, a.lock_version, a.color
FROM wi.adopted_items a LEFT JOIN lookup_namespaces() g ON g.id = a.namespace_id
WHERE a.source = 'epics' AND (g.id IS NOT NULL OR lookup_missed(a.namespace_id, false));

-- Where a requirement has an issue, its own text and state are dead columns, and stay as they were.
CREATE VIEW out_requirements AS
SELECT a.id, p.id AS project_id, a.kept, CASE WHEN NOT a.own THEN a.work_item_id END AS issue_id,
    CASE WHEN a.own THEN a.author_id ELSE k.author_id END AS author_id,
    CASE WHEN a.own THEN a.title ELSE k.title END AS title,
    CASE WHEN a.own THEN a.description ELSE k.description END AS description,
    CASE WHEN a.own THEN a.description_html ELSE k.description_html END AS description_html,
    CASE WHEN a.own THEN a.cached_markdown_version ELSE k.cached_markdown_version END
        AS cached_markdown_version,
    CASE WHEN NOT a.own THEN k.state WHEN a.state = 'opened' THEN 1 ELSE 2 END AS state,
    CASE WHEN a.own THEN a.created_at ELSE k.created_at END AS created_at,
    CASE WHEN a.own THEN a.updated_at ELSE k.updated_at END AS updated_at
FROM wi.adopted_items a
LEFT JOIN lookup_projects() p ON p.project_namespace_id = a.namespace_id
CROSS JOIN LATERAL jsonb_to_record(a.kept) k (author_id bigint, title text, description text,
    description_html text, cached_markdown_version integer, state integer,
    created_at timestamptz, updated_at timestamptz)
WHERE a.source = 'requirements' AND (p.id IS NOT NULL OR lookup_missed(a.namespace_id, true));
