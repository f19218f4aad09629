import pytest

from pywi import errors
from tests.support import blocked, together


def rows(wi):
    return wi.sql("SELECT * FROM wi.work_items ORDER BY id")


def test_each_item_gets_its_own_fields(wi, org, new):
    a, b = new(), new(weight=2)
    requests = [{"id": b, "weight": 2}, {"id": a, "title": "New", "lock_version": 0}]

    assert wi.update_items(org.reporter, requests) == [0, 1]
    assert wi.get_item(org.owner, a)["title"] == "New"


def test_the_same_fields_apply_to_many_items(wi, org, new):
    ids = [new(labels=["old"]), new("task")]

    assert wi.bulk_update_items(org.reporter, ids, {"add_labels": ["new"]}) == [1, 1]
    assert [wi.get_item(org.owner, item)["labels"] for item in ids] == [["new", "old"], ["new"]]
    assert wi.bulk_update_items(org.reporter, [], {"weight": 1}) == []


def test_one_refused_item_is_named_and_nothing_changes(wi, org, new):
    ids = [new(), new("incident"), new()]
    before = rows(wi)

    with pytest.raises(errors.MissingWidget, match=f"^item {ids[1]}: .* weight"):
        wi.bulk_update_items(org.reporter, ids, {"description": "New", "weight": 1})
    with pytest.raises(errors.StaleVersion, match=f"^item {ids[2]} "):
        wi.update_items(org.owner, [{"id": ids[0], "weight": 1}, {"id": ids[2], "lock_version": 3}])
    assert rows(wi) == before
    assert wi.get_item(org.owner, ids[0])["description"] is None


def test_a_hidden_item_is_refused_like_a_missing_one(wi, org, new):
    hidden = new("incident", namespace=wi.create_namespace(org.system, "other"))

    for item in (hidden, 999):
        with pytest.raises(errors.NotFound, match=f"^item {item} not found$"):
            wi.bulk_update_items(org.reporter, [new(), item], {"weight": 1})


def test_rules_between_items_are_checked_on_the_result(wi, org, new):
    a, b = new("epic"), new("epic")
    with pytest.raises(errors.HierarchyRule):
        wi.update_items(org.reporter, [{"id": a, "parent_id": b}, {"id": b, "parent_id": a}])

    wi.set_parent(org.reporter, a, b)
    wi.update_items(org.reporter, [{"id": b, "parent_id": a}, {"id": a, "parent_id": None}])
    wi.bulk_update_items(org.reporter, [a, b], {"confidential": True})
    assert [wi.get_item(org.owner, item)["parent_id"] for item in (a, b)] == [None, a]


@pytest.mark.parametrize(
    ("function", "arguments", "error"),
    [
        ("update_items", [None], errors.InvalidArgument),
        ("update_items", [{"id": 1}], errors.InvalidArgument),
        ("update_items", [[1]], errors.InvalidArgument),
        ("update_items", [[{"title": "No id"}]], errors.InvalidArgument),
        ("update_items", [[{"id": 1}, {"id": "1"}]], errors.InvalidArgument),
        ("update_items", [[{}] * 10001], errors.LimitExceeded),
        ("bulk_update_items", [None, {}], errors.InvalidArgument),
        ("bulk_update_items", [[1, None], {}], errors.InvalidArgument),
        ("bulk_update_items", [[[1], [2]], {}], errors.InvalidArgument),
        ("bulk_update_items", [list(range(10001)), {}], errors.LimitExceeded),
        ("bulk_update_items", [list(range(999)), {"title": "x" * 10**6}], errors.LimitExceeded),
    ],
)
def test_bad_input_is_refused(wi, function, arguments, error):
    with pytest.raises(error):
        wi.call(function, -1, *arguments)


def test_opposite_orders_that_wait_on_one_item_do_not_deadlock(wi, new_issues, connect, isolation):
    ids = new_issues(5)
    holder = connect("read committed")
    holder.update_item(-1, ids[2], {"title": "Held"})

    def label(session, order, name):
        session.bulk_update_items(-1, order, {"add_labels": [name]})
        session.commit()

    forward, backward = connect(isolation), connect(isolation)
    waiting = {
        "a": blocked(forward, label, forward, ids, "a"),
        "b": blocked(backward, label, backward, ids[::-1], "b"),
    }
    holder.rollback()

    failures = [future.exception().sqlstate for future in waiting.values() if future.exception()]
    assert failures == ([] if isolation == "read committed" else ["40001"])
    done = [name for name, future in waiting.items() if not future.exception()]
    assert [wi.get_item(-1, item)["labels"] for item in ids] == [done] * 5


def test_many_bulk_edits_in_opposite_orders_lose_nothing(wi, new, new_issues, connect):
    ids = new_issues(12)
    for third in range(2):
        wi.bulk_update_items(-1, ids[third::3], {"parent_id": new("epic")})

    def edit(session, name, order):
        for turn in range(5):
            session.bulk_update_items(-1, order, {"add_labels": [f"{name}{turn}"], "weight": turn})

    orders = {"a": ids, "b": ids[::-1], "c": ids[6:] + ids[:6]}
    together(*[lambda entry=entry: edit(connect(), *entry) for entry in orders.items()])
    assert wi.column("SELECT DISTINCT cardinality(labels) FROM wi.work_items ORDER BY 1") == [0, 15]


def test_a_refusal_names_its_item_wherever_the_rule_is_checked(wi, org, new_issues):
    ids = new_issues(5)
    for culprit, fields in zip(
        ids,
        [
            {"start_date": "2030-02-01", "due_date": "2030-01-01"},
            {"description": 1},
            {"custom": {"Nope": 1}},
            {"assignees": [999999]},
            {"labels": ["a::*"]},
        ],
        strict=True,
    ):
        requests = [{"id": id, "weight": 1} | (fields if id == culprit else {}) for id in ids]
        with pytest.raises(errors.EngineError, match=f"^item {culprit}: "):
            wi.update_items(org.reporter, requests)
    assert [wi.get_item(org.guest, id)["weight"] for id in ids] == [None] * 5
