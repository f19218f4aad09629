import pytest

from pywi import errors

COMMON = [
    *["award_emoji", "current_user_todos", "custom_fields", "description", "linked_items"],
    *["notes", "notifications", "participants"],
]


@pytest.fixture
def define(wi, org):
    return lambda name, **fields: wi.create_type(org.maintainer, org.acme, name, fields)


@pytest.fixture
def change(wi, org):
    return lambda type, **fields: wi.update_type(org.maintainer, org.acme, type, fields)


@pytest.fixture
def create(wi, org):
    return lambda type, at=org.api, **fields: wi.create_item(org.reporter, at, type, "x", fields)


def listed(wi, org, **options):
    return {type.name: type for type in wi.list_types(org.guest, org.api, **options)}


def test_a_custom_type_has_its_widgets_below_its_root_and_nowhere_else(wi, org, define, create):
    define("Risk", widgets=["Color", "weight"], remove_widgets=["notes"])
    item = wi.get_item(org.guest, create("RISK", weight=3))

    assert (item["type"], item["weight"]) == ("Risk", 3)
    assert item["widgets"] == sorted({*COMMON, "color", "weight"} - {"notes"})
    assert listed(wi, org)["Risk"].widgets == item["widgets"]
    pytest.raises(errors.MissingWidget, create, "risk", labels=["a"])
    other = wi.create_namespace(org.system, "other")
    pytest.raises(errors.InvalidArgument, wi.create_item, org.system, other, "Risk", "x")


def test_a_type_is_like_an_issue_unless_widgets_are_given(wi, org, define):
    define("Story")
    types = listed(wi, org)
    assert types["Story"].widgets == types["issue"].widgets
    assert (types["Story"].built_in, types["issue"].built_in) == (False, True)


def test_bad_definitions_are_refused(wi, org, define, change):
    define("Risk")
    for name in ["risk", "Epic"]:
        pytest.raises(errors.AlreadyExists, define, name)
    for name in [None, " ", "a\nb"]:
        pytest.raises(errors.InvalidArgument, define, name)
    for fields in [
        {"widgets": ["nope"]},
        {"remove_widgets": ["description"]},
        {"availability": None},
        {"rolled_up": ["labels"]},
        {"widgets": [], "rolled_up": ["weight"]},
        {"default_status": "nope"},
    ]:
        pytest.raises(errors.InvalidArgument, define, "New", **fields)
    pytest.raises(errors.UnknownKey, define, "New", colour="red")
    pytest.raises(errors.AlreadyExists, change, "Risk", name="TASK")
    pytest.raises(errors.TypeRule, change, "issue", name="Problem")
    pytest.raises(errors.TypeRule, wi.delete_type, org.owner, org.acme, "issue")
    assert "New" not in listed(wi, org)


def test_only_a_maintainer_of_the_root_configures_it(wi, org):
    wi.set_member(org.system, org.platform, org.developer, "owner")
    for function, *arguments in [
        (wi.create_type, "Risk"),
        (wi.update_type, "issue", {}),
        (wi.delete_type, "issue"),
        (wi.create_status, "New", "to_do"),
        (wi.update_status, "Done", {}),
        (wi.delete_status, "Done"),
        (wi.create_custom_field, "A", "text"),
        (wi.update_custom_field, "A", {}),
        (wi.delete_custom_field, "A"),
        (wi.set_hierarchy_restriction, "task", "task"),
        (wi.delete_hierarchy_restriction, "issue", "task"),
        (wi.set_link_restriction, "task", "task"),
        (wi.delete_link_restriction, "task", "task"),
        (wi.apply_scheme, {}, True),
    ]:
        pytest.raises(errors.Forbidden, function, org.developer, org.acme, *arguments)
        pytest.raises(errors.NotFound, function, org.stranger, org.acme, *arguments)
        pytest.raises(errors.InvalidArgument, function, org.developer, org.platform, *arguments)
    for reader in ["types", "statuses", "custom_fields", "link_restrictions"]:
        pytest.raises(errors.NotFound, wi.call, f"list_{reader}", org.stranger, org.api)
    pytest.raises(errors.NotFound, wi.export_scheme, org.stranger, org.acme)


def test_a_widget_that_is_switched_off_hides_its_data_until_it_returns(wi, org, change, create):
    other = wi.create_namespace(org.system, "other")
    outside = wi.create_item(org.system, other, "issue", "x", {"weight": 1})
    epic = create("epic", org.acme)
    id = create("issue", weight=3, status="In progress", parent_id=epic)

    change("issue", remove_widgets=["weight", "status"], add_widgets=["color"])
    assert "weight" not in wi.get_item(org.guest, id)
    assert wi.count_items(org.guest, org.acme, {"weight": 3}) == 0
    assert wi.get_item(org.system, outside)["weight"] == 1
    wi.update_item(org.reporter, id, {"color": "#fff", "state": "closed"})
    assert wi.verify() == []

    change("issue", add_widgets=["weight", "status"])
    item = wi.get_item(org.guest, id)
    assert (item["weight"], item["status"], item["state"]) == (3, "Done", "closed")


def test_a_rolled_up_type_inherits_dates_and_holds_no_weight(wi, org, define, change, create):
    define("Theme")
    wi.set_hierarchy_restriction(org.maintainer, org.acme, "Theme", "issue")
    theme = create("Theme", weight=8)
    create("issue", parent_id=theme, due_date="2030-01-01")

    change("Theme", rolled_up=["weight", "start_and_due_date"])
    item = wi.get_item(org.guest, theme)
    assert (item["due_date"], item["weight"]) == ("2030-01-01", None)
    change("Theme", rolled_up=[])
    item = wi.get_item(org.guest, theme)
    assert (item["due_date"], item["weight"]) == (None, 8)


def test_an_epics_weight_is_rolled_up_again_when_it_comes_back(wi, org, change):
    change("epic", remove_widgets=["weight"])
    assert listed(wi, org)["epic"].rolled_up == ["start_and_due_date"]
    change("epic", add_widgets=["weight"])
    assert wi.export_scheme(org.guest, org.acme) == {"version": 1}


@pytest.mark.parametrize("availability", ["unreleased", "archived"])
def test_an_unavailable_type_keeps_its_items_out_of_lists(wi, org, change, create, availability):
    id = create("incident")
    cursor = wi.feed_cursor(org.guest, org.acme)
    change("incident", availability=availability)

    pytest.raises(errors.TypeRule, create, "incident")
    assert "incident" not in listed(wi, org)
    assert listed(wi, org, include_unavailable=True)["incident"].availability == availability
    assert wi.list_items(org.guest, org.acme) == []
    assert wi.get_item(org.guest, id)["type"] == "incident"
    assert [entry.action for entry in wi.changes(org.guest, org.acme, cursor)] == ["resync"]


def test_a_rename_reaches_items_restrictions_and_fields(wi, org, define, change, create):
    define("Risk")
    wi.set_hierarchy_restriction(org.maintainer, org.acme, "Risk", "Risk")
    wi.set_link_restriction(org.maintainer, org.acme, "Risk", "issue")
    wi.create_custom_field(org.maintainer, org.acme, "Odds", "number", {"types": ["Risk"]})
    child = create("Risk", parent_id=create("Risk"), custom={"Odds": 2})
    wi.link_items(org.reporter, child, create("issue"))

    change("risk", name="Hazard")

    item = wi.get_item(org.guest, child)
    assert (item["type"], item["custom"]) == ("Hazard", {"Odds": 2})
    assert wi.count_items(org.guest, org.acme, {"types": ["hazard"]}) == 2
    assert "Risk" not in str(wi.export_scheme(org.guest, org.acme))


def test_a_type_is_deleted_with_its_restrictions_once_no_item_has_it(wi, org, define, create):
    define("Risk")
    wi.set_hierarchy_restriction(org.maintainer, org.acme, "epic", "Risk")
    wi.set_link_restriction(org.maintainer, org.acme, "Risk", "issue")
    ids = [create("Risk") for _ in range(11)]

    with pytest.raises(errors.InUse, match=r"api#1, .*api#10 and more"):
        wi.delete_type(org.maintainer, org.acme, "Risk")
    for id in ids:
        wi.delete_item(org.owner, id)
    wi.delete_type(org.maintainer, org.acme, "Risk")
    assert wi.export_scheme(org.guest, org.acme) == {"version": 1}


def test_a_type_is_kept_to_groups_only_if_no_project_has_it(org, change, create):
    create("ticket", org.platform)
    create("incident")
    with pytest.raises(errors.InUse, match="acme/platform/api#1"):
        change("incident", groups_only=True)
    change("ticket", groups_only=True)
    pytest.raises(errors.TypeRule, create, "ticket")
    change("epic", groups_only=False)
    create("epic")


def test_parents_and_links_keep_their_widgets_on(wi, org, change, create):
    create("task", parent_id=create("issue"))
    wi.link_items(org.reporter, create("incident"), create("objective"))
    with pytest.raises(errors.InUse, match="api#1, acme/platform/api#2"):
        change("task", remove_widgets=["hierarchy"])
    with pytest.raises(errors.InUse, match="api#4"):
        change("objective", remove_widgets=["linked_items"])


def test_a_rename_that_would_strand_a_child_in_another_root_is_refused(
    wi, org, define, change, create
):
    other = wi.create_namespace(org.system, "other")
    define("Risk")
    wi.create_type(org.system, other, "Risk")
    across = {"cross_hierarchy_enabled": True}
    wi.set_hierarchy_restriction(org.maintainer, org.acme, "issue", "Risk", across)
    wi.create_item(org.system, other, "Risk", "x", {"parent_id": create("issue")})
    pytest.raises(errors.InUse, change, "Risk", name="Hazard")


def test_a_hidden_status_returns_under_its_new_name(wi, org, change, create):
    id = create("issue", status="In progress")
    change("issue", remove_widgets=["status"])
    wi.update_status(org.maintainer, org.acme, "In progress", {"name": "Doing"})
    change("issue", add_widgets=["status"])
    assert wi.get_item(org.guest, id)["status"] == "Doing"
