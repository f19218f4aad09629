import pytest

from pywi import errors
from tests.support import together


@pytest.fixture
def other(wi, org):
    """A second root, in which org.owner is an owner too."""
    root = wi.create_namespace(org.system, "other")
    wi.set_member(org.system, root, org.owner, "owner")
    return root


def test_an_issue_moves_with_its_tasks_links_and_history(wi, org, new):
    new("issue", namespace=org.web)
    epic, linked = new("epic"), new()
    issue = new("issue", namespace=org.api, parent_id=epic, description="Needle")
    task = new("task", namespace=org.api, parent_id=issue)
    wi.link_items(org.reporter, issue, linked, "blocks")
    actions = "SELECT action FROM wi.work_item_events WHERE work_item_id = %s"

    assert wi.move_item(org.reporter, issue, org.web) == {
        "reference": "acme/platform/web#2",
        "moved": [
            {"id": issue, "from": "acme/platform/api#1", "to": "acme/platform/web#2"},
            {"id": task, "from": "acme/platform/api#2", "to": "acme/platform/web#3"},
        ],
        "created_labels": [],
        "remapped": [],
        "dropped": [],
    }
    assert [wi.get_item(org.guest, item)["parent_id"] for item in (issue, task)] == [epic, issue]
    assert [link.id for link in wi.list_links(org.guest, issue)] == [linked]
    assert {"created", "linked", "updated"} <= set(wi.column(actions, [issue]))
    assert [row.id for row in wi.list_items(org.guest, org.web, {"search": "needle"})] == [issue]
    assert wi.count_items(org.guest, org.api) == 0


def test_every_earlier_reference_resolves_and_no_number_is_used_again(wi, org, new):
    item = new("issue", namespace=org.api)
    for namespace in (org.web, org.api, org.web):
        wi.move_item(org.reporter, item, namespace)

    references = [f"acme/platform/{path}#{iid}" for path in ("api", "web") for iid in (1, 2)]
    assert [wi.item_id(org.guest, reference) for reference in references] == [item] * 4
    assert wi.get_item(org.guest, new("issue", namespace=org.api))["iid"] == 3


def test_moving_to_where_it_is_changes_nothing(wi, org, new):
    item = new()
    before = wi.get_item(org.owner, item)

    result = wi.move_item(org.reporter, item, org.platform)
    assert (result["reference"], result["moved"]) == ("acme/platform#1", [])
    assert wi.get_item(org.owner, item) == before


def test_labels_and_timeboxes_map_by_title_and_the_rest_is_reported(wi, org, new):
    wi.create_label(org.owner, org.api, "ui", {"color": "#123456"})
    wi.create_label(org.owner, org.web, "BUG")
    wi.create_milestone(org.owner, org.api, "v1")
    wi.create_milestone(org.owner, org.web, "V1")
    wi.create_iteration(org.owner, org.api, "Sprint")
    item = new("issue", namespace=org.api, labels=["bug", "ui"], milestone="v1", iteration="Sprint")

    result = wi.move_item(org.reporter, item, org.web)
    assert result["created_labels"] == ["ui"]
    assert result["remapped"] == [
        {"id": item, "field": "labels", "from": ["bug", "ui"], "to": ["BUG", "ui"]},
        {"id": item, "field": "milestone", "from": "v1", "to": "V1"},
    ]
    assert result["dropped"] == [{"id": item, "field": "iteration", "from": "Sprint"}]
    colors = "SELECT title, color FROM wi.labels WHERE namespace_id = %s ORDER BY key"
    assert wi.sql(colors, [org.web]) == [("BUG", None), ("ui", "#123456")]


def test_type_status_and_custom_values_map_into_another_root(wi, org, new, other):
    wi.create_type(org.owner, org.acme, "Story")
    wi.create_status(org.owner, org.acme, "In review", "in_progress")
    wi.create_custom_field(org.owner, org.acme, "Cost", "number")
    wi.create_custom_field(org.owner, org.acme, "Risk", "select", {"options": ["low"]})
    wi.create_custom_field(org.owner, other, "Risk", "select", {"options": ["Low"]})
    wi.update_type(org.owner, other, "issue", {"remove_widgets": ["weight"]})
    item = new("Story", status="In review", weight=2, custom={"Cost": 5, "Risk": "low"})

    result = wi.move_item(org.owner, item, other)
    assert [(r["field"], r["from"], r["to"]) for r in result["remapped"]] == [
        ("custom.Risk", "low", "Low"),
        ("status", "In review", "In progress"),
        ("type", "Story", "issue"),
    ]
    assert [(d["field"], d["from"]) for d in result["dropped"]] == [
        ("custom.Cost", 5),
        ("weight", 2),
    ]
    wi.move_item(org.owner, item, org.platform)
    back = wi.get_item(org.owner, item)
    assert (back["weight"], back["custom"]) == (2, {"Cost": 5, "Risk": "low"})


def test_a_custom_type_keeps_its_name_where_the_target_has_it(wi, org, new, other):
    wi.create_type(org.owner, org.acme, "Story")
    wi.create_type(org.owner, other, "STORY")
    item = new("Story")

    wi.move_item(org.owner, item, other)
    assert wi.get_item(org.owner, item)["type"] == "STORY"


def test_a_field_that_the_target_requires_can_be_given(wi, org, new, other):
    wi.create_custom_field(org.owner, other, "Team", "text", {"required": True})
    wi.create_custom_field(org.owner, other, "Cost", "number", {"types": ["issue"]})
    issue = new()
    task = new("task", parent_id=issue)

    with pytest.raises(errors.TypeRule, match="Team"):
        wi.move_item(org.owner, issue, other)
    wi.move_item(org.owner, issue, other, {"custom": {"Team": "Red", "Cost": 1}})
    assert wi.get_item(org.owner, issue)["custom"] == {"Team": "Red", "Cost": 1}
    assert wi.get_item(org.owner, task)["custom"] == {"Team": "Red"}


def test_children_that_must_share_a_namespace_go_along_and_cannot_go_alone(wi, org, new):
    wi.set_hierarchy_restriction(org.owner, org.acme, "feature", "incident")
    feature = new("feature")
    issue, incident = new(parent_id=feature), new("incident", parent_id=feature)
    task = new("task", parent_id=incident)

    with pytest.raises(errors.HierarchyRule):
        wi.move_item(org.reporter, incident, org.web)
    moved = wi.move_item(org.reporter, feature, org.web)["moved"]
    assert [entry["id"] for entry in moved] == [feature, incident, task]
    assert wi.get_item(org.owner, issue)["namespace_id"] == org.platform


def test_a_task_that_the_actor_may_not_see_stays_and_is_not_named(wi, org, new, other):
    issue = new()
    hidden = new("task", namespace=other, parent_id=issue)

    assert [entry["id"] for entry in wi.move_item(org.reporter, issue, org.web)["moved"]] == [issue]
    assert wi.get_item(org.owner, hidden)["namespace_id"] == other


def test_the_new_roots_link_restrictions_apply(wi, org, new, other):
    wi.set_link_restriction(org.owner, org.acme, "ticket", "issue", "blocks")
    ticket = new("ticket")
    wi.link_items(org.owner, ticket, new(), "blocks")

    with pytest.raises(errors.LinkRule):
        wi.move_item(org.owner, ticket, other)


def test_it_needs_reporter_at_both_ends_and_an_epic_needs_a_group(wi, org, new, other):
    wi.set_member(org.system, other, org.reporter, "guest")
    here, there = new(), new("issue", namespace=other)

    for actor, item, namespace, error in [
        (org.reporter, here, other, errors.Forbidden),
        (org.reporter, there, org.web, errors.Forbidden),
        (org.developer, here, other, errors.NotFound),
        (org.owner, here, None, errors.NotFound),
        (org.owner, new("epic"), org.web, errors.TypeRule),
    ]:
        with pytest.raises(error):
            wi.move_item(actor, item, namespace)


def test_an_old_reference_gives_nothing_to_whoever_lost_the_item(wi, org, new, other):
    wi.move_item(org.owner, new(), other)

    with pytest.raises(errors.NotFound):
        wi.item_id(org.reporter, "acme/platform#1")


def test_references_follow_moved_to_id_as_far_as_the_actor_may_read(wi, org, new, other):
    first, second, third = new(), new(), new("issue", namespace=other)
    moved = "INSERT INTO wi.work_item_transitions (work_item_id, moved_to_id) VALUES (%s, %s)"
    wi.sql(moved, [first, second])
    wi.sql(moved, [second, third])

    assert wi.item_id(org.owner, "acme/platform#1") == third
    assert wi.item_id(org.guest, "acme/platform#1") == second
    assert wi.get_item(org.owner, second)["moved_to_id"] == third
    assert wi.get_item(org.guest, second)["moved_to_id"] is None
    wi.sql(moved, [third, first])
    assert wi.item_id(org.owner, "acme/platform#1") == third


def test_a_task_added_during_the_wait_goes_along(wi, org, new, race):
    issue = new()
    result = race(
        lambda s: s.create_item(-1, org.platform, "task", "Late", {"parent_id": issue}),
        lambda s: s.move_item(-1, issue, org.web),
    )

    assert [entry["to"] for entry in result["moved"]] == [f"acme/platform/web#{n}" for n in (1, 2)]


def test_two_moves_of_one_item_happen_in_turn(wi, org, new, race):
    item = new()
    result = race(
        lambda s: s.move_item(-1, item, org.api), lambda s: s.move_item(-1, item, org.web)
    )

    assert result["moved"][0]["from"] == "acme/platform/api#1"


def test_a_move_and_a_create_get_different_numbers(wi, org, new, race):
    item = new()
    result = race(
        lambda s: s.create_item(-1, org.web, "issue", "First"),
        lambda s: s.move_item(-1, item, org.web),
    )

    assert result["reference"] == "acme/platform/web#2"


def test_opposite_moves_promotions_and_creates_do_not_deadlock(wi, org, new, connect):
    epic = new("epic")
    issues = [new("issue", namespace=org.api, parent_id=epic) for _ in range(4)]

    def worker(session, place):
        for turn in range(6):
            issue = issues[(place + turn) % 4]
            here, there = [org.web, org.acme][:: 1 if (place + turn) % 3 else -1]
            session.move_item(-1, issue, there)
            session.create_item(-1, here, "task", "Task", {"parent_id": issue})
        session.promote_item(-1, issues[place])

    together(*[lambda place=place: worker(connect(), place) for place in range(4)])
    assert wi.count_items(org.owner, org.acme) == 1 + 4 + 24 + 4
