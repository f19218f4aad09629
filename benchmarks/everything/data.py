"""An install of some shape, loaded with the triggers off, and the things that the calls work on."""

import re
from dataclasses import dataclass, replace
from typing import Any

from psycopg import sql

from benchmarks.harness import Bench
from benchmarks.listing.data import PLAIN_INDEXES

Names = dict[str, object]


@dataclass(frozen=True)
class Shape:
    """A chain of `levels` groups, each with `projects` projects that share the items evenly."""

    levels: int
    projects: int
    items: int
    # Whether the load finds statistics, taken while only a small root existed, or none at all.
    old_statistics: bool = False

    def scaled(self, scale: float) -> "Shape":
        projects = max(1, round(self.projects * scale))
        return replace(self, projects=projects, items=max(SMALL.items, round(self.items * scale)))


SMALL = Shape(2, 2, 1000)
LARGE = {
    "wide": Shape(1, 10_000, 200_000),
    "deep": Shape(20, 20, 100_000, old_statistics=True),
    "project": Shape(1, 1, 500_000),
}

TREE = """
    INSERT INTO wi.users (username) SELECT :slug || n FROM generate_series(1, :users) n;
    INSERT INTO wi.namespaces (parent_id, kind, slug)
    SELECT g.id, 'project', 'p' || n FROM wi.namespaces g, generate_series(1, :projects) n
    WHERE g.root_id = :root ORDER BY g.id, n
"""
# Every tenth item is a task of the one before it. Words, labels and users follow a Zipf law.
ROWS = """
    SELECT setseed(:seed);
    INSERT INTO wi.members (user_id, namespace_id, role)
    SELECT :user + n, CASE WHEN n < 50 THEN :root ELSE :first_project + n % :places END, 'developer'
    FROM generate_series(0, :users - 1) n;
    INSERT INTO wi.labels (namespace_id, title)
    SELECT :root, 'label' || n FROM generate_series(1, 200) n
    UNION ALL SELECT :first_project + n, 'local' FROM generate_series(0, :places - 1) n;
    INSERT INTO wi.timeboxes (namespace_id, kind, title)
    SELECT :root, kind, kind::text || n
    FROM unnest(enum_range(NULL::wi.timebox_kind)) kind, generate_series(0, 49) n;

    CREATE TEMPORARY TABLE staged (LIKE wi.work_items INCLUDING DEFAULTS);
    INSERT INTO staged (id, namespace_id, root_namespace_id, traversal_ids, traversal_key,
        iid, rank, type, parent_id, title, created_at, updated_at, closed_at, state, status,
        confidential, author_id, assignee_ids, labels, facets, milestone, iteration, due_date,
        weight)
    SELECT :first + n, p.id, p.root_id, p.traversal_ids, p.traversal_key,
        n / 10 / :places * 10 + n % 10 + 1, (:first + n) * 1048576::bigint,
        CASE n % 10 WHEN 9 THEN 'task' ELSE 'issue' END,
        CASE n % 10 WHEN 9 THEN :first + n - 1 END,
        'word' || floor(100 ^ random()) || ' word' || floor(50000 ^ random()),
        at, at + random() * interval '9 days', CASE WHEN closed THEN at END,
        CASE WHEN closed THEN 'closed' ELSE 'opened' END::wi.state,
        CASE WHEN closed THEN 'Done' WHEN random() < 0.2 THEN 'In progress' ELSE 'To do' END,
        n % 10 = 0 AND random() < 0.3, :user + floor(:users ^ random()) - 1,
        CASE WHEN random() < 0.4 THEN ARRAY[:user + floor(:users ^ random()) - 1] ELSE '{}' END,
        labels, '',
        CASE WHEN random() < 0.3 THEN 'milestone' || n * 50 / :items END,
        CASE WHEN random() < 0.1 THEN 'iteration' || n * 50 / :items END,
        CASE WHEN n % 10 < 2 THEN at::date + 30 END, CASE WHEN n % 10 IN (1, 2, 3) THEN n % 8 END
    FROM (
        SELECT n, now() - interval '10 days' - (:items - n) * interval '1000 days' / :items AS at,
            random() < 0.7 AS closed,
            CASE WHEN random() < 0.6 THEN ARRAY['label' || floor(200 ^ random())] ELSE '{}' END
                AS labels
        FROM generate_series(0, :items - 1) n
    ) drawn, LATERAL (
        SELECT * FROM wi.namespaces WHERE id = :first_project + n / 10 % :places LIMIT 1) p;
    INSERT INTO wi.work_items
    SELECT placed.* FROM staged s, CAST(ROW(s.*) AS wi.work_items) i,
        jsonb_populate_record(i, jsonb_build_object('facets', wi._facets(i, s.labels))) placed;
    INSERT INTO wi.work_item_facets SELECT * FROM wi._due_facets WHERE work_item_id >= :first;
    SELECT setval('wi.work_items_id_seq', :first + :items - 1);

    CREATE TEMPORARY VIEW loaded AS SELECT * FROM wi.work_items WHERE id >= :first;
    INSERT INTO wi.work_item_descriptions (work_item_id, root_namespace_id, title, search_vector)
    SELECT id, :root, title, wi._search_vector(title, NULL) FROM loaded;
    INSERT INTO wi.work_item_events
        (epoch, place, xid, era, occurred_at, namespace_id, work_item_id, actor_id, action, data)
    SELECT wi._epoch_of('wi.work_item_events'::regclass), x, x, 1, created_at, namespace_id, id,
        author_id, 'created', jsonb_build_object('type', type, 'title', title)
    FROM loaded, CAST(pg_current_xact_id()::text AS bigint) x;
    INSERT INTO wi.work_item_counts (root_namespace_id, type, state, confidential, status, total)
    SELECT :root, type, state, confidential, coalesce(status, ''), count(*)
    FROM loaded GROUP BY 2, 3, 4, 5;
    UPDATE wi.namespace_counters c SET last_iid = i.last_iid
    FROM (SELECT namespace_id, max(iid) AS last_iid FROM loaded GROUP BY 1) i
    WHERE i.namespace_id = c.namespace_id;

    INSERT INTO wi.work_item_children (work_item_id, parent_id, position, tally_keys)
    SELECT id, parent_id, 0, wi._tally_keys(type, state::text, NULL, namespace_id, false)
    FROM loaded WHERE parent_id IS NOT NULL;
    INSERT INTO wi.work_item_rollups
    SELECT parent_id, 0, 0, 0, 1, 0 FROM wi.work_item_children WHERE parent_id >= :first;
    INSERT INTO wi.work_item_tallies
    SELECT parent_id, 1, unnest(tally_keys) FROM wi.work_item_children WHERE parent_id >= :first;

    CREATE TEMPORARY TABLE sampled AS SELECT id, author_id FROM loaded WHERE id % 20 = 5;
    INSERT INTO wi.work_item_links (source_id, target_id, link_type)
    SELECT id, id - 1, 'blocks' FROM sampled;
    INSERT INTO wi.work_item_notes (work_item_id, author_id, body)
    SELECT id, author_id, 'Note ' || n FROM sampled, generate_series(1, 3) n;
    INSERT INTO wi.work_item_subscriptions SELECT id, author_id, true FROM sampled;
    INSERT INTO wi.work_item_reactions (work_item_id, user_id, emoji)
    SELECT id, author_id, 'tada' FROM sampled;
    INSERT INTO wi.work_item_todos (work_item_id, user_id, reason)
    SELECT id, author_id, 'marked' FROM sampled;
    INSERT INTO wi.work_item_time_logs (work_item_id, user_id, seconds)
    SELECT id, author_id, 60 FROM sampled;
    INSERT INTO wi.work_item_custom_values
    SELECT id, 'number', 'cost', to_jsonb(id % 97) FROM sampled;
    INSERT INTO wi.usage_events (user_id, root_id, day, event, type)
    SELECT author_id, :root, current_date - (id % 27)::integer, 'users_creating_work_items', 'issue'
    FROM sampled;
    DROP VIEW loaded;
    DROP TABLE staged, sampled
"""

# Made through the API, in this order, and the same in every shape. A name takes the first result.
FURNITURE = """
owner       create_user(-1, 'owner')
guest       create_user(-1, 'guest')
outsider    create_user(-1, 'outsider')
leaver      create_user(-1, 'leaver')
_           set_member(-1, :root, :owner, 'owner')
_           set_member(-1, :root, :guest, 'guest')
_           set_member(-1, :root, :leaver, 'reporter')
_           set_member(-1, :project, :outsider, 'reporter')
team        create_namespace(:owner, 'acme/team')
spare       create_namespace(:owner, 'acme/spare', 'project')
side        create_namespace(:owner, 'side')
_           create_items(:leaver, :spare_items)
_           create_item(:owner, :side, 'issue', 'Aside')
label       create_label(:owner, :root, 'rare')
milestone   create_milestone(:owner, :root, 'Rare', '{"due_date": "2040-01-01"}')
iteration   create_iteration(:owner, :root, 'Rare')
_           create_type(:owner, :root, 'risk')
_           create_type(:owner, :root, 'unused')
_           create_status(:owner, :root, 'Review', 'in_progress')
_           create_status(:owner, :root, 'Unused', 'to_do')
_           create_custom_field(:owner, :root, 'Size', 'select', '{"options": ["S", "L"]}')
_           create_item(:owner, :project, 'risk', 'Risk', '{"status": "Review"}')
top         create_item(:owner, :root, 'epic', 'Top')
epic        create_item(:owner, :group, 'epic', 'Epic', '{"parent_id": :top}')
sibling     create_items(:owner, :children)
item        create_item(:owner, :project, 'issue', 'Item', :full)
task        create_item(:owner, :project, 'task', 'Task', '{"parent_id": :item, "weight": 1}')
plain       create_item(:owner, :project, 'issue', 'Plain')
requirement create_item(:owner, :project, 'requirement', 'Requirement')
_           link_items(:owner, :item, :sibling, 'blocks')
note        create_note(:owner, :item, 'Note')
log         log_time(:owner, :item, 60)
_           add_todo(:owner, :item)
_           set_reaction(:owner, :item, 'tada')
_           add_test_report(:owner, :requirement, 'passed')
_           define_usage_event(-1, 'visit')
cursor      feed_cursor(:owner, :root)
_           update_item(:owner, :item, '{"weight": 2}')
"""
# Values that the calls share. Each is worked out when a call first needs it.
SHARED = {
    "full": """SELECT '{"description": "Some text", "labels": ["label1", "rare"], "weight": 3,
        "assignees": [:user], "milestone": "Rare", "iteration": "Rare", "parent_id": :epic,
        "custom": {"Size": "S"}}'""",
    "spare_items": """SELECT json_agg(json_build_object('namespace_id', :spare, 'type', 'issue',
        'title', 'Spare ' || n))::text FROM generate_series(1, 20) n""",
    "children": """SELECT json_agg(json_build_object('namespace_id', :project, 'type', 'issue',
        'title', 'Child ' || n, 'parent_id', :epic, 'weight', n))::text
        FROM generate_series(1, 100) n""",
    "ids": "SELECT array_agg(:middle + n)::text FROM generate_series(1, 100) n",
    "edits": """SELECT json_agg(json_build_object('id', :middle + n, 'title', 'Edit ' || n))::text
        FROM generate_series(1, 100) n""",
    "notes": """SELECT json_agg(json_build_object('item_id', :middle + n, 'body', 'Note'))::text
        FROM generate_series(1, 100) n""",
    "records": """SELECT json_agg(json_build_object('kind', 'item', 'key', n::text,
        'title', 'Record', 'author', 'ann'))::text FROM generate_series(1, 100) n""",
    "reference": "SELECT wi.get_item(-1, :item) ->> 'reference'",
    "top_reference": "SELECT wi.get_item(-1, :top) ->> 'reference'",
    "path": "SELECT wi.get_namespace(-1, :project) ->> 'path'",
    "scheme": """SELECT wi.export_scheme(-1, :root)::text""",
    "sketch": """SELECT wi.export_usage(-1, 'users_creating_work_items', current_date - 27,
        current_date)::text""",
}


def filled(bench: Bench, names: Names, text: str) -> str:
    """The text with each :name replaced by its value: a number, or else a quoted literal."""

    def literal(found: re.Match[str]) -> str:
        if found[1] not in names:
            names[found[1]] = first(bench, filled(bench, names, SHARED[found[1]]))
        value = names[found[1]]
        return sql.quote(value) if isinstance(value, str) else str(value)

    return re.sub(r"(?<![:\w]):([a-z_]+)", literal, text)


def first(bench: Bench, query: str) -> Any:
    return bench.owner.connection.execute(query).fetchall()[0][0]


def _add_root(bench: Bench, slug: str, shape: Shape, seed: int) -> Names:
    paths = ["/".join([slug, *["sub"] * level]) for level in range(shape.levels)]
    groups = [bench.owner.create_namespace(-1, path) for path in paths]
    bench.owner.create_custom_field(-1, groups[0], "Cost", "number")
    start = first(bench, "SELECT coalesce(max(id), 0) + 1 FROM wi.work_items")
    places = shape.levels * shape.projects
    names: Names = {
        "slug": slug,
        "seed": 1 / (2 + seed),
        "root": groups[0],
        "group": groups[-1],
        "projects": shape.projects,
        "places": places,
        "first_project": groups[-1] + 1,
        "project": groups[-1] + places,
        "user": first(bench, "SELECT coalesce(max(id), 0) + 1 FROM wi.users"),
        "users": max(100, shape.items // 25),
        "items": shape.items,
        "first": start,
        "middle": start + shape.items // 20 * 10 + 1,
    }
    run = bench.owner.connection.execute
    run(filled(bench, names, TREE))
    run("SET session_replication_role = replica")
    run(filled(bench, names, ROWS))
    run("RESET session_replication_role")
    return names


def load(bench: Bench, shape: Shape, seed: int) -> Names:
    """A small root, and then the root acme in this shape, which is left without ANALYZE."""
    run = bench.owner.connection.execute
    _add_root(bench, "neighbour", SMALL, seed)
    if shape.old_statistics:
        run("ANALYZE")
    indexes = run(PLAIN_INDEXES).fetchall()
    for name, _ in indexes:
        run(f"DROP INDEX {name}")
    names = _add_root(bench, "acme", shape, seed)
    for _, definition in indexes:
        run(definition)
    return names


def furnish(bench: Bench, names: Names) -> None:
    for line in FURNITURE.strip().splitlines():
        name, call = line.split(maxsplit=1)
        names[name] = first(bench, filled(bench, names, f"SELECT wi.{call}"))
    adopted = "INSERT INTO wi.adopted_rows VALUES (1, :epic, NULL, NULL, true, 'epics')"
    bench.owner.connection.execute(filled(bench, names, adopted))
    # Every 251st event does this. It would otherwise fall into one of the timed calls.
    bench.owner.call("_analyze_grown")
    while bench.owner.maintain():
        pass
