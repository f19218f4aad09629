from functools import partial
from types import SimpleNamespace

import pytest

from pywi import errors
from tests.support.feed import pages
from tests.support.moves import fill


@pytest.fixture(params=["milestone", "iteration"])
def box(wi, request):
    kind = request.param
    calls = {verb: partial(wi.call, f"{verb}_{kind}") for verb in ("create", "update", "delete")}
    return SimpleNamespace(kind=kind, list=partial(wi.call, f"list_{kind}s"), **calls)


def test_they_are_listed_by_due_date_nearest_definition_first(wi, org, box):
    box.create(org.reporter, org.acme, "Someday")
    box.create(org.reporter, org.acme, "1.10", {"due_date": "2027-10-01"})
    box.create(org.reporter, org.acme, "1.9", {"due_date": "2027-12-01"})
    box.create(org.reporter, org.api, "1.9", {"due_date": "2027-09-01", "state": "closed"})
    box.create(org.reporter, org.web, "Elsewhere")
    assert [row.title for row in pages(box.list, org.guest, org.api)] == ["1.9", "1.10", "Someday"]
    assert [row.title for row in box.list(org.guest, org.api, "opened")] == ["1.10", "Someday"]


def test_a_rename_and_a_deletion_reach_only_the_items_that_use_it(wi, org, box):
    ids = {k: wi.call(f"create_{k}", org.owner, org.acme, "Q1") for k in ("milestone", "iteration")}
    [other] = ids.keys() - {box.kind}
    box.create(org.owner, org.web, "q1")
    [item], [shadowed] = (
        fill(wi, n, 1, milestone="Q1", iteration="Q1") for n in (org.api, org.web)
    )

    def titles():
        seen = wi.get_item(org.guest, item)
        return seen[box.kind], seen[other], wi.get_item(org.guest, shadowed)[box.kind]

    box.update(org.reporter, ids[box.kind], {"title": "Spring"})
    assert titles() == ("Spring", "Q1", "q1")
    with pytest.raises(errors.NotFound):
        box.delete(org.reporter, ids[other])
    box.delete(org.reporter, ids[box.kind])
    assert titles() == (None, "Q1", "q1")


def test_a_value_that_a_conversion_hid_follows_a_rename(wi, org, box):
    timebox = box.create(org.owner, org.acme, "Q1")
    [item] = fill(wi, org.api, 1, **{box.kind: "Q1"})
    wi.convert_item(org.owner, item, "requirement")
    box.update(org.owner, timebox, {"title": "Spring"})
    wi.convert_item(org.owner, item, "issue")
    assert wi.get_item(org.guest, item)[box.kind] == "Spring"


def test_bad_edits_are_refused(wi, org, box):
    timebox = box.create(org.owner, org.acme, "Q1", {"start_date": "2027-02-01"})
    box.create(org.owner, org.acme, "Q2")
    for actor, fields, refusal in [
        (org.owner, {"due_date": "2027-01-01"}, errors.InvalidArgument),
        (org.owner, {"title": None}, errors.InvalidArgument),
        (org.owner, {"title": "q2"}, errors.AlreadyExists),
        (org.owner, {"color": "#000"}, errors.UnknownKey),
        (org.guest, {"state": "closed"}, errors.Forbidden),
        (org.stranger, {"state": "closed"}, errors.NotFound),
    ]:
        with pytest.raises(refusal):
            box.update(actor, timebox, fields)
    with pytest.raises(errors.AlreadyExists):
        box.create(org.owner, org.acme, "q1")


def test_an_epics_inherited_dates_survive_a_rename_and_follow_new_dates(wi, org):
    milestone = wi.create_milestone(org.owner, org.acme, "Q1", {"due_date": "2027-03-31"})
    epic = wi.create_item(org.owner, org.acme, "epic", "Epic")
    fill(wi, org.api, 1, milestone="Q1", parent_id=epic)
    entries = len(wi.item_history(org.owner, epic))
    wi.update_milestone(org.owner, milestone, {"title": "Spring"})
    assert len(wi.item_history(org.owner, epic)) == entries
    wi.update_milestone(org.owner, milestone, {"due_date": "2027-04-30"})
    assert wi.get_item(org.guest, epic)["due_date"] == "2027-04-30"
    wi.delete_milestone(org.owner, milestone)
    assert wi.get_item(org.guest, epic)["due_date"] is None


def test_an_item_cannot_take_a_milestone_that_is_being_deleted(wi, org, item, race):
    milestone = wi.create_milestone(org.owner, org.acme, "Q1")
    race(
        lambda s: s.delete_milestone(org.owner, milestone),
        lambda s: s.update_item(org.owner, item, {"milestone": "Q1"}),
        errors.NotFound.sqlstate,
        winner_at="read committed",
    )


def test_a_nearer_milestone_decides_inherited_dates_as_it_comes_and_goes(wi, org, race):
    wi.create_milestone(org.owner, org.acme, "Q1", {"due_date": "2027-03-31"})
    epic = wi.create_item(org.owner, org.acme, "epic", "Epic")
    fill(wi, org.api, 1, milestone="Q1", parent_id=epic)

    def shadow(session):
        return session.create_milestone(org.owner, org.api, "Q1", {"due_date": "2027-02-28"})

    race(shadow, shadow, errors.AlreadyExists.sqlstate)
    [nearer] = wi.list_milestones(org.guest, org.api)
    wi.update_milestone(org.owner, nearer.id, {"title": "February"})
    assert wi.get_item(org.guest, epic)["due_date"] == "2027-02-28"
