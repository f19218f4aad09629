"""The seeded organisation: one root of 10,000 namespaces with 80% of the items, and small roots.

Half of the large root went dormant two years before the end of its five years. Project sizes are
log-normal, and a fifth of the other projects stopped at some random time.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from benchmarks.harness import Bench
from benchmarks.listing.text import Writer

ROOT = "big"
END = datetime(2026, 1, 1, tzinfo=UTC)
DAYS = 5 * 365
DORMANT_FROM = 3 * 365
USERS = 2000
# Members of the large root. REPORTER is the ordinary member; PARTIAL is in 1% of its projects.
OWNER, REPORTER, GUEST, PARTIAL = 1, 2, 3, 4
# Users are drawn by a Zipf law, so a low id is on many items. The last is on none.
COMMON_USER, RARE_USER, ABSENT_USER = 5, 300, USERS
LABELS = ["bug", "feature", "priority::high", "priority::low"] + [f"area-{n}" for n in range(300)]
MILESTONES = [f"{1 + n // 12}.{n % 12}" for n in range(61)] + ["backlog", "unused"]


@dataclass
class Namespace:
    id: int
    parent: "Namespace | None"
    slug: str
    kind: str
    last_day: float
    weight: float = 0
    last_iid: int = 0
    above: list[int] = field(init=False)

    def __post_init__(self) -> None:
        self.above = [*(self.parent.above if self.parent else []), self.id]


class Tree:
    def __init__(self, rng: random.Random, scale: float) -> None:
        self.rng = rng
        self.all: list[Namespace] = []
        root = self.add(None, ROOT, "group", DAYS)
        for name, last_day in (("busy", DAYS), ("dormant", DORMANT_FROM)):
            half = self.add(root, name, "group", last_day)
            for size in (25, 100, 300, 1000):
                self.grow(self.add(half, str(size), "group", last_day), size * scale)
            self.grow(half, (4900 - 1425) * scale)
        self.grow(root, 200 * scale)
        self.large = list(self.all)
        for n in range(int(2000 * scale)):
            self.grow(self.add(None, f"small{n}", "group", DAYS), rng.randint(2, 4))
        self.small = self.all[len(self.large) :]

    def add(self, parent: Namespace | None, slug: str, kind: str, last_day: float) -> Namespace:
        self.all.append(Namespace(len(self.all) + 1, parent, slug, kind, last_day))
        return self.all[-1]

    def grow(self, top: Namespace, size: float) -> None:
        """Adds namespaces below `top` until it has `size`, itself included."""
        rng, groups = self.rng, [top]
        for _ in range(max(1, int(size) - 1)):
            parent, slug = rng.choice(groups), f"n{len(self.all)}"
            if size > 10 and rng.random() < 0.12 and len(parent.above) < 9:
                groups.append(self.add(parent, slug, "group", top.last_day))
                groups[-1].weight = 0.1
            else:
                stops = top.last_day * (rng.random() if rng.random() < 0.2 else 1)
                self.add(parent, slug, "project", stops).weight = rng.lognormvariate(0, 1.6)


def items(tree: Tree, count: int, text: bool) -> Iterator[tuple[object, ...]]:
    """Rows for the staging table, oldest first, as a tracker would have written them."""
    rng, writer = tree.rng, Writer(tree.rng)
    places = [
        place
        for pool, share in ((tree.large, 0.8), (tree.small, 0.2))
        for place in rng.choices(pool, [n.weight for n in pool], k=round(count * share))
    ]
    days = [place.last_day * rng.random() ** 0.7 for place in places]
    start = END - timedelta(days=DAYS)

    def skewed(most: int) -> int:
        return int((most + 1) ** rng.random()) - 1

    def user() -> int:
        return COMMON_USER + skewed(USERS - COMMON_USER - 1)

    def sometimes(share: float, value: object) -> object:
        return value if rng.random() < share else None

    for id, index in enumerate(sorted(range(len(places)), key=days.__getitem__), 1):
        place, day = places[index], days[index]
        place.last_iid += 1
        left = place.last_day - day
        created = start + timedelta(days=day)
        updated = created + timedelta(days=min(rng.expovariate(1 / 20), left * rng.random()))
        closed = rng.random() > 0.15 + 0.6 * 2 ** ((day - DAYS) / 60)
        labels = {LABELS[skewed(len(LABELS))] for _ in range(rng.choice([0, 1, 1, 2, 2, 3]))}
        labels -= {"priority::low"} if "priority::high" in labels else set()
        kind = rng.choices(["issue", "task", "ticket"], [85, 14.9, 0.1])[0]
        due = (created + timedelta(days=rng.randint(7, 90))).date()
        title, description = writer.title_and_description()
        yield (
            *(id, place.id, place.last_iid, kind, title, description if text else None),
            *("closed" if closed else "opened", created, updated, updated if closed else None),
            rng.random() < 0.03,
            user(),
            sorted({user() for _ in range(rng.choice([0, 0, 1, 1, 2]))}),
            sorted(labels),
            sometimes(0.3, "backlog" if rng.random() < 0.3 else MILESTONES[int(day / 30)]),
            sometimes(0.08, created.date()),
            sometimes(0.2, due),
            sometimes(0.3, rng.choices([1, 2, 3, 5, 8, 40], [30, 30, 20, 14, 5.8, 0.2])[0]),
            sometimes(0.1 * (kind != "task"), "at_risk" if rng.random() < 0.01 else "on_track"),
        )


STAGING = """
    CREATE TEMPORARY TABLE staged (
        id bigint, namespace_id bigint, iid bigint, type text, title text, description text,
        state wi.state, created_at timestamptz, updated_at timestamptz, closed_at timestamptz,
        confidential boolean, author_id bigint, assignee_ids bigint[], labels text[],
        milestone text, start_date date, due_date date, weight integer,
        health_status wi.health_status)
"""
# What the triggers would do, for all rows at once.
PLACE = """
    INSERT INTO wi.work_items (id, namespace_id, root_namespace_id, traversal_ids, traversal_key,
        iid, type, title, state, created_at, updated_at, closed_at, confidential, author_id,
        assignee_ids, labels, facets, milestone, start_date, due_date, weight, health_status,
        rank)
    SELECT s.id, n.id, n.root_id, n.traversal_ids, n.traversal_key, s.iid, s.type, s.title, s.state,
        s.created_at, s.updated_at, s.closed_at, s.confidential, s.author_id, s.assignee_ids,
        s.labels, wi._facets(jsonb_populate_record(NULL::wi.work_items, to_jsonb(s)),
            wi._label_keys(s.labels)),
        s.milestone, s.start_date, s.due_date, s.weight, s.health_status, s.id * 1048576
    FROM staged s JOIN wi.namespaces n ON n.id = s.namespace_id ORDER BY s.id;
    INSERT INTO wi.work_item_facets SELECT * FROM wi._due_facets;
    INSERT INTO wi.work_item_descriptions
        (work_item_id, root_namespace_id, title, description, search_vector)
    SELECT s.id, n.root_id, s.title, nullif(s.description, ''),
        wi._search_vector(s.title, s.description)
    FROM staged s JOIN wi.namespaces n ON n.id = s.namespace_id;
    INSERT INTO wi.work_item_counts (root_namespace_id, type, state, confidential, total)
    SELECT root_namespace_id, type, state, confidential, count(*)
    FROM wi.work_items GROUP BY 1, 2, 3, 4;
    UPDATE wi.namespace_counters c SET last_iid = s.last_iid
    FROM (SELECT namespace_id, max(iid) AS last_iid FROM staged GROUP BY 1) s
    WHERE s.namespace_id = c.namespace_id;
    INSERT INTO wi.labels (namespace_id, title)
    SELECT DISTINCT root_namespace_id, unnest(labels) FROM wi.work_items;
    SELECT setval('wi.work_items_id_seq', (SELECT max(id) FROM staged));
    DROP TABLE staged
"""
PLAIN_INDEXES = """
    SELECT i.indexrelid::regclass::text, replace(pg_get_indexdef(i.indexrelid), ' ONLY ', ' ')
    FROM pg_index i
    WHERE i.indrelid IN ('wi.work_items'::regclass, 'wi.work_item_descriptions'::regclass,
            'wi.work_item_facets'::regclass)
        AND NOT i.indisunique
"""


def load(bench: Bench, count: int, seed: int = 0, scale: float = 1, text: bool = True) -> None:
    """Fills an empty install. `scale` sizes the tree; without `text` items have titles only."""
    tree = Tree(random.Random(seed), scale)
    run = bench.owner.connection.execute
    run("INSERT INTO wi.users (username) SELECT 'user' || generate_series(1, %s)", [USERS])
    cursor = bench.owner.connection.cursor()
    with cursor.copy("COPY wi.namespaces (id, parent_id, slug, kind) FROM STDIN") as copy:
        for n in tree.all:
            copy.write_row((n.id, n.parent and n.parent.id, n.slug, n.kind))
    run("SELECT setval('wi.namespaces_id_seq', %s)", [len(tree.all)])
    _add_members(bench, tree)

    run(STAGING)
    with cursor.copy("COPY staged FROM STDIN") as copy:
        for row in items(tree, count, text):
            copy.write_row(row)
    indexes = run(PLAIN_INDEXES).fetchall()
    for name, _ in indexes:
        run(f"DROP INDEX {name}")
    run("SET session_replication_role = replica")
    run(PLACE)
    run(
        "INSERT INTO wi.timeboxes (namespace_id, kind, title)"
        " SELECT root_namespace_id, 'milestone'::wi.timebox_kind, milestone FROM wi.work_items"
        " WHERE milestone IS NOT NULL UNION SELECT 1, 'milestone', unnest(%s::text[])",
        [MILESTONES],
    )
    run("RESET session_replication_role")
    for _, definition in indexes:
        run(definition)
    run("VACUUM (ANALYZE)")


def _add_members(bench: Bench, tree: Tree) -> None:
    for user, role in ((OWNER, "owner"), (REPORTER, "reporter"), (GUEST, "guest")):
        bench.owner.set_member(-1, tree.all[0].id, user, role)
    # Every hundredth project, and one in each small subgroup so that it may know of them.
    projects = [n for n in tree.large if n.kind == "project"]
    smallest = [n.id for n in tree.large if n.slug == "25"]
    chosen = projects[::100] + [next(p for p in projects if id in p.above) for id in smallest]
    for project in chosen:
        bench.owner.set_member(-1, project.id, PARTIAL, "reporter")
