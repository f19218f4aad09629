import pytest

from pywi import errors


def standing(wi, item, actor=-1):
    shown = wi.get_item(actor, item)
    links = [(link["link_type"], link["id"]) for link in shown["linked_items"]]
    return shown["state"], shown["duplicated_to_id"], links


def test_a_duplicate_is_closed_and_related_until_it_is_reopened(wi, org, new):
    item, original = new(status="To do"), new()
    wi.mark_duplicate(org.reporter, item, original)
    marked = wi.get_item(org.owner, item)

    assert standing(wi, item) == ("closed", original, [("relates_to", original)])
    assert (marked["status"], marked["closed_by_id"]) == ("Duplicate", org.reporter)
    wi.mark_duplicate(org.reporter, item, original)
    assert wi.get_item(org.owner, item) == marked

    wi.update_item(org.owner, item, {"state": "opened"})
    assert standing(wi, item) == ("opened", None, [("relates_to", original)])
    changes = wi.sql(
        """SELECT actor_id, data -> 'duplicated_to_id' FROM wi.work_item_events
           WHERE data ? 'duplicated_to_id' ORDER BY occurred_at"""
    )
    assert changes == [
        (org.reporter, {"from": None, "to": original}),
        (org.owner, {"from": original, "to": None}),
    ]


def test_reopening_by_plain_sql_clears_it_too(wi, org, new):
    item = new()
    wi.mark_duplicate(org.reporter, item, new())
    wi.sql("UPDATE wi.work_items SET state = 'opened'")

    assert standing(wi, item)[:2] == ("opened", None)


def test_it_is_marked_also_where_no_new_link_is_allowed(wi, org, new):
    original, blocker, ticket = new(), new(), new("ticket")
    task = new("task", parent_id=original)
    wi.link_items(org.owner, blocker, original, "blocks")

    for item, links in [(blocker, [("blocks", original)]), (ticket, []), (task, [])]:
        wi.mark_duplicate(org.reporter, item, original)
        assert standing(wi, item) == ("closed", original, links)


def test_an_item_cannot_become_a_duplicate_of_itself(wi, org, new):
    a, b, c = new(), new(), new()
    wi.mark_duplicate(org.reporter, a, b)
    wi.mark_duplicate(org.reporter, b, c)

    for original in (a, c):
        with pytest.raises(errors.InvalidArgument, match="itself"):
            wi.mark_duplicate(org.reporter, c, original)


def test_a_hidden_or_deleted_original_is_not_named(wi, org, new):
    item, secret = new(), new(confidential=True)
    with pytest.raises(errors.Forbidden):
        wi.mark_duplicate(org.guest, item, new())
    wi.mark_duplicate(org.reporter, item, secret)

    assert standing(wi, item, org.guest) == ("closed", None, [])
    wi.delete_item(org.owner, secret)
    assert standing(wi, item) == ("closed", None, [])


def test_two_items_cannot_become_duplicates_of_each_other_at_once(new, race):
    a, b = new(), new()
    race(lambda s: s.mark_duplicate(-1, a, b), lambda s: s.mark_duplicate(-1, b, a), "WI001")
