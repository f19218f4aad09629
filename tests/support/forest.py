"""A seeded random organisation, and the plain answer to any list over it."""

import random
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace

from tests.support.organisation import ROLES, SYSTEM

VISIBILITIES = ["private", "internal", "public"]
WORDS = ["apple", "river", "stone", "cloud", "tiger", "piano", "zebra", "quartz"]
LABELS = ["bug", "ui", "Docs", "tier::1", "tier::2", "rare"]
SKEW = [40, 20, 10, 8, 4, 2, 1, 0.2]
EPOCH = datetime(2023, 1, 1, tzinfo=UTC)

# From the parent pointers and memberships alone: no stored path, and none of the engine's helpers.
READABLE = """
    WITH RECURSIVE tree AS (
        SELECT id, ARRAY[id] AS above FROM wi.namespaces WHERE parent_id IS NULL
        UNION ALL
        SELECT n.id, tree.above || n.id FROM tree JOIN wi.namespaces n ON n.parent_id = tree.id
    ), standing AS (
        SELECT n.id, tree.above, max(m.role) AS role,
            NOT n.items_members_only AND (n.visibility = 'public' OR n.visibility = 'internal'
                AND EXISTS (SELECT FROM wi.users WHERE id = %(actor)s AND NOT external)) AS admitted
        FROM wi.namespaces n JOIN tree USING (id)
        LEFT JOIN wi.members m ON m.user_id = %(actor)s AND m.namespace_id = ANY (tree.above)
            AND m.expires_at > now()
        GROUP BY n.id, tree.above
    )
    SELECT i.id, i.iid, i.namespace_id, s.above, i.type, i.title, i.state::text, i.status,
        i.confidential, i.author_id, i.assignee_ids AS assignees, i.labels, i.milestone, i.weight,
        i.health_status::text, i.created_at, i.updated_at, i.closed_at, i.start_date, i.due_date,
        i.rank, d.description
    FROM wi.work_items i JOIN standing s ON s.id = i.namespace_id
    JOIN wi.work_item_descriptions d ON d.work_item_id = i.id
    WHERE %(actor)s = -1 OR (s.role IS NOT NULL OR s.admitted) AND (
        NOT i.confidential OR s.role <> 'guest'
        OR i.author_id = %(actor)s OR %(actor)s = ANY (i.assignee_ids))
"""


def readable(wi, actor):
    return wi.sql(READABLE.replace("%(actor)s", "%(actor)s::bigint"), {"actor": actor})


def plant(wi, seed, namespaces, items):
    """Three roots of mixed visibility, with skewed, tied, dormant and missing values."""
    rng = random.Random(seed)
    forest = SimpleNamespace(rng=rng, groups=[], namespaces=[])
    forest.users = [wi.create_user(SYSTEM, f"user{n}", {"external": n % 4 == 0}) for n in range(12)]
    for n in range(namespaces):
        _add_namespace(wi, forest, n)
    for user in forest.users[1:]:
        places = forest.groups[:4] if user % 3 == 0 else forest.namespaces
        for place in rng.sample(places, rng.choice([1, 1, 2, min(len(places), 25)])):
            expiry = EPOCH if rng.random() < 0.1 else None
            wi.set_member(SYSTEM, place.id, user, rng.choice(ROLES[:2]), expiry)
    weights = [rng.paretovariate(0.9) for _ in forest.namespaces]
    places = rng.choices(forest.namespaces, weights, k=items)
    wi.create_items(SYSTEM, [_item(forest, place) for place in places])
    forest.actors = [SYSTEM, None, *forest.users]
    return forest


def _add_namespace(wi, forest, n):
    rng = forest.rng
    parent = rng.choice(forest.groups + forest.groups[:1] * 3) if n >= 3 else None
    widest = parent.visibility if parent else 2 - n
    place = SimpleNamespace(
        path=f"{parent.path}/n{n}" if parent else f"n{n}",
        visibility=widest if rng.random() < 0.7 or not parent else rng.randint(0, widest),
        last_day=min(parent.last_day, rng.choice([900, 900, 300, 1])) if parent else 900,
    )
    kind = "group" if n < 8 or rng.random() < 0.3 else "project"
    fields = {
        "visibility": VISIBILITIES[place.visibility],
        "items_members_only": rng.random() < 0.1,
    }
    place.id = wi.create_namespace(SYSTEM, place.path, kind, fields)
    forest.namespaces.append(place)
    if kind == "group":
        forest.groups.append(place)
    if not parent:
        for title in ("v1", "v2"):
            wi.create_milestone(SYSTEM, place.id, title)


def _item(forest, place):
    rng = forest.rng

    def sometimes(share, value):
        return value if rng.random() < share else None

    def text(length):
        return " ".join(rng.choices(WORDS, SKEW, k=length))

    created = EPOCH + timedelta(days=rng.randint(0, place.last_day), hours=rng.randint(0, 2))
    day = date(2024, 1, 1) + timedelta(days=rng.randint(0, 30))
    item = {
        "namespace_id": place.id,
        "type": rng.choices(["issue", "task", "ticket"], [80, 19, 1])[0],
        "title": rng.choice([str.lower, str.title])(text(2)),
        "description": sometimes(0.7, text(3)),
        "confidential": rng.random() < 0.15,
        "author_id": sometimes(0.9, rng.choice(forest.users)),
        "assignees": rng.choices(forest.users[:8], SKEW, k=rng.randint(0, 2)),
        "labels": rng.choices(LABELS, [*SKEW[:5], 0.3], k=rng.randint(0, 2)),
        "milestone": sometimes(0.3, rng.choices(["v1", "v2"], [30, 1])[0]),
        "weight": sometimes(0.4, rng.randint(0, 5)),
        "start_date": sometimes(0.05, day),
        "due_date": sometimes(0.9, day + timedelta(days=2)),
        "created_at": created,
        "updated_at": created + timedelta(days=rng.randint(0, 3)),
        "state": "closed" if rng.random() < 0.6 else "opened",
    }
    if item["type"] != "task":
        item["health_status"] = sometimes(0.1, rng.choice(["on_track", "at_risk"]))
    return item
