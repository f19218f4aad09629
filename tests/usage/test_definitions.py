import random
from datetime import date

import pytest

from pywi import errors

DAY = date(2024, 3, 4)
CREATED = "users_creating_work_items"


def test_built_in_aggregates_split_item_types_between_product_groups(usage):
    types = ["epic", "feature", "objective", "key_result", "requirement", "test_case"]
    for user, type in enumerate([*types, "issue", "task", "Story"]):
        usage.track(CREATED, [user], DAY, type=type)
    usage.track("users_updating_work_item_title", [0], DAY, type="issue")
    usage.track("login", [99], DAY)
    expected = {
        "xmau_product_planning": 4,
        "xmau_certify": 2,
        "xmau_project_management": 4,
        "xmau_plan": 9,
        "users_work_items": 9,
    }
    assert {name: usage.count(name, DAY) for name in expected} == expected


def test_a_new_aggregate_covers_past_days(usage, wi, system):
    usage.track("login", range(100), DAY, type="Story")
    usage.track("login", range(100, 200), DAY, type="task")
    usage.track("search", range(90, 110), date(2024, 3, 20))
    usage.fold()
    wi.define_usage_aggregate(system, "new", ["search", {"name": "login", "types": ["STORY"]}])
    assert usage.count("new", DAY, date(2024, 3, 31)) == 110


def test_redefining_an_aggregate_changes_those_built_on_it(usage, wi, system):
    wi.define_usage_aggregate(system, "outer", ["active"])
    usage.track("login", range(100), DAY)
    usage.track("search", range(100, 300), DAY)
    assert usage.count("outer", DAY) == 300
    wi.define_usage_aggregate(system, "active", ["login"])
    assert usage.count("outer", DAY) == 100


@pytest.mark.parametrize("seed", range(3))
def test_nested_narrowing_equals_a_set_model(usage, wi, system, seed):
    rng = random.Random(seed)
    types = ["a", "b", "c", "d", None]
    cells = [(event, type) for event in ("login", "search") for type in types]
    for index, (event, type) in enumerate(cells):
        # Disjoint sets of unequal sizes, so that counting the wrong ones shows.
        usage.track(event, range(index * 100, index * 100 + index * index + 1), DAY, type=type)
    model = {event: {cell for cell in cells if cell[0] == event} for event in ("login", "search")}
    for number in range(8):
        members, counted = [], set()
        for name in rng.choices(list(model), k=rng.randint(1, 3)):
            key, named = rng.choice(["types", "except_types"]), rng.sample(types[:3], 2)
            members.append({"name": name, key: named})
            counted |= {cell for cell in model[name] if (cell[1] in named) == (key == "types")}
        wi.define_usage_aggregate(system, f"n{number}", members)
        model[f"n{number}"] = counted
    expected = {name: sum(cells.index(cell) ** 2 + 1 for cell in model[name]) for name in model}
    assert {name: wi.unique_users(name, DAY, DAY) for name in model} == expected
    assert {name: usage.count(name, DAY) for name in model} == expected


def test_definitions_are_listed_as_they_were_given(usage, wi, system):
    members = ["login", {"name": "active", "except_types": ["task"]}]
    wi.define_usage_aggregate(system, "Mine", members, "For the dashboard")
    wi.define_usage_aggregate(system, "mine", members)
    [listed] = [row for row in wi.usage_definitions() if row.name == "mine"]
    assert listed == ("mine", "aggregate", "For the dashboard", False, members, ["login", "search"])


def test_seeding_again_keeps_a_redefined_built_in_aggregate(usage, wi, system):
    wi.define_usage_aggregate(system, "xmau_certify", ["login"])
    wi.call("_seed_usage")
    usage.track("login", [1], DAY)
    assert usage.count("xmau_plan", DAY) == 1


@pytest.mark.parametrize(
    ("name", "members", "error", "message"),
    [
        ("x", [], errors.InvalidArgument, "at least one"),
        ("x", None, errors.InvalidArgument, "at least one"),
        ("x", "login", errors.InvalidArgument, "a JSON array"),
        ("x", [3], errors.InvalidArgument, "a JSON object"),
        ("x", [None], errors.InvalidArgument, "a JSON object"),
        ("x", [{}], errors.InvalidArgument, "must not be null"),
        ("x", ["nope"], errors.NotFound, '"nope"'),
        ("x", [{"name": "login", "type": ["a"]}], errors.UnknownKey, '"type"'),
        ("x", [{"name": "login", "types": []}], errors.InvalidArgument, "at least one type"),
        (
            "x",
            [{"name": "login", "types": ["a"], "except_types": ["b"]}],
            errors.InvalidArgument,
            "both",
        ),
        ("x", ["login"] * 1001, errors.LimitExceeded, "the limit is 1000"),
        ("x", ["x"], errors.InvalidArgument, "a member of itself"),
        ("users_work_items", ["xmau_plan"], errors.InvalidArgument, "a member of itself"),
        ("login", ["search"], errors.AlreadyExists, "name of an event"),
        ("two words", ["login"], errors.InvalidArgument, "name must be"),
        (None, ["login"], errors.InvalidArgument, "name must be"),
    ],
)
def test_a_bad_aggregate_is_refused(usage, wi, system, name, members, error, message):
    before = wi.usage_definitions()
    with pytest.raises(error, match=message):
        wi.define_usage_aggregate(system, name, members)
    assert wi.usage_definitions() == before


def test_a_deleted_event_takes_its_users_with_it(usage, wi, system):
    usage.track("login", range(600), DAY)
    usage.fold()
    usage.track("login", [1000], DAY)
    with pytest.raises(errors.InUse, match='member of the aggregate "active"'):
        wi.delete_usage_definition(system, "login")
    with pytest.raises(errors.InUse, match="built in"):
        wi.delete_usage_definition(system, "xmau_plan")
    wi.delete_usage_definition(system, "active")
    wi.delete_usage_definition(system, "login")
    with pytest.raises(errors.NotFound):
        wi.unique_users("login", DAY, DAY)
    wi.define_usage_event(system, "login")
    assert usage.count("login", DAY) == 0


def test_only_the_system_actor_configures_exports_and_imports(usage, wi, system):
    empty = wi.export_usage(system, "login", DAY, DAY)
    for actor in (None, wi.create_user(system, "ann")):
        for function, *arguments in [
            ("define_usage_event", "x"),
            ("define_usage_aggregate", "x", ["login"]),
            ("delete_usage_definition", "active"),
            ("set_usage_retention", 30),
            ("export_usage", "login", DAY, DAY),
            ("import_usage", "login", DAY, empty),
        ]:
            with pytest.raises(errors.Forbidden):
                wi.call(function, actor, *arguments)
