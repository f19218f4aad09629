import pytest

from pywi import errors
from tests.support import blocked

SCHEME = {
    "types": [{"name": "Risk"}, {"name": "Unused"}, {"name": "issue", "add_widgets": ["color"]}],
    "statuses": [{"name": "Open", "category": "to_do"}, {"name": "Done", "category": "done"}],
    "custom_fields": [
        {"name": "Odds", "kind": "select", "options": ["Low", "High"], "required": True}
        | {"types": ["Risk"]}
    ],
    "hierarchy": [{"parent_type": "Risk", "child_type": "issue"}],
    "links": [{"source_type": "Risk", "target_type": "Risk"}],
}
ROWS = "SELECT xmin::text FROM wi.work_items ORDER BY id"


@pytest.fixture
def other(wi, org):
    return wi.create_namespace(org.system, "other")


@pytest.fixture
def risk(wi, org):
    wi.apply_scheme(org.maintainer, org.acme, SCHEME)
    fields = {"status": "Open", "custom": {"Odds": "High"}}
    first, second = (wi.create_item(org.reporter, org.api, "Risk", "x", fields) for _ in "12")
    wi.link_items(org.reporter, first, second)
    wi.create_item(org.reporter, org.api, "issue", "x", {"parent_id": first, "color": "#fff"})
    return first


def shown(wi, id):
    item = wi.get_item(-1, id)
    return item["type"], item["status"], item["custom"]


def test_a_subtree_brings_what_it_uses_and_no_item_is_written(wi, org, other, risk):
    wi.create_items(org.system, [{"namespace_id": org.web, "type": "task", "title": "x"}] * 101)
    wi.create_item(org.system, other, "issue", "x")
    rows = wi.column(ROWS)

    wi.move_namespace(org.system, org.platform, other)

    assert wi.column(ROWS) == rows
    assert shown(wi, risk) == ("Risk", "Open", {"Odds": "High"})
    scheme = wi.export_scheme(org.system, other)
    assert [type["name"] for type in scheme["types"]] == ["Risk", "issue"]
    assert scheme["custom_fields"][0]["required"] is False
    wi.move_namespace(org.system, org.platform, org.acme)
    assert shown(wi, risk) == ("Risk", "Open", {"Odds": "High"})


def test_a_new_root_gets_the_whole_configuration(wi, org, risk):
    wi.move_namespace(org.system, org.platform, None)
    assert wi.export_scheme(org.system, org.platform) == wi.export_scheme(org.system, org.acme)


def test_a_root_that_moves_brings_its_unused_definitions_too(wi, org, other, risk):
    wi.move_namespace(org.system, org.acme, other)
    assert "Unused" in [type.name for type in wi.list_types(org.system, org.api)]


def test_a_field_of_the_same_kind_gains_the_options_and_types_in_use(wi, org, other, risk):
    wi.create_custom_field(org.system, other, "ODDS", "select", {"options": ["Even"], "types": []})
    wi.move_namespace(org.system, org.platform, other)
    [field] = wi.list_custom_fields(org.system, org.api, "Risk")
    assert field.options == ["Even", "High"]
    assert shown(wi, risk)[2] == {"ODDS": "High"}


def test_a_clash_refuses_the_move(wi, org, other, risk):
    done = {"name": "Done", "category": "done"}
    new = {"name": "New", "category": "to_do"}
    for scheme in [
        {"types": [{"name": "RISK"}]},
        {"types": [{"name": "Risk", "remove_widgets": ["status"]}]},
        {"types": [{"name": "Risk", "groups_only": True}]},
        {"statuses": [{"name": "OPEN", "category": "to_do"}, done]},
        {"statuses": [{"name": "Open", "category": "done"}, new]},
        {"custom_fields": [{"name": "Odds", "kind": "number"}]},
        {"custom_fields": [{"name": "Cost", "kind": "number", "required": True}]},
    ]:
        wi.apply_scheme(org.system, other, scheme)
        with pytest.raises(errors.InUse, match=r": acme/platform/api#[13]"):
            wi.move_namespace(org.system, org.platform, other)
        assert wi.apply_scheme(org.system, other, scheme) == []


def test_a_pair_that_the_new_root_forbids_refuses_the_move(wi, org, other, risk):
    wi.create_type(org.system, other, "Risk")
    wi.delete_hierarchy_restriction(org.system, other, "Risk", "issue")
    pytest.raises(errors.HierarchyRule, wi.move_namespace, org.system, org.platform, other)


def test_what_one_item_cannot_hold_in_another_root_returns_with_a_field_that_can(wi, org, other):
    wi.create_status(org.system, org.acme, "Review", "in_progress")
    wi.create_custom_field(org.system, org.acme, "Odds", "select", {"options": ["Low"]})
    fields = {"status": "Review", "custom": {"Odds": "Low"}}
    id = wi.create_item(org.reporter, org.api, "issue", "x", fields)

    wi.move_item(org.system, id, other)
    assert shown(wi, id) == ("issue", "In progress", {})
    wi.create_custom_field(org.system, other, "odds", "multi_select", {"options": ["LOW"]})
    assert shown(wi, id)[2] == {"odds": ["LOW"]}


@pytest.fixture
def odds(wi, org, other):
    """An item whose option the field of the same name in the other root lacks."""
    wi.create_custom_field(org.system, org.acme, "Odds", "select", {"options": ["Low", "High"]})
    wi.create_custom_field(org.system, other, "Odds", "select", {"options": ["Low"]})
    return wi.create_item(org.reporter, org.api, "issue", "x", {"custom": {"Odds": "High"}})


def test_a_subtree_brings_the_options_of_its_hidden_values(wi, org, other, odds):
    wi.create_type(org.system, org.acme, "Bare", {"widgets": []})
    wi.convert_item(org.system, odds, "Bare")
    wi.move_namespace(org.system, org.platform, other)
    wi.convert_item(org.system, odds, "issue")
    assert shown(wi, odds)[2] == {"Odds": "High"}


def test_a_value_returns_when_its_option_is_added(wi, org, other, odds):
    wi.move_item(org.system, odds, other)
    assert shown(wi, odds)[2] == {}
    wi.update_custom_field(org.system, other, "odds", {"add_options": ["High"]})
    assert shown(wi, odds)[2] == {"Odds": "High"}


def test_a_move_waits_for_a_change_of_its_new_root_and_sees_it(wi, org, other, risk, connect):
    configurer = connect("read committed")
    configurer.create_custom_field(org.system, other, "Odds", "number")
    waiting = blocked(wi, wi.move_namespace, org.system, org.platform, other)
    configurer.commit()
    pytest.raises(errors.InUse, waiting.result)


def test_hidden_data_returns_in_a_root_where_the_type_has_its_widget(wi, org, other):
    item = wi.create_item(org.reporter, org.api, "issue", "x", {"weight": 3})
    wi.update_type(org.maintainer, org.acme, "issue", {"remove_widgets": ["weight"]})
    wi.move_namespace(org.system, org.platform, other)
    assert wi.get_item(org.system, item)["weight"] == 3


def test_only_a_maintainer_of_the_new_root_may_add_to_its_configuration(wi, org, other, risk):
    team = wi.create_namespace(org.system, "other/team")
    wi.set_member(org.system, team, org.owner, "owner")
    wi.move_namespace(org.owner, org.web, team)
    with pytest.raises(errors.Forbidden, match="maintainer"):
        wi.move_namespace(org.owner, org.api, team)
    wi.set_member(org.system, other, org.owner, "maintainer")
    wi.move_namespace(org.owner, org.api, team)
    assert shown(wi, risk)[0] == "Risk"


def by_a_scheme(wi, org, other, cli):
    field = {"name": "Odds", "kind": "select", "options": ["Low", "High"]}
    wi.apply_scheme(org.system, other, {"custom_fields": [field]})


def by_a_subtree(wi, org, other, cli):
    wi.create_item(org.system, org.web, "issue", "y", {"custom": {"Odds": "High"}})
    wi.move_namespace(org.system, org.web, other)


def by_an_export(wi, org, other, cli):
    wi.create_item(org.system, org.web, "issue", "y", {"custom": {"Odds": "High"}})
    exported = cli("export", "acme/platform/web").stdout
    assert cli("import", "-", "--into", "other/web", input=exported).exit_code == 0


def by_a_sheet(wi, org, other, cli):
    assert cli("import", "-", "--into", "other/web", input="Title,Odds\ny,High\n").exit_code == 0


@pytest.mark.parametrize("bring", [by_a_scheme, by_a_subtree, by_an_export, by_a_sheet])
@pytest.mark.parametrize("lacking", ["option", "field"])
def test_a_value_returns_however_its_option_or_field_comes(
    wi, org, other, odds, cli, bring, lacking
):
    if lacking == "field":
        wi.delete_custom_field(org.system, other, "Odds")
    wi.move_item(org.system, odds, other)
    bring(wi, org, other, cli)
    assert shown(wi, odds)[2] == {"Odds": "High"}


def test_a_move_does_not_wait_for_an_item_that_awaits_its_option(wi, org, other, odds, connect):
    wi.move_item(org.system, odds, other)
    writer = connect("read committed")
    writer.update_item(org.system, odds, {"weight": 1})
    wi.sql("SET lock_timeout = '5s'")
    by_a_subtree(wi, org, other, None)
    writer.commit()

    wi.convert_item(org.system, odds, "task")
    assert shown(wi, odds)[2] == {"Odds": "High"}
