"""Random filters and sorts, and what they mean, written without the engine."""

import operator
from datetime import date, datetime, timedelta

from tests.support.forest import EPOCH, LABELS, WORDS

COLUMNS = {"created": "created_at", "updated": "updated_at", "closed": "closed_at"}
SORTS = ["rank"] + [
    f"{column}_{way}"
    for column in (*COLUMNS, "due_date", "start_date", "weight", "title")
    for way in ("asc", "desc")
]
COMPARISONS = {"gte": operator.ge, "gt": operator.gt, "lte": operator.le, "lt": operator.lt}


def in_scope(items, namespace, filter):
    if filter.get("descendants") is False:
        return [item for item in items if item.namespace_id == namespace]
    return [item for item in items if namespace is None or namespace in item.above]


def matches(item, filter):
    return all(_holds(item, key, value) for key, value in filter.items())


def _holds(item, key, value):
    if key == "descendants":
        return True
    if key == "not":
        return not matches(item, value)
    if key == "any":
        return any(matches(item, part) for part in value)
    if key in ("search", "substring"):
        return _found(item, key, value)
    own = getattr(item, {"types": "type", "ids": "id", "iids": "iid"}.get(key, key))
    if value in ("any", "none"):
        return (own not in (None, [])) == (value == "any")
    if key == "labels":
        return all(_has_label(own, wanted.lower()) for wanted in value)
    if key == "assignees":
        return set(value) <= set(own)
    if isinstance(value, dict):
        return own is not None and all(
            COMPARISONS[end](own.date() if _is_day(own, bound) else own, bound)
            for end, bound in value.items()
        )
    return own in value if isinstance(value, list) else own == value


def _is_day(own, bound):
    return isinstance(own, datetime) and not isinstance(bound, datetime)


def _has_label(labels, wanted):
    return any(
        label.lower().startswith(wanted[:-1]) if wanted[-1] == "*" else label.lower() == wanted
        for label in labels
    )


def _found(item, key, query):
    texts = [item.title.lower(), item.description or ""]
    if key == "substring" or query[0] == '"':
        return any(query.strip('"') in text for text in texts)
    return all(
        any(term.strip("-*") in text for text in texts) != (term[0] == "-")
        for term in query.split()
    )


def ordered(items, sort):
    column, _, way = sort.rpartition("_") if sort != "rank" else ("rank", "", "asc")

    def key(item):
        value = getattr(item, COLUMNS.get(column, column))
        return value.lower() if column == "title" else value

    by_id = sorted(items, key=lambda item: item.id, reverse=way == "desc")
    valued = sorted(
        (item for item in by_id if key(item) is not None), key=key, reverse=way == "desc"
    )
    return valued + [item for item in by_id if key(item) is None]


def simple_filter(rng):
    filter = rng.choice([{}, {"state": "opened"}, {"state": "closed"}])
    return filter | rng.choice([{}, {}, {"types": rng.sample(["issue", "task", "ticket"], 1)}])


def random_filter(rng, users, depth=0):
    def some(values):
        return rng.sample(list(values), rng.choice([1, 1, 2]))

    def or_wildcard(value):
        return rng.choice([value, value, value, "any", "none"])

    def span(low, step):
        ends = {rng.choice(["gt", "gte"]): low, rng.choice(["lt", "lte"]): low + step}
        return dict(rng.sample(sorted(ends.items()), rng.randint(1, 2)))

    instant = EPOCH + timedelta(days=rng.randint(0, 900))
    times = span(rng.choice([instant, instant.date()]), timedelta(days=rng.choice([1, 200])))
    days = span(date(2024, 1, rng.randint(1, 31)), timedelta(days=3))
    a, b = rng.sample(WORDS, 2)
    choices = {
        "state": rng.choice(["opened", "closed"]),
        "types": some(["issue", "task", "ticket"]),
        "iids": some(range(1, 9)),
        "confidential": rng.random() < 0.5,
        "author_id": or_wildcard(some(users)),
        "assignees": or_wildcard(some(users)),
        "labels": or_wildcard(some([*LABELS, "TIER::*", "unused"])),
        "milestone": or_wildcard(some(["v1", "v2", "v3"])),
        "weight": or_wildcard(rng.choice([2, [0, 5], span(1, 2)])),
        "health_status": or_wildcard("at_risk"),
        "created_at": times,
        "updated_at": times,
        "closed_at": or_wildcard(times),
        "start_date": or_wildcard(days),
        "due_date": or_wildcard(days),
        "search": rng.choice([a, a, f"{a} {b}", f"{a} -{b}", f'"{a} {b}"', f"{a[:4]}*"]),
        "substring": f"{a[-2:]} {b[:2]}",
    }
    keys = [*choices, "labels", "assignees", "search", "state"]
    filter = {key: choices[key] for key in rng.sample(keys, rng.choice([1, 1, 2]))}
    if depth < 2 and rng.random() < 0.15:
        filter["not"] = random_filter(rng, users, depth + 1)
    if depth < 2 and rng.random() < 0.15:
        filter = {"any": [filter, random_filter(rng, users, depth + 1)]}
    return filter
