import pytest

SCHEME = {
    "types": [{"name": "issue", "default_status": "Open"}],
    "statuses": [{"name": "Open", "category": "to_do"}, {"name": "Done", "category": "done"}],
    "custom_fields": [{"name": "Odds", "kind": "select", "options": ["Low"], "required": True}],
}
DAMAGE = {
    "item_status": "UPDATE wi.work_item_statuses SET category = 'done'",
    "item_widgets": "UPDATE wi.work_item_widget_definitions SET disabled = widget = 'status'",
    "item_groups_only": "UPDATE wi.work_item_types SET groups_only = true",
    "custom_required": "DELETE FROM wi.work_item_custom_values",
    "custom_value": "UPDATE wi.custom_fields SET options = '{High}'",
    "configuration_type": "UPDATE wi.custom_fields SET types = '{issue, nope}'",
    "configuration_status": "UPDATE wi.work_item_statuses SET next = '{nope}'",
    "configuration_root": """INSERT INTO wi.custom_fields (root_namespace_id, name, kind)
                             SELECT namespace_id, 'A', 'text' FROM wi.work_items""",
}


@pytest.mark.parametrize("invariant", DAMAGE)
def test_verify_finds_what_plain_sql_breaks(wi, org, connect, invariant):
    wi.apply_scheme(org.maintainer, org.acme, SCHEME)
    wi.create_item(org.reporter, org.api, "issue", "x", {"custom": {"Odds": "Low"}})
    owner = connect("read committed")
    owner.sql(DAMAGE[invariant])
    assert {row.invariant for row in owner.verify()} == {invariant}
