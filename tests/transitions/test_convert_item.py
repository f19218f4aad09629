import pytest

from pywi import errors

EDIT_KEYS = ["lock_version", "updated_at", "updated_by_id"]


def content(wi, item):
    return {key: value for key, value in wi.get_item(-1, item).items() if key not in EDIT_KEYS}


@pytest.fixture
def full(wi, org, new):
    """An issue with a value in every widget."""
    wi.create_milestone(org.owner, org.acme, "v1")
    wi.create_iteration(org.owner, org.acme, "Sprint 1")
    return new(
        assignees=[org.guest, org.owner],
        labels=["bug", "p::1"],
        milestone="v1",
        iteration="Sprint 1",
        start_date="2026-01-01",
        due_date="2026-02-01",
        weight=3,
        health_status="at_risk",
        time_estimate=60,
        status="In progress",
    )


def test_converting_keeps_id_and_number(wi, org, new):
    item = new()
    assert wi.convert_item(org.reporter, item, "Incident") == 1
    assert wi.convert_item(org.reporter, item, "incident") == 1

    assert wi.item_id(org.guest, "acme/platform#1") == item
    assert wi.get_item(org.guest, item)["type"] == "incident"


def test_every_value_returns_after_a_tour_of_all_types(wi, org, full):
    before = content(wi, full)
    for type_ in [*(t.name for t in wi.list_types(org.owner, org.acme)), "issue"]:
        wi.convert_item(org.reporter, full, type_)

    assert content(wi, full) == before
    assert wi.value("SELECT count(*) FROM wi.work_item_hidden_values") == 0


def test_hidden_values_leave_get_item_and_filters(wi, org, full):
    filters = [{"labels": ["bug"]}, {"assignees": [org.guest]}, {"milestone": "v1"}]
    assert [wi.count_items(org.owner, org.acme, f) for f in filters] == [1, 1, 1]
    wi.convert_item(org.reporter, full, "requirement")

    assert [wi.count_items(org.owner, org.acme, f) for f in filters] == [0, 0, 0]
    assert not {"labels", "weight", "due_date", "status"} & wi.get_item(org.owner, full).keys()


def test_hidden_values_leave_roll_ups_and_return_to_them(wi, org, new):
    epic = new("epic")
    child = new(parent_id=epic, weight=5, due_date="2026-03-01")
    before = wi.get_rollups(org.owner, epic)
    wi.set_hierarchy_restriction(org.owner, org.acme, "epic", "incident")

    wi.convert_item(org.reporter, child, "incident")
    assert wi.get_item(org.owner, epic)["due_date"] is None
    assert wi.get_rollups(org.owner, epic)["rolled_up_weight"] is None
    wi.convert_item(org.reporter, child, "issue")
    assert wi.get_rollups(org.owner, epic) == before


def test_an_inherited_date_does_not_become_the_items_own(wi, org, new):
    wi.set_hierarchy_restriction(org.owner, org.acme, "ticket", "issue")
    epic = new("epic", start_date="2026-01-01")
    new(parent_id=epic, due_date="2026-03-01")
    wi.convert_item(org.reporter, epic, "ticket")

    shown = wi.get_item(org.owner, epic)
    assert (shown["start_date"], shown["due_date"]) == ("2026-01-01", None)


def test_what_returns_follows_renames_deletions_and_the_state(wi, org, full):
    wi.convert_item(org.reporter, full, "requirement")
    ids = dict(wi.sql("SELECT title, id FROM wi.labels UNION SELECT title, id FROM wi.timeboxes"))
    wi.update_label(org.owner, ids["bug"], {"title": "defect"})
    wi.delete_label(org.owner, ids["p::1"])
    wi.update_milestone(org.owner, ids["v1"], {"title": "v1.0"})
    wi.delete_iteration(org.owner, ids["Sprint 1"])
    wi.sql("DELETE FROM wi.users WHERE id = %s", [org.guest])
    wi.update_item(org.owner, full, {"state": "closed"})
    wi.convert_item(org.reporter, full, "issue")

    expected = {
        "labels": ["defect"],
        "milestone": "v1.0",
        "iteration": None,
        "assignees": [org.owner],
        "status": "Done",
        "state": "closed",
    }
    assert expected.items() <= wi.get_item(org.owner, full).items()


def test_hidden_labels_follow_a_move(wi, org, full):
    wi.convert_item(org.reporter, full, "requirement")
    wi.move_item(org.system, full, wi.create_namespace(org.system, "other"))
    wi.convert_item(org.system, full, "issue")

    shown = wi.get_item(org.system, full)
    assert (shown["labels"], shown["milestone"], shown["weight"]) == (["bug", "p::1"], None, 3)


def test_a_parent_a_child_or_a_link_can_forbid_it(wi, org, new):
    parent = new()
    task = new("task", parent_id=parent, weight=1)
    linked = new(status="To do")
    wi.link_items(org.reporter, parent, linked)
    before = [wi.get_item(org.owner, item) for item in (parent, task, linked)]

    with pytest.raises(errors.HierarchyRule):
        wi.convert_item(org.reporter, task, "incident")
    with pytest.raises(errors.HierarchyRule):
        wi.convert_item(org.reporter, parent, "objective")
    with pytest.raises(errors.LinkRule, match=rf"item {parent} \(issue\) may not relate to"):
        wi.convert_item(org.reporter, linked, "ticket")
    assert [wi.get_item(org.owner, item) for item in (parent, task, linked)] == before


def test_it_cannot_join_two_chains_into_one_too_deep(wi, org, new):
    wi.set_hierarchy_restriction(org.owner, org.acme, "feature", "epic")
    chain = [None]
    for type_ in ["epic"] * 5 + ["feature"] + ["epic"] * 4:
        chain.append(new(type_, parent_id=chain[-1]))

    with pytest.raises(errors.HierarchyRule, match="9"):
        wi.convert_item(org.reporter, chain[6], "epic")


def test_a_refusal_does_not_name_a_hidden_linked_item(wi, org, new):
    item, hidden = new(), new(namespace=wi.create_namespace(org.system, "other"))
    wi.link_items(org.system, item, hidden)

    with pytest.raises(errors.LinkRule, match=r"\(ticket\) may not relate to a hidden item$"):
        wi.convert_item(org.reporter, item, "ticket")


def test_the_parent_can_change_in_the_same_step(wi, org, new):
    epic, issue = new("epic"), new()
    item = new(parent_id=epic)

    wi.convert_item(org.reporter, item, "task", {"parent_id": issue})
    assert wi.get_item(org.owner, item)["parent_id"] == issue
    wi.convert_item(org.reporter, item, "test_case", {"parent_id": None})
    assert wi.list_children(org.owner, issue) == []


def test_a_required_field_and_a_default_status_are_set_in_the_same_step(wi, org, new):
    wi.create_type(org.owner, org.acme, "Bug", {"default_status": "In progress"})
    wi.create_custom_field(
        org.owner, org.acme, "Build", "number", {"types": ["Bug"], "required": True}
    )
    item = new()

    with pytest.raises(errors.TypeRule, match="Build"):
        wi.convert_item(org.reporter, item, "bug")
    wi.convert_item(org.reporter, item, "bug", {"custom": {"Build": 7}})
    shown = wi.get_item(org.owner, item)
    assert (shown["type"], shown["custom"], shown["status"]) == ("Bug", {"Build": 7}, "In progress")


def test_it_needs_a_reporter_and_a_type_that_can_live_there(wi, org):
    item = wi.create_item(org.guest, org.api, "issue", "Mine")
    wi.update_type(org.owner, org.acme, "ticket", {"availability": "archived"})

    for actor, type_, fields, error in [
        (org.guest, "task", {}, errors.Forbidden),
        (org.reporter, "saga", {}, errors.InvalidArgument),
        (org.reporter, None, {}, errors.InvalidArgument),
        (org.reporter, "epic", {}, errors.TypeRule),
        (org.reporter, "ticket", {}, errors.TypeRule),
        (org.reporter, "task", {"title": "New"}, errors.UnknownKey),
        (org.reporter, "task", {"lock_version": 4}, errors.StaleVersion),
    ]:
        with pytest.raises(error):
            wi.convert_item(actor, item, type_, fields)


def test_a_widget_that_is_switched_off_and_on_again_keeps_its_data(wi, org, full):
    before = content(wi, full)
    widgets = ["labels", "weight", "status", "start_and_due_date"]

    wi.update_type(org.owner, org.acme, "issue", {"remove_widgets": widgets})
    assert wi.count_items(org.owner, org.acme, {"labels": ["bug"]}) == 0
    wi.update_type(org.owner, org.acme, "issue", {"add_widgets": widgets})
    assert content(wi, full) == before


def test_a_conversion_and_a_new_child_see_each_other(new, race):
    a, b, task = new(), new(), new("task")
    race(lambda s: s.convert_item(-1, a, "epic"), lambda s: s.set_parent(-1, task, a), "WI021")
    race(lambda s: s.set_parent(-1, task, b), lambda s: s.convert_item(-1, b, "epic"), "WI021")


def test_a_value_written_just_before_a_conversion_is_hidden_too(wi, new, race):
    item = new()
    race(
        lambda s: s.update_item(-1, item, {"weight": 8}),
        lambda s: s.convert_item(-1, item, "incident"),
    )

    wi.convert_item(-1, item, "issue")
    assert wi.get_item(-1, item)["weight"] == 8
