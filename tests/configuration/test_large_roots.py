"""Past 100 items, changes of definitions find their items by other ways than in a small root."""

from functools import partial

import pytest

from tests.support.races import blocked
from tests.support.reads import rows_read


@pytest.fixture
def globex(wi, org):
    return wi.create_namespace(org.system, "globex")


@pytest.mark.not_on_citus("reads this server's own counters")
def test_a_change_that_concerns_few_items_does_not_read_the_rest(wi, org, globex, new, new_issues):
    acme, system = org.acme, org.system
    wi.create_custom_field(system, acme, "Cost", "number")
    wi.create_custom_field(system, acme, "Size", "text")
    wi.create_type(system, acme, "risk")
    wi.create_status(system, acme, "Review", "to_do")
    label = wi.create_label(system, acme, "rare")
    milestone = wi.create_milestone(system, acme, "Rare")
    iteration = wi.create_iteration(system, acme, "Rare")
    fields = {"labels": ["rare"], "milestone": "Rare", "iteration": "Rare", "status": "Review"}
    new("risk", namespace=org.web, custom={"Size": "S"}, **fields)
    new("issue", namespace=globex)
    task = {"namespace_id": org.api, "type": "task", "title": "Task", "custom": {"Cost": 1}}
    wi.create_items(system, [{**task, "parent_id": id_} for id_ in new_issues(800)])
    changes = [
        ("update_label", label, {"title": "new"}),
        ("update_milestone", milestone, {"due_date": "2030-01-01"}),
        ("delete_milestone", milestone),
        ("update_iteration", iteration, {"title": "New"}),
        ("update_status", acme, "Review", {"name": "New"}),
        ("delete_status", acme, "Duplicate"),
        ("update_type", acme, "risk", {"name": "new", "remove_widgets": ["weight"]}),
        ("delete_custom_field", acme, "Size", True),
        ("delete_hierarchy_restriction", acme, "incident", "task"),
        ("delete_link_restriction", acme, "epic", "issue", "blocks"),
        ("move_namespace", org.web, globex),
        ("delete_namespace", org.web, True),
        ("purge_root", globex),
    ]

    for statistics in ("as they grew", "fresh"):
        heavy = {
            (name, relation): rows
            for name, *arguments in changes
            for relation, rows in rows_read(wi, partial(wi.call, name, system, *arguments)).items()
            if rows >= 800 and "widget_definitions" not in relation  # Those do not grow.
        }
        assert heavy == {}, statistics
        wi.sql("ANALYZE wi.work_items, wi.work_item_custom_values")


def test_renames_reach_each_item_of_the_root_and_none_outside(wi, org, globex, new, new_issues):
    new_issues(100)
    items, definitions = {}, {}
    for root in (org.acme, globex):
        wi.create_type(org.system, root, "risk")
        wi.create_status(org.system, root, "Review", "to_do")
        wi.create_custom_field(org.system, root, "Size", "text")
        definitions[root] = [
            wi.call(f"create_{kind}", org.system, root, "Old")
            for kind in ("label", "milestone", "iteration")
        ]
        fields = {"labels": ["Old"], "milestone": "Old", "iteration": "Old", "status": "Review"}
        items[root] = [
            new("risk", namespace=root, custom={"Size": "S"}, **fields) for _ in range(2)
        ]
    wi.sql(
        "UPDATE wi.work_items SET milestone = 'OLD', iteration = 'old' WHERE id = %s",
        items[org.acme][:1],
    )

    for kind, id_ in zip(("label", "milestone", "iteration"), definitions[org.acme], strict=True):
        wi.call(f"update_{kind}", org.system, id_, {"title": "New"})
    wi.update_type(org.system, org.acme, "risk", {"name": "threat"})
    wi.update_status(org.system, org.acme, "Review", {"name": "Check"})
    wi.update_custom_field(org.system, org.acme, "Size", {"name": "Bulk"})

    keys = ("type", "status", "labels", "milestone", "iteration", "custom")
    shown = {
        root: [[wi.get_item(org.system, id_)[key] for key in keys] for id_ in ids]
        for root, ids in items.items()
    }
    assert shown == {
        org.acme: [["threat", "Check", ["New"], "New", "New", {"Bulk": "S"}]] * 2,
        globex: [["risk", "Review", ["Old"], "Old", "Old", {"Size": "S"}]] * 2,
    }


def test_a_change_waits_for_each_hierarchy_that_reaches_out_of_the_root(
    wi, org, globex, new, new_issues, connect
):
    new_issues(100)
    parent_outside = new("epic", namespace=globex)
    new(parent_id=parent_outside)
    child_outside = new("issue", namespace=globex, parent_id=new("epic"))
    writer, changer = connect("read committed"), connect()

    for outside in (parent_outside, child_outside):
        writer.update_item(org.system, outside, {"title": "New"})
        change = blocked(changer, changer.update_type, org.system, org.acme, "task", {})
        writer.commit()
        change.result()
