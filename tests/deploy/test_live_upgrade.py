"""Upgrades of the real engine to made-up next versions."""

import pytest

from pywi import errors
from pywi.deploy.install import install
from pywi.deploy.plan import Plan
from tests.support.organisation import SYSTEM, organisation
from tests.support.releases import NEXT_VERSION, definitions, release
from tests.support.traffic import writers


def test_an_upgrade_under_eight_writers_causes_no_error_and_equals_a_fresh_install(blank):
    db, fresh, two = blank(), blank(), Plan(release=release("99", NEXT_VERSION))
    install(db.connection, Plan())
    org = organisation(db)
    with writers(db.dsn, db.schema, org) as traffic:
        outcome = install(db.connection, two, patience=30)

    assert (traffic.errors, outcome.kept) == ([], [])
    assert dict(db.sql("SELECT id, title FROM wi.work_items")) == traffic.titles
    assert db.column("SELECT DISTINCT origin FROM wi.work_items") == ["api"]
    assert db.verify() == []
    install(fresh.connection, two)
    assert definitions(db.dsn) == definitions(fresh.dsn)


def with_a_new_type(name, widgets, parent):
    """A release that adds a built-in type the way a real one would: in the built-in views."""
    path = "views/built_in.sql"
    types = (
        "    ('issue', 0, ",
        f"    ('{name}', 99, 'unreleased', false, '{widgets}'::text[]),\n",
    )
    pairs = ("    ('{objective}', ", f"    ('{{{parent}}}', '{{{name}}}', NULL),\n")
    links = (
        "    ('{objective, key_result}', 'blocks'",
        f"    ('{{{name}}}', 'blocks', '{{issue}}'),\n",
    )
    return release("99", {path: [(old, new + old) for old, new in (types, pairs, links)]})


@pytest.mark.parametrize(("name", "widgets", "parent"), [("risk", {"labels", "hierarchy"}, "epic")])
def test_a_new_built_in_type_arrives_unreleased_whatever_state_the_seeds_are_in(
    wi, name, widgets, parent
):
    org = organisation(wi)
    before = wi.create_item(org.owner, org.api, "issue", "Before", {"labels": ["bug"]})
    shown = wi.get_item(org.owner, before)
    # Rows that are missing, rows that are there early, and a row that its owner switched off.
    wi.sql("DELETE FROM wi.work_item_widget_definitions WHERE type = 'ticket'")
    wi.sql(
        "INSERT INTO wi.work_item_widget_definitions (type, widget) VALUES (%s, 'labels')", [name]
    )
    wi.sql(
        "UPDATE wi.work_item_hierarchy_restrictions SET disabled = true WHERE child_type = 'task'"
    )

    next_version = with_a_new_type(name, "{" + ", ".join(widgets) + "}", parent)
    install(wi.connection, Plan(wi.schema, release=next_version))

    def widgets_of(type_):
        return set(
            wi.column("SELECT widget FROM wi.work_item_widget_definitions WHERE type = %s", [type_])
        )

    common = widgets_of("requirement") & widgets_of("objective")
    assert widgets_of(name) == common | widgets
    assert "weight" in widgets_of("ticket")
    pairs = """SELECT parent_type, disabled FROM wi.work_item_hierarchy_restrictions
               WHERE child_type = %s"""
    assert wi.sql(pairs, [name]) == [(parent, False)]
    assert all(disabled for _, disabled in wi.sql(pairs, ["task"]))
    links = "SELECT target_type FROM wi.work_item_related_link_restrictions WHERE source_type = %s"
    assert wi.column(links, [name]) == ["issue"]
    with pytest.raises(errors.TypeRule, match="unreleased"):
        wi.create_item(SYSTEM, org.api, name, "Too early")

    assert wi.get_item(org.owner, before) == shown
    after = wi.create_item(org.owner, org.api, "issue", "After")
    wi.update_item(org.owner, after, {"state": "closed"})
    assert wi.item_id(org.owner, "acme/platform/api#2") == after
