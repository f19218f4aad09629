import pytest

from pywi import errors

BUILT_IN = ["To do", "In progress", "Done", "Won't do", "Duplicate"]


def names(wi, org):
    return [status.name for status in wi.list_statuses(org.guest, org.api)]


def standing(wi, id):
    item = wi.get_item(-1, id)
    assert (item["closed_at"] is None) == (item["state"] == "opened")
    return item["status"], item["state"]


def issue(wi, org, **fields):
    return wi.create_item(org.reporter, org.api, "issue", "Title", fields)


def test_an_item_has_no_status_until_it_is_given_one(wi, org):
    id = issue(wi, org)
    assert names(wi, org) == BUILT_IN
    assert standing(wi, id) == (None, "opened")
    wi.update_item(org.reporter, id, {"state": "closed"})
    assert standing(wi, id) == (None, "closed")


def test_status_and_state_follow_each_other(wi, org):
    id = issue(wi, org, status="won't DO")
    assert standing(wi, id) == ("Won't do", "closed")
    for fields, expected in [
        ({"state": "closed"}, ("Won't do", "closed")),
        ({"state": "opened"}, ("To do", "opened")),
        ({"status": "In progress"}, ("In progress", "opened")),
        ({"state": "closed"}, ("Done", "closed")),
        ({"status": "In progress", "state": "opened"}, ("In progress", "opened")),
        ({"status": None}, (None, "opened")),
    ]:
        wi.update_item(org.reporter, id, fields)
        assert standing(wi, id) == expected


def test_plain_sql_keeps_status_and_state_together(wi, org):
    id = issue(wi, org, status="To do")
    wi.sql("UPDATE wi.work_items SET state = 'closed'")
    assert standing(wi, id) == ("Done", "closed")
    wi.sql("UPDATE wi.work_items SET status = 'in progress'")
    assert standing(wi, id) == ("In progress", "opened")
    with pytest.raises(errors.TypeRule):
        wi.sql("UPDATE wi.work_items SET status = 'To do', state = 'closed'")
    pytest.raises(errors.InvalidArgument, wi.sql, "UPDATE wi.work_items SET status = 'Nope'")


def test_a_status_must_be_known_agree_with_the_state_and_suit_the_type(wi, org):
    pytest.raises(errors.InvalidArgument, issue, wi, org, status="Nope")
    pytest.raises(errors.TypeRule, issue, wi, org, status="Done", state="opened")
    with pytest.raises(errors.MissingWidget):
        wi.create_item(org.reporter, org.api, "incident", "x", {"status": "Done"})
    with pytest.raises(errors.Forbidden):
        wi.create_item(org.guest, org.api, "issue", "x", {"status": "Done"})


def test_a_roots_statuses_are_its_own_and_ordered(wi, org):
    other = wi.create_namespace(org.system, "other")
    wi.create_status(org.maintainer, org.acme, "Review", "in_progress", {"position": 3})
    wi.update_status(org.maintainer, org.acme, "duplicate", {"position": 1})
    wi.delete_status(org.maintainer, org.acme, "Won't do")

    assert names(wi, org) == ["Duplicate", "To do", "In progress", "Review", "Done"]
    assert [status.name for status in wi.list_statuses(org.system, other)] == BUILT_IN
    pytest.raises(errors.InvalidArgument, issue, wi, org, status="Won't do")
    pytest.raises(errors.AlreadyExists, wi.create_status, org.owner, org.acme, "DONE", "done")


def test_a_types_default_status_starts_its_items(wi, org):
    wi.update_type(org.maintainer, org.acme, "issue", {"default_status": "in progress"})
    assert standing(wi, issue(wi, org)) == ("In progress", "opened")
    assert standing(wi, issue(wi, org, state="closed")) == ("Done", "closed")
    assert standing(wi, issue(wi, org, status=None)) == (None, "opened")
    with pytest.raises(errors.TypeRule, match="default status"):
        wi.update_type(org.maintainer, org.acme, "task", {"default_status": "Done"})
    with pytest.raises(errors.TypeRule, match="default status"):
        wi.delete_status(org.maintainer, org.acme, "In progress")


def test_only_allowed_transitions_are_made(wi, org):
    wi.update_status(org.maintainer, org.acme, "To do", {"next": ["in progress", "Won't do"]})
    wi.update_status(org.maintainer, org.acme, "Won't do", {"next": []})
    id = issue(wi, org, status="To do")

    for refused in ["Done", None]:
        with pytest.raises(errors.TypeRule, match='from the status "To do"'):
            wi.update_item(org.reporter, id, {"status": refused})
    wi.update_item(org.reporter, id, {"status": "To do"})
    wi.update_item(org.reporter, id, {"state": "closed"})
    assert standing(wi, id) == ("Won't do", "closed")
    pytest.raises(errors.TypeRule, wi.update_item, org.reporter, id, {"state": "opened"})

    wi.update_status(org.maintainer, org.acme, "Won't do", {"next": None})
    wi.update_item(org.reporter, id, {"state": "opened"})


def test_a_rename_reaches_items_transitions_and_defaults_in_that_root_only(wi, org):
    other = wi.create_namespace(org.system, "other")
    outside = wi.create_item(org.system, other, "issue", "x", {"status": "To do"})
    wi.update_type(org.maintainer, org.acme, "issue", {"default_status": "To do"})
    wi.update_status(org.maintainer, org.acme, "Done", {"next": ["To do"]})
    id = issue(wi, org)

    wi.update_status(org.maintainer, org.acme, "to do", {"name": "Backlog"})

    assert standing(wi, id) == standing(wi, issue(wi, org)) == ("Backlog", "opened")
    assert standing(wi, outside) == ("To do", "opened")
    assert wi.list_statuses(org.guest, org.api)[2].next == ["Backlog"]
    with pytest.raises(errors.AlreadyExists):
        wi.update_status(org.maintainer, org.acme, "Backlog", {"name": "done"})


def test_a_status_in_use_keeps_its_state_and_cannot_be_deleted(wi, org):
    issue(wi, org, status="In progress")
    with pytest.raises(errors.InUse, match="acme/platform/api#1"):
        wi.delete_status(org.maintainer, org.acme, "In progress")
    with pytest.raises(errors.InUse, match="acme/platform/api#1"):
        wi.update_status(org.maintainer, org.acme, "In progress", {"category": "done"})
    wi.update_status(org.maintainer, org.acme, "In progress", {"category": "triage"})
    assert names(wi, org) == BUILT_IN


def test_a_root_keeps_a_status_for_each_state(wi, org):
    wi.delete_status(org.maintainer, org.acme, "To do")
    with pytest.raises(errors.TypeRule, match="one open and one closed"):
        wi.delete_status(org.maintainer, org.acme, "In progress")
