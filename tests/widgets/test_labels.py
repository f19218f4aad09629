import pytest

from pywi import errors
from tests.support.feed import pages
from tests.support.moves import fill, lagging


def labels(wi, item):
    return wi.get_item(-1, item)["labels"]


def test_a_namespace_lists_its_own_labels_and_the_nearest_from_above(wi, org):
    for title in "Bug", "docs", "v1.2":
        wi.create_label(org.reporter, org.acme, title, {"color": "#F00"})
    wi.create_label(org.reporter, org.api, "BUG")
    wi.create_label(org.reporter, org.api, "zebra")
    wi.create_label(org.reporter, org.web, "css")
    assert [
        (r.title, r.color, r.defined_in) for r in pages(wi.list_labels, org.guest, org.api)
    ] == [
        ("BUG", None, org.api),
        ("docs", "#f00", org.acme),
        ("v1.2", "#f00", org.acme),
        ("zebra", None, org.api),
    ]
    assert [r.title for r in wi.list_labels(org.guest, org.api, "OC")] == ["docs"]
    assert wi.list_labels(org.guest, org.api, "%") == []
    with pytest.raises(errors.AlreadyExists):
        wi.create_label(org.owner, org.api, "bug")
    with pytest.raises(errors.InvalidArgument):
        wi.create_label(org.owner, org.api, "scope::*")


def test_a_rename_rewrites_the_items_that_use_that_definition(wi, org):
    label = wi.create_label(org.owner, org.acme, "bug")
    wi.create_label(org.owner, org.web, "bug")
    [item], [shadowed] = (fill(wi, n, 1, labels=["bug", "c"]) for n in (org.api, org.web))
    before = wi.get_item(org.guest, item)
    wi.update_label(org.reporter, label, {"title": "Defect"})

    assert (labels(wi, item), labels(wi, shadowed)) == (["c", "Defect"], ["bug", "c"])
    assert wi.get_item(org.guest, item)["updated_at"] == before["updated_at"]
    assert wi.item_history(org.guest, item)[-1].actor_id == org.reporter
    assert (
        wi.update_item(org.owner, item, {"labels": ["defect", "c"]}) == before["lock_version"] + 1
    )
    wi.delete_label(org.reporter, label)
    assert (labels(wi, item), labels(wi, shadowed)) == (["c"], ["bug", "c"])


def test_a_rename_reaches_items_that_lag_behind_a_move(wi, org):
    label = wi.create_label(org.owner, org.platform, "bug")
    items = fill(wi, org.api, labels=["bug"])
    wi.move_namespace(org.system, org.platform, None)
    assert lagging(wi)
    wi.update_label(org.system, label, {"title": "BUG"})
    assert {tuple(labels(wi, item)) for item in items} == {("BUG",)}


def test_a_rename_is_refused_rather_than_lose_a_label(wi, org):
    label = wi.create_label(org.owner, org.acme, "urgent")
    [item] = fill(wi, org.api, 1, labels=["urgent", "priority::low"])
    with pytest.raises(errors.InUse, match="acme/platform/api#1"):
        wi.update_label(org.owner, label, {"title": "priority::high"})
    with pytest.raises(errors.AlreadyExists):
        wi.update_label(org.owner, label, {"title": "Priority::Low"})
    assert labels(wi, item) == ["priority::low", "urgent"]


def test_renaming_to_a_title_from_above_leaves_an_item_one_of_them(wi, org):
    wi.create_label(org.owner, org.acme, "bug")
    label = wi.create_label(org.owner, org.api, "defect")
    [item] = fill(wi, org.api, 1, labels=["bug", "defect"])
    wi.update_label(org.owner, label, {"title": "Bug"})
    assert labels(wi, item) == ["Bug"]


def test_labels_that_a_conversion_hid_follow_renames_and_deletions(wi, org):
    renamed, deleted = (wi.create_label(org.owner, org.acme, title) for title in "ab")
    [item] = fill(wi, org.api, 1, labels=["a", "b"])
    wi.convert_item(org.owner, item, "requirement")
    wi.update_label(org.owner, renamed, {"title": "c"})
    wi.delete_label(org.owner, deleted)
    wi.convert_item(org.owner, item, "issue")
    assert labels(wi, item) == ["c"]


def test_managing_labels_needs_reporter_where_they_are_defined(wi, org):
    label = wi.create_label(org.owner, org.acme, "bug")
    for actor, refusal in (org.guest, errors.Forbidden), (org.stranger, errors.NotFound):
        with pytest.raises(refusal):
            wi.create_label(actor, org.acme, "x")
        with pytest.raises(refusal):
            wi.update_label(actor, label, {"color": "#000"})
        with pytest.raises(refusal):
            wi.delete_label(actor, label)
    wi.set_member(org.owner, org.api, org.stranger, "owner")
    with pytest.raises(errors.Forbidden):
        wi.delete_label(org.stranger, label)


def test_a_rename_waits_for_an_item_that_is_taking_the_label(wi, org, item, race, isolation):
    label = wi.create_label(org.owner, org.acme, "bug")

    def take(session):
        session.update_item(org.owner, item, {"labels": ["bug"]})

    def rename(session):
        session.update_label(org.owner, label, {"title": "defect"})

    if isolation == "read committed":
        assert race(take, rename) is None
        assert labels(wi, item) == ["defect"]
    else:
        assert race(rename, take, winner_at="read committed") is None
        assert [row.title for row in wi.list_labels(org.guest, org.api)] == ["bug", "defect"]


def test_only_a_change_that_reaches_items_needs_read_committed(wi, org, connect):
    label = wi.create_label(org.owner, org.acme, "bug")
    strict = connect("repeatable read")
    strict.update_label(org.owner, label, {"title": "bug", "description": "Broken"})
    assert strict.list_labels(org.guest, org.api)[0].description == "Broken"
    with pytest.raises(errors.IsolationLevel):
        strict.update_label(org.owner, label, {"title": "defect"})
