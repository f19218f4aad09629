"""Lists, counts and boards equal the plain answer in roots with statuses, iterations, custom
fields, hierarchies, links and an archived type."""

from collections import Counter
from types import SimpleNamespace

from pywi import errors
from tests.support import list_model
from tests.support.forest import plant, readable
from tests.support.organisation import SYSTEM

SIZES = ["Small", "Medium", "Large"]
OPEN = {"To do": "to_do", "In progress": "in_progress", "Review": None}
REVIEW_CATEGORIES = ["in_progress", "triage", "in_progress"]
# Two fields are named like columns, which they must never be taken for.
FIELDS = {"created_at": "number", "closed_at": "number", "Size": "select"}


def configure(wi, forest):
    """Returns what each item has beyond the forest's columns, by id."""
    rng = forest.rng
    roots = [root.id for root in forest.groups[:3]]
    for root, category in zip(roots, REVIEW_CATEGORIES, strict=True):
        wi.create_status(SYSTEM, root, "Review", category)
        for title in ("One", "Two"):
            wi.create_iteration(SYSTEM, root, title)
        for name, kind in FIELDS.items():
            options = {"options": SIZES} if kind == "select" else {}
            wi.create_custom_field(SYSTEM, root, name, kind, options)

    items = sorted(readable(wi, SYSTEM))
    issues = [item for item in items if item.type == "issue"]
    extras, edits = {}, []
    for item in items:
        root = roots.index(item.above[0])
        custom = {"created_at": rng.randint(0, 9), "closed_at": 1, "Size": rng.choice(SIZES)}
        edit = {"custom": {name: value for name, value in custom.items() if rng.random() < 0.4}}
        if item.type == "issue" and rng.random() < 0.6:
            edit["status"] = "Done" if item.state == "closed" else rng.choice(list(OPEN))
            edit["iteration"] = rng.choices([None, "One", "Two"], [20, 20, 1])[0]
        near = [issue.id for issue in issues[:40] if issue.above[0] == item.above[0]]
        if item.type == "task" and item.confidential and near:
            edit["parent_id"] = rng.choice(near)
        categories = OPEN | {"Review": REVIEW_CATEGORIES[root], "Done": "done"}
        extras[item.id] = {"iteration": None, "parent_id": None, "blockers": []} | edit
        extras[item.id] |= {
            "status_category": categories.get(edit.get("status")),
            "archived": root == 1 and item.type == "task",
        }
        edits.append({"id": item.id} | edit)
    wi.update_items(SYSTEM, edits)
    for blocker, blocked in zip(issues[:20], issues[20:40], strict=True):
        wi.link_items(SYSTEM, blocker.id, blocked.id, "blocks")
        extras[blocked.id]["blockers"] = [blocker.id]
    wi.update_type(SYSTEM, roots[1], "task", {"availability": "archived"})
    forest.parents = [issue.id for issue in issues[:40]]
    return extras


def seen_by(wi, actor, extras):
    items = {
        row.id: SimpleNamespace(**row._asdict() | extras[row.id]) for row in readable(wi, actor)
    }
    for item in items.values():
        item.parent_id = item.descendant_of = item.parent_id if item.parent_id in items else None
        item.blocked = any(n in items and items[n].state == "opened" for n in item.blockers)
        item.subscribed = actor is not None and actor in [item.author_id, *item.assignees]
    return list(items.values())


def matches(item, filter):
    def holds(key, value):
        if key == "not":
            return not matches(item, value)
        if key == "any":
            return any(matches(item, part) for part in value)
        if key == "custom":
            return list_model.matches(SimpleNamespace(**dict.fromkeys(FIELDS) | item.custom), value)
        return key == "hidden_types" or list_model.matches(item, {key: value})

    return all(holds(key, value) for key, value in filter.items())


def ordered(items, sort):
    if not sort.startswith("custom."):
        return list_model.ordered(items, sort)
    name, _, way = sort.removeprefix("custom.").rpartition("_")
    places = {size: place for place, size in enumerate(SIZES)}
    values = [(item.id, item.custom.get(name)) for item in items]
    rows = [SimpleNamespace(id=n, weight=places.get(value, value)) for n, value in values]
    return list_model.ordered(rows, f"weight_{way}")


def random_filter(forest, with_fields, depth=0):
    rng = forest.rng

    def some(values, wildcards=("any", "none")):
        lists = [rng.sample(list(values), size) for size in (1, 1, 1, 1, 1, 2, 2, 0)]
        return rng.choice([*lists, *wildcards])

    choices = {
        "status": some([*OPEN, "Done"]),
        "status_category": some(["triage", "to_do", "in_progress", "done", "canceled"]),
        "iteration": some(["One", "Two"]),
        "types": some(["issue", "task", "ticket"], ()),
        "labels": some(["bug", "ui", "rare"]),
        "assignees": some(forest.users[:8]),
        "parent_id": some(forest.parents),
        "descendant_of": some(forest.parents, ()),
        "blocked": rng.random() < 0.5,
        "subscribed": rng.random() < 0.5,
    }
    keys = [*choices, "status", "status_category", "iteration", "labels"]
    if with_fields:
        choices["custom"] = rng.choice([{"Size": some(SIZES)}, {"created_at": {"gte": 8}}])
        keys += ["custom", "custom"]
    filter = {key: choices[key] for key in rng.sample(keys, rng.choice([0, 1, 1, 1, 1, 2]))}
    if rng.random() < 0.2:
        filter |= list_model.random_filter(rng, forest.users, 2)
    if depth < 4 and rng.random() < 0.15:
        filter["not"] = random_filter(forest, with_fields, depth + 1)
    if depth < 4 and rng.random() < 0.2:
        parts = range(rng.choice([0, 1, 2, 2, 2, 3]))
        filter["any"] = [random_filter(forest, with_fields, depth + 1) for _ in parts]
    return filter


def check_one_list(wi, forest, seen):
    rng = forest.rng
    actor = rng.choice([SYSTEM, SYSTEM, *forest.actors])
    place = rng.choice(rng.choice([forest.groups[:3], forest.groups, forest.namespaces, [None]]))
    namespace = place and place.id
    filter = random_filter(forest, with_fields=bool(place))
    filter |= rng.choice([{}, {}, {}, {"hidden_types": rng.random() < 0.5}])
    sorts = ["created_desc", "created_asc", rng.choice(list_model.SORTS)]
    sorts += [f"custom.{rng.choice(list(FIELDS))}_{way}" for way in ("asc", "desc") if place]
    sort, size = rng.choice(sorts), rng.choice([3, 20, 100, 1000])
    items = [
        item
        for item in list_model.in_scope(seen[actor], namespace, filter)
        if (filter.get("hidden_types", "types" in filter) or not item.archived)
        and matches(item, filter)
    ]
    expected = [item.id for item in ordered(items, sort)]
    case = (actor, namespace, filter, sort, size)

    try:
        assert wi.count_items(actor, namespace, filter) == len(expected), case
    except errors.NotFound:
        assert not list_model.in_scope(seen[actor], namespace, {}), case
        return 0
    after = None
    for start in range(0, min(3 * size, len(expected) + 1), size):
        page = wi.list_items(*case, after)
        assert [row.id for row in page] == expected[start : start + size], (case, after)
        after = page[-1].cursor if page else None
    if rng.random() < 0.2:
        group_by = rng.choice(["status", "iteration", "type"])
        board = wi.board(actor, namespace, group_by, filter, page_size=2)
        assert {column.value: column.total for column in board if column.total} == Counter(
            getattr(item, group_by) for item in items
        ), case
        for column in board:
            assert wi.count_items(actor, namespace, column.filter) == column.total, (case, column)
    return len(expected)


def test_random_lists(wi):
    forest = plant(wi, 1, namespaces=20, items=600)
    extras = configure(wi, forest)
    wi.sql("SET TimeZone = 'UTC'")
    seen = {actor: seen_by(wi, actor, extras) for actor in forest.actors}

    found = [check_one_list(wi, forest, seen) for _ in range(150)]
    assert sum(map(bool, found)) > 40
