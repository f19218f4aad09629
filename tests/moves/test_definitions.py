import pytest

from tests.support.moves import fill

SPRING = {"start_date": "2026-03-01", "due_date": "2026-05-31"}


def defined_on(wi, namespace):
    return wi.sql(
        "SELECT title, color AS detail FROM wi.labels WHERE namespace_id = %(id)s UNION ALL"
        " SELECT title, due_date::text FROM wi.timeboxes WHERE namespace_id = %(id)s ORDER BY 1",
        {"id": namespace},
    )


@pytest.fixture
def defined(wi, org):
    wi.create_label(org.owner, org.acme, "Bug", {"color": "#f00"})
    wi.create_milestone(org.owner, org.acme, "v1", SPRING)
    wi.create_iteration(org.owner, org.acme, "Week 1", SPRING)


def test_items_keep_and_can_reuse_what_they_inherited_in_the_old_root(wi, org, globex, defined):
    fields = {"labels": ["Bug"], "milestone": "v1", "iteration": "Week 1"}
    old = fill(wi, org.api, **fields)[0]
    wi.move_namespace(org.owner, org.platform, globex)
    new = wi.create_item(org.owner, org.web, "issue", "New", {**fields, "labels": ["BUG"]})
    for item in (old, new):
        assert wi.get_item(org.owner, item).items() >= fields.items()
    assert defined_on(wi, org.platform) == [
        ("Bug", "#f00"),
        ("Week 1", "2026-05-31"),
        ("v1", "2026-05-31"),
    ]
    assert defined_on(wi, globex) == []


def test_a_move_within_a_root_copies_only_what_is_lost_and_the_nearest_of_it(wi, org, defined):
    wi.create_label(org.owner, org.platform, "bug", {"color": "#0f0"})
    wi.move_namespace(org.owner, org.api, org.acme)
    assert defined_on(wi, org.api) == [("bug", "#0f0")]


def test_what_the_new_root_defines_alike_is_used_and_what_differs_is_kept(wi, org, globex, defined):
    wi.create_label(org.owner, globex, "Bug", {"color": "#00f"})
    wi.create_iteration(org.owner, globex, "Week 1", SPRING)
    wi.create_milestone(org.owner, globex, "v1", {"due_date": "2030-01-01"})
    wi.move_namespace(org.owner, org.platform, globex)
    assert defined_on(wi, org.platform) == [("v1", "2026-05-31")]


def test_a_move_back_drops_the_copies_that_were_not_edited(wi, org, globex, defined):
    [item] = fill(wi, org.api, 1, labels=["Bug"], milestone="v1")
    wi.create_iteration(org.owner, org.api, "Week 1", SPRING)
    wi.move_namespace(org.owner, org.platform, globex)
    [milestone] = wi.list_milestones(org.owner, org.platform)
    wi.update_milestone(org.owner, milestone.id, {"due_date": "2026-06-30"})
    wi.move_namespace(org.owner, org.platform, org.acme)
    assert defined_on(wi, org.platform) == [("v1", "2026-06-30")]
    assert defined_on(wi, org.api) == [("Week 1", "2026-05-31")]

    [label] = wi.list_labels(org.owner, org.acme)
    wi.update_label(org.owner, label.id, {"title": "Defect"})
    assert wi.get_item(org.owner, item)["labels"] == ["Defect"]


def test_inherited_dates_stay_when_the_new_root_has_another_milestone_of_that_title(
    wi, org, globex, defined, connect, isolation
):
    wi.create_milestone(org.owner, globex, "v1", {"due_date": "2030-01-01"})
    epic = wi.create_item(org.owner, org.acme, "epic", "Stays behind")
    fill(wi, org.api, 1, milestone="v1", parent_id=epic)
    mover = connect(isolation)
    mover.move_namespace(org.owner, org.platform, globex)
    mover.commit()
    assert wi.get_item(org.owner, epic)["due_date"] == "2026-05-31"


def test_values_that_a_conversion_hid_return_after_a_move_across_roots(wi, org, globex):
    wi.create_type(org.owner, org.acme, "Bare", {"widgets": []})
    wi.create_type(org.owner, org.acme, "Unused")
    wi.create_status(org.owner, org.acme, "Review", "in_progress")
    wi.create_custom_field(org.owner, org.acme, "Team", "text", {"types": ["issue"]})
    wi.create_custom_field(org.owner, org.acme, "Rare", "text", {"types": ["Unused"]})
    item = wi.create_item(org.owner, org.api, "Unused", "Title", {"custom": {"Rare": "Yes"}})
    wi.convert_item(org.owner, item, "issue")
    wi.update_item(org.owner, item, {"status": "Review", "custom": {"Team": "Core"}})
    wi.convert_item(org.owner, item, "Bare")

    wi.move_namespace(org.owner, org.platform, globex)
    wi.convert_item(org.owner, item, "issue")
    shown = wi.get_item(org.owner, item)
    assert (shown["status"], shown["custom"]) == ("Review", {"Team": "Core"})


@pytest.mark.parametrize("renamed", ["before the move", "after the move"])
def test_hidden_titles_follow_renames_on_either_side_of_a_move(wi, org, globex, defined, renamed):
    def rename():
        for kind in ("label", "milestone", "iteration"):
            [row] = wi.call(f"list_{kind}s", org.owner, org.api)
            wi.call(f"update_{kind}", org.owner, row.id, {"title": f"New {kind}"})

    wi.create_type(org.owner, org.acme, "Bare", {"widgets": []})
    [item] = fill(wi, org.api, 1, labels=["Bug"], milestone="v1", iteration="Week 1")
    wi.convert_item(org.owner, item, "Bare")
    steps = [rename, lambda: wi.move_namespace(org.owner, org.platform, globex)]
    for step in steps if renamed == "before the move" else steps[::-1]:
        step()

    wi.convert_item(org.owner, item, "issue")
    expected = {"labels": ["New label"], "milestone": "New milestone", "iteration": "New iteration"}
    assert wi.get_item(org.owner, item).items() >= expected.items()


def test_a_hidden_title_does_not_return_as_a_later_definition_of_that_title(wi, org, defined):
    wi.create_type(org.owner, org.acme, "Bare", {"widgets": []})
    [item] = fill(wi, org.api, 1, iteration="Week 1")
    wi.convert_item(org.owner, item, "Bare")
    wi.delete_iteration(org.owner, wi.list_iterations(org.owner, org.api)[0].id)
    wi.create_iteration(org.owner, org.acme, "Week 1")

    wi.convert_item(org.owner, item, "issue")
    assert wi.get_item(org.owner, item)["iteration"] is None
