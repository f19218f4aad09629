import random

import pytest

from pywi import errors
from tests.support.feed import pages
from tests.support.moves import fill


def happened(wi, actor, namespace):
    return [(row.title, row.action) for row in pages(wi.list_activity, actor, namespace)]


def test_a_groups_activity_comes_newest_first_with_each_items_present_name(wi, org):
    login = wi.create_item(org.reporter, org.api, "issue", "Login")
    logo = wi.create_item(org.reporter, org.web, "issue", "Logo")
    wi.create_note(org.guest, logo, "Nice")
    wi.update_item(org.developer, login, {"title": "Log in"})
    wi.add_todo(org.guest, login)
    wi.rank_item(org.reporter, logo, None)

    assert [row[1:5] for row in pages(wi.list_activity, org.guest, org.acme)] == [
        ("acme/platform/api#1", "Log in", "updated", org.developer),
        ("acme/platform/web#1", "Logo", "note_added", org.guest),
        ("acme/platform/web#1", "Logo", "created", org.reporter),
        ("acme/platform/api#1", "Log in", "created", org.reporter),
    ]
    [newest] = wi.list_activity(org.guest, org.api, 1)
    assert (newest.item_id, newest.data) == (login, {"title": {"from": "Login", "to": "Log in"}})
    with pytest.raises(errors.InvalidCursor):
        wi.list_activity(org.guest, org.web, after=newest.cursor)


def test_pages_are_full_and_hold_nothing_that_the_actor_may_not_read(wi, org):
    seen, hidden, gone, taken = (
        wi.create_item(org.reporter, org.api, "issue", title)
        for title in ("Seen", "Hidden", "Gone", "Taken")
    )
    secrets = fill(wi, org.api, 30, confidential=True)
    wi.update_item(org.reporter, hidden, {"confidential": True})
    wi.link_items(org.reporter, seen, hidden)
    wi.create_note(org.reporter, seen, "Between us", {"internal": True})
    wi.move_item(org.system, taken, wi.create_namespace(org.system, "elsewhere"))
    wi.delete_item(org.owner, secrets[0])
    wi.delete_item(org.owner, gone)

    expected = [(None, "deleted"), (None, "created"), ("Seen", "created")]
    assert happened(wi, org.guest, org.acme) == happened(wi, org.guest, None) == expected
    assert len(wi.list_activity(org.guest, org.acme, 3)) == 3
    assert happened(wi, org.stranger, None) == happened(wi, None, None) == []


@pytest.mark.parametrize("noise", [0, 300], ids=["busy", "dormant"])
def test_many_projects_activity_is_the_reverse_of_what_was_done(wi, org, noise):
    projects = [wi.create_namespace(org.system, f"acme/p{n}", "project") for n in range(20)]
    chosen = random.Random(1).choices(projects, k=120)
    ids = wi.create_items(
        org.system, [{"namespace_id": id, "type": "issue", "title": "x"} for id in chosen[:100]]
    )
    ids += [wi.create_item(org.system, id, "issue", "x") for id in chosen[100:]]
    fill(wi, wi.create_namespace(org.system, "other"), noise)

    assert [row.item_id for row in pages(wi.list_activity, org.guest, org.acme)] == ids[::-1]
    assert [row.item_id for row in wi.list_activity(org.guest, org.acme, 1000)] == ids[::-1]


def test_activity_goes_on_into_what_was_recorded_before_a_restore(wi, org):
    ids = fill(wi, org.api, 3)
    wi.sql("UPDATE wi.work_item_events SET epoch = -5, place = place + 1000000")
    ids += fill(wi, org.api, 3)
    assert [row.item_id for row in pages(wi.list_activity, org.guest, org.acme)] == ids[::-1]
