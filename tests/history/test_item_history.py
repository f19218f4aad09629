import pytest

from pywi.errors import InvalidCursor, NotFound
from tests.support.feed import pages
from tests.support.maintenance import catch_up
from tests.support.moves import fill, lagging


def story(wi, actor, item):
    return [(row.action, row.actor_id, row.data) for row in wi.item_history(actor, item)][1:]


def test_history_says_who_changed_what_from_and_to(wi, org):
    item = wi.create_item(org.guest, org.api, "issue", "Old", {"description": "First"})
    fields = {"title": "New", "description": "Second", "assignees": [org.owner], "weight": 3}
    wi.update_item(org.reporter, item, fields)
    wi.update_item(org.owner, item, {"weight": None})

    created = wi.item_history(org.guest, item)[0]
    assert (created.action, created.actor_id) == ("created", org.guest)
    assert (created.data["title"], created.data["description"]) == ("Old", "First")
    edit = {
        "title": {"from": "Old", "to": "New"},
        "description": {"from": "First", "to": "Second"},
        "assignees": {"from": [], "to": [org.owner]},
        "weight": {"from": None, "to": 3},
    }
    assert story(wi, org.guest, item) == [
        ("updated", org.reporter, edit),
        ("updated", org.owner, {"weight": {"from": 3, "to": None}}),
    ]


def test_plain_sql_is_recorded_without_an_actor(wi, org):
    item = wi.create_item(org.owner, org.api, "issue", "A")
    wi.sql("UPDATE wi.work_items SET title = 'B'")
    wi.sql("UPDATE wi.work_item_descriptions SET description = 'Text'")
    assert story(wi, org.guest, item) == [
        ("updated", None, {"title": {"from": "A", "to": "B"}}),
        ("updated", None, {"description": {"from": None, "to": "Text"}}),
    ]


def test_a_column_added_later_is_covered(wi, org):
    item = wi.create_item(org.owner, org.api, "issue", "A")
    wi.sql("ALTER TABLE wi.work_items ADD COLUMN mood text")
    wi.sql("UPDATE wi.work_items SET mood = 'calm'")
    assert story(wi, org.guest, item) == [("updated", None, {"mood": {"from": None, "to": "calm"}})]


def test_two_edits_of_one_field_in_one_statement_stay_two_entries(wi, org):
    item = wi.create_item(org.owner, org.api, "issue", "A")
    wi.sql(
        "SELECT wi.update_item(-1, %s, jsonb_build_object('title', t)) FROM unnest(%s::text[]) t",
        [item, ["B", "A"]],
    )
    assert [data["title"]["to"] for _, _, data in story(wi, org.guest, item)] == ["B", "A"]


def test_no_ops_rollbacks_and_catch_up_leave_no_history(wi, org, connect):
    [item, *_] = fill(wi, org.api, description="Text")
    wi.update_item(org.owner, item, {"title": "Item 0", "description": "Text", "labels": []})
    wi.sql("UPDATE wi.work_items SET title = title")
    undone = connect("read committed")
    undone.update_item(org.owner, item, {"title": "Never"})
    undone.rollback()
    wi.move_namespace(org.system, org.platform, None)
    assert lagging(wi)
    catch_up(wi)
    kept = "SELECT DISTINCT action FROM wi.work_item_events WHERE work_item_id IS NOT NULL"
    assert wi.column(kept) == ["created"]


def test_times_are_recorded_in_utc_whatever_the_session(wi, org):
    wi.sql("SET timezone = 'Asia/Tokyo'")
    item = wi.create_item(org.system, org.api, "issue", "A", {"created_at": "2020-01-01T00:00Z"})
    assert wi.item_history(org.guest, item)[0].data["created_at"] == "2020-01-01T00:00:00+00:00"


def test_pages_are_full_although_entries_are_withheld(wi, org):
    item = wi.create_item(org.owner, org.api, "issue", "A")
    for weight in range(4):
        wi.create_notes(org.owner, [{"item_id": item, "body": "x", "internal": True}] * 3)
        wi.update_item(org.owner, item, {"weight": weight})
    assert len(wi.item_history(org.guest, item, 3)) == 3
    rows = pages(wi.item_history, org.guest, item)
    assert [row.data["weight"]["to"] for row in rows[1:]] == [0, 1, 2, 3]
    assert len(pages(wi.item_history, org.reporter, item)) == 17


def test_history_is_for_those_who_may_read_the_item(wi, org):
    item = wi.create_item(org.owner, org.api, "issue", "A", {"confidential": True})
    for actor in org.guest, org.stranger, None:
        with pytest.raises(NotFound):
            wi.item_history(actor, item)
    wi.update_item(org.owner, item, {"confidential": False})
    assert [row.action for row in wi.item_history(org.guest, item)] == ["created", "updated"]


def test_a_hidden_parent_is_not_named(wi, org):
    secret = wi.create_item(org.owner, org.api, "issue", "Secret", {"confidential": True})
    known = wi.create_item(org.owner, org.api, "issue", "Known")
    task = wi.create_item(org.guest, org.api, "task", "Task", {"confidential": True})
    for parent in secret, known:
        wi.sql("UPDATE wi.work_items SET parent_id = %s WHERE id = %s", [parent, task])

    def parents(actor):
        return [tuple(map(d["parent_id"].get, ["from", "to"])) for *_, d in story(wi, actor, task)]

    assert parents(org.reporter) == [(None, secret), (secret, known)]
    assert parents(org.guest) == [(None, known)]


def test_a_link_to_a_hidden_item_is_left_out(wi, org):
    item, known = fill(wi, org.api, 2)
    [secret] = fill(wi, org.api, 1, confidential=True)
    wi.link_items(org.owner, item, secret)
    wi.link_items(org.owner, item, known)
    assert [data["item_id"] for *_, data in story(wi, org.reporter, item)] == [secret, known]
    assert [data["item_id"] for *_, data in story(wi, org.guest, item)] == [known]


def test_another_items_cursor_is_refused(wi, org):
    first, second = fill(wi, org.api, 2)
    with pytest.raises(InvalidCursor):
        wi.item_history(org.guest, second, after=wi.item_history(org.guest, first)[0].cursor)


def test_a_deleted_namespace_takes_its_history_except_that_of_items_that_left(wi, org):
    gone, kept = fill(wi, org.api, 2)
    wi.sql("UPDATE wi.work_items SET namespace_id = %s WHERE id = %s", [org.web, kept])
    wi.delete_namespace(org.owner, org.api, True)
    assert wi.sql("SELECT FROM wi.work_item_events WHERE work_item_id = %s", [gone]) == []
    assert [row.action for row in wi.item_history(org.guest, kept)] == ["created", "updated"]


def test_newest_first_pages_backwards_past_entries_that_are_withheld(wi, org):
    item = wi.create_item(org.reporter, org.api, "issue", "Title")
    for weight in 1, 2, 3:
        wi.update_item(org.reporter, item, {"weight": weight})
        wi.create_notes(org.reporter, [{"item_id": item, "body": "x", "internal": True}] * 3)

    first = wi.item_history(org.guest, item, 2, newest_first=True)
    second = wi.item_history(org.guest, item, 2, first[-1].cursor, newest_first=True)
    assert [row.data["weight"]["to"] for row in [*first, second[0]]] == [3, 2, 1]
    assert second[1].action == "created"
    assert wi.item_history(org.guest, item, 2, second[-1].cursor, newest_first=True) == []
    with pytest.raises(InvalidCursor):
        wi.item_history(org.guest, item, 2, first[-1].cursor)
