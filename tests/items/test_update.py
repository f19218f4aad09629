import pytest

from pywi import errors
from tests.support import blocked


@pytest.fixture
def item(wi, org):
    fields = {"description": "Text", "labels": ["bug"], "weight": 2, "assignees": [org.guest]}
    return wi.create_item(org.reporter, org.api, "issue", "Title", fields)


def test_absent_fields_stay_and_null_clears(wi, org, item):
    assert wi.update_item(org.owner, item, {"title": "New", "weight": None, "labels": None}) == 1

    now = wi.get_item(org.owner, item)
    assert (now["title"], now["weight"], now["labels"]) == ("New", None, [])
    assert (now["description"], now["assignees"]) == ("Text", [org.guest])


def test_an_update_that_changes_nothing_writes_nothing(wi, org, item):
    before = wi.get_item(org.owner, item)
    same = {"title": "Title", "description": "Text", "labels": ["BUG"], "state": "Opened"}

    assert wi.update_item(org.owner, item, same) == 0
    assert wi.get_item(org.owner, item) == before


def test_closing_and_reopening_keep_closed_at(wi, org, item):
    wi.update_item(org.owner, item, {"state": "closed"})
    closed = wi.get_item(org.owner, item)
    assert (closed["closed_at"], closed["closed_by_id"]) == (closed["updated_at"], org.owner)

    wi.update_item(org.owner, item, {"state": "opened"})
    assert wi.get_item(org.owner, item)["closed_at"] is None


def test_a_stale_lock_version_is_refused(wi, org, item):
    wi.update_item(org.owner, item, {"description": "Mine", "lock_version": 0})

    with pytest.raises(errors.StaleVersion, match="lock_version 1, not 0"):
        wi.update_item(org.reporter, item, {"description": "Theirs", "lock_version": 0})
    assert wi.get_item(org.owner, item)["description"] == "Mine"


def test_of_two_conditional_updates_one_wins(wi, org, item, connect, isolation):
    first, second = connect(isolation), connect(isolation)
    first.update_item(org.owner, item, {"title": "First", "lock_version": 0})
    late = {"title": "Second", "lock_version": 0}
    waiting = blocked(second, second.update_item, org.owner, item, late)
    first.commit()

    assert waiting.exception().sqlstate == ("WI007" if isolation == "read committed" else "40001")
    assert wi.get_item(org.owner, item)["title"] == "First"


def test_labels_are_created_once_and_spelled_as_first_defined(wi, org):
    wi.create_item(org.owner, org.acme, "issue", "Above", {"labels": ["Été"]})
    below = wi.create_item(org.owner, org.api, "issue", "Below", {"labels": ["éTÉ", " new "]})

    assert wi.get_item(org.owner, below)["labels"] == ["new", "Été"]
    defined = wi.sql("SELECT namespace_id, title FROM wi.labels ORDER BY id")
    assert defined == [(org.acme, "Été"), (org.api, "new")]


def test_an_item_keeps_the_last_label_of_each_scope(wi, org, item):
    wi.update_item(org.owner, item, {"labels": ["p::1", "a::b::x", "P::2", "a::c", "a::b::y"]})
    assert wi.get_item(org.owner, item)["labels"] == ["a::c", "a::b::y", "P::2"]

    wi.update_item(org.owner, item, {"add_labels": ["p::3"], "remove_labels": ["A::C"]})
    assert wi.get_item(org.owner, item)["labels"] == ["a::b::y", "p::3"]


def test_assignees_can_be_added_and_removed(wi, org, item):
    change = {"add_assignees": [org.owner, str(org.reporter)], "remove_assignees": [org.guest]}
    wi.update_item(org.owner, item, change)

    assert wi.get_item(org.owner, item)["assignees"] == [org.reporter, org.owner]


def test_a_deleted_item_is_gone(wi, org, item):
    assert wi.item_id(org.guest, "ACME/platform/api#1") == item
    wi.delete_item(org.owner, item)

    with pytest.raises(errors.NotFound):
        wi.get_item(org.system, item)
    assert wi.value("SELECT count(*) FROM wi.work_item_descriptions") == 0
