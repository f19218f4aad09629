"""Every kind of filter, and every sort, in four scopes for three kinds of member."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.harness import Bench, geometric_mean, print_table
from benchmarks.listing import data, text
from benchmarks.listing.rivals import Case, Scope, statements
from benchmarks.listing.timing import best_rival, planned_each_time, race_list

SCOPES = {
    "root": data.ROOT,
    "large": f"{data.ROOT}/busy",
    "dormant": f"{data.ROOT}/dormant/1000",
    "small": f"{data.ROOT}/busy/25",
}
ACTORS = {"owner": data.OWNER, "guest": data.GUEST, "1% member": data.PARTIAL}
SORTS = ["rank"] + [
    f"{column}_{way}"
    for column in ("created", "updated", "closed", "due_date", "start_date", "weight", "title")
    for way in ("asc", "desc")
]
USERS = (data.COMMON_USER, data.RARE_USER, data.ABSENT_USER)
LABEL = "i.labels @> '{{{}}}'"
ASSIGNEE = "i.assignee_ids @> '{{{}}}'"
WORD = """EXISTS (SELECT FROM wi.work_item_descriptions d WHERE d.work_item_id = i.id
    AND d.root_namespace_id = 1 AND d.search_vector @@ plainto_tsquery('english', '{}'))"""
# The planner often fails to start from the GIN index when it should.
WORD_FIRST = """i.id = ANY (ARRAY(SELECT d.work_item_id FROM wi.work_item_descriptions d
    WHERE d.root_namespace_id = 1 AND d.search_vector @@ plainto_tsquery('english', '{}')))"""
# Each key with a common, a rare and an absent value, and the condition that a rival writes for it.
FILTERS: list[tuple[str, tuple[object, ...], str]] = [
    ("labels", ("bug", "area-280", "unused"), LABEL),
    ("assignees", USERS, ASSIGNEE),
    ("author_id", USERS, "i.author_id = {}"),
    ("milestone", ("backlog", "1.0", "unused"), "i.milestone = '{}'"),
    ("types", ("task", "ticket", "incident"), "i.type = '{}'"),
    ("weight", (2, 40, 99), "i.weight = {}"),
    ("health_status", ("on_track", "at_risk", "needs_attention"), "i.health_status = '{}'"),
    ("search", (text.COMMON_WORD, text.RARE_WORD, text.ABSENT_WORD), WORD),
]
DUE = {"common": ("2023-01-01", "2026-12-31"), "rare": ("2023-06-01", "2023-06-03")}
DUE["absent"] = ("2030-01-01", "2030-12-31")


def _filters() -> Iterator[tuple[str, str, dict[str, object], str]]:
    for key, values, condition in FILTERS:
        for frequency, value in zip(DUE, values, strict=True):
            yield key, frequency, {key: value}, condition.format(value)
    for frequency, (low, high) in DUE.items():
        range_ = {"due_date": {"gte": low, "lte": high}}
        yield "due_date", frequency, range_, f"i.due_date BETWEEN '{low}' AND '{high}'"
    bug, user = LABEL.format("bug"), ASSIGNEE.format(data.COMMON_USER)
    yield (
        "labels, assignees",
        "common",
        {"labels": "bug", "assignees": USERS[0]},
        f"{bug} AND {user}",
    )
    yield "not", "common", {"not": {"labels": "bug"}}, "NOT i.labels @> '{bug}'"
    either = {"any": [{"labels": "area-280"}, {"assignees": data.RARE_USER}]}
    yield "any", "rare", either, f"({LABEL.format('area-280')} OR {ASSIGNEE.format(USERS[1])})"


def cases(bench: Bench) -> Iterator[tuple[tuple[str, ...], Case]]:
    for scope_name, path in SCOPES.items():
        scope = Scope.at(bench, path)
        for actor_name, actor in ACTORS.items():
            for key, frequency, filter, condition in _filters():
                others = (WORD_FIRST.format(filter[key]),) if key == "search" else ()
                case = Case(scope, actor, "created_desc", 20, "opened", filter, condition, others)
                yield (scope_name, actor_name, f"{frequency} value", key), case
                for sort in ("updated_desc", "rank") if key == "labels" else ():
                    names = (scope_name, actor_name, f"{frequency} value", f"{key} by {sort}")
                    yield names, replace(case, sort=sort)
            for sort in SORTS:
                state = "closed" if sort.startswith("closed") else "opened"
                yield (scope_name, actor_name, "sort", sort), Case(scope, actor, sort, state=state)


def run(bench: Bench) -> None:
    results, groups = [], defaultdict(list)
    for names, case in cases(bench):
        times = race_list(bench, case, all=False)
        ours, rival = times["pywi"], best_rival(times)
        results.append((ours - 1.5 * rival, names, ours, rival))
        planned = planned_each_time(bench, statements(case), times)
        for group in ("all", *names[:3]):
            groups[group].append((rival / ours, planned / ours))

    print_table(
        ["cases", "number", "rivals planned beforehand", "planned for each call"],
        [
            [group, len(pairs), *(f"{geometric_mean(r):.2f}x" for r in zip(*pairs, strict=True))]
            for group, pairs in groups.items()
        ],
        "Filters and sorts: geometric mean of best rival / pywi",
    )
    print_table(
        ["case", "pywi", "best rival", "past 1.5x by"],
        [
            [", ".join(names), f"{ours:.2f}", f"{rival:.2f}", f"{excess:+.2f}"]
            for excess, names, ours, rival in sorted(results, reverse=True)[:10]
        ],
        "The ten worst (ms)",
    )
    for place, name in ((2, "pywi"), (3, "best rival")):
        print(f"Geometric mean time of {name}: {geometric_mean(r[place] for r in results):.2f} ms")
    print(f"More than 1.5x + 0.5 ms behind: {sum(r[0] > 0.5 for r in results)} of {len(results)}")
