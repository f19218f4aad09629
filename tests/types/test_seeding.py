import pytest

from pywi import errors

COMMON = "description notes notifications current_user_todos award_emoji linked_items participants"
TABLES = [
    "work_item_types",
    "work_item_widget_definitions",
    "work_item_hierarchy_restrictions",
    "work_item_related_link_restrictions",
]
# Widget: the types that have it. Turned the other way from the seed, so that it checks it.
MATRIX = {
    "assignees": "issue incident task objective key_result epic feature ticket",
    "hierarchy": "issue incident task objective key_result epic feature ticket",
    "labels": "issue incident test_case task objective key_result epic feature ticket",
    "milestone": "issue incident task objective epic feature ticket",
    "start_and_due_date": "issue task key_result epic feature ticket",
    "health_status": "issue objective key_result epic feature ticket",
    "weight": "issue task epic feature ticket",
    "iteration": "issue incident task ticket",
    "progress": "objective key_result",
    "verification_status": "requirement",
    "test_reports": "requirement",
    "color": "epic feature",
    "time_tracking": "issue incident test_case requirement task epic feature ticket",
    "status": "issue task",
}


def contents(wi):
    query = "SELECT (to_jsonb(t) - 'id')::text FROM wi.{} t ORDER BY 1"
    return [wi.column(query.format(table)) for table in TABLES]


def test_each_built_in_type_has_its_widgets(wi, org):
    for type in {type for types in MATRIX.values() for type in types.split()}:
        item = wi.get_item(org.owner, wi.create_item(org.owner, org.acme, type, "Title"))
        own = [widget for widget, types in MATRIX.items() if type in types.split()]
        assert item["widgets"] == sorted([*COMMON.split(), "custom_fields", *own]), type


def test_an_install_puts_back_missing_rows(wi, cli):
    fresh = contents(wi)
    for table in TABLES:
        wi.sql(f"DELETE FROM wi.{table} WHERE id % 2 = 0")

    assert cli("install").exit_code == 0
    assert contents(wi) == fresh


def test_an_install_keeps_the_owners_changes(wi, org, cli):
    wi.sql("UPDATE wi.work_item_types SET availability = 'archived' WHERE name = 'ticket'")
    wi.sql("UPDATE wi.work_item_widget_definitions SET disabled = true WHERE widget = 'weight'")
    wi.sql("UPDATE wi.work_item_hierarchy_restrictions SET maximum_depth = 3")
    changed = contents(wi)

    assert cli("install").exit_code == 0
    assert contents(wi) == changed
    pytest.raises(errors.TypeRule, wi.create_item, org.owner, org.api, "ticket", "x")
    with pytest.raises(errors.MissingWidget):
        wi.create_item(org.owner, org.api, "issue", "x", {"weight": 1})
