"""A change of configuration and an item write that cannot both happen, in either order."""

import psycopg
import pytest

from pywi import errors
from tests.support import blocked

SCHEME = {
    "types": [{"name": "Risk"}],
    "custom_fields": [{"name": "Odds", "kind": "select", "options": ["Low", "High"]}],
}
REFUSED = (errors.InvalidArgument, errors.TypeRule, errors.HierarchyRule, errors.LinkRule)


def conflicts(wi, org):
    """Pairs of calls, each (function, *arguments after the actor)."""
    wi.apply_scheme(org.system, org.acme, SCHEME)
    issue, task, ticket = (
        wi.create_item(org.system, org.api, type, "x") for type in ["issue", "task", "ticket"]
    )
    required = {"required": True, "types": ["incident"]}
    return [
        (("delete_type", org.acme, "Risk"), ("create_item", org.web, "Risk", "x")),
        (("delete_status", org.acme, "Done"), ("update_item", issue, {"status": "Done"})),
        (
            ("update_custom_field", org.acme, "Odds", {"options": ["Low"]}),
            ("update_item", ticket, {"custom": {"Odds": "High"}}),
        ),
        (
            ("create_custom_field", org.acme, "Cost", "number", required),
            ("create_item", org.web, "incident", "x"),
        ),
        (
            ("delete_hierarchy_restriction", org.acme, "ticket", "task"),
            ("set_parent", task, ticket),
        ),
        (("delete_link_restriction", org.acme, "issue", "task"), ("link_items", issue, task)),
    ]


def test_a_change_waits_for_a_writer_and_is_then_refused(wi, org, connect, isolation):
    writer, configurer = connect(isolation), connect()
    for (change, *change_arguments), (write, *write_arguments) in conflicts(wi, org):
        writer.call(write, org.reporter, *write_arguments)
        waiting = blocked(configurer, configurer.call, change, org.maintainer, *change_arguments)
        writer.commit()
        pytest.raises(errors.InUse, waiting.result)


def test_a_writer_waits_for_a_change_and_is_then_refused(wi, org, connect, isolation):
    writer, configurer = connect(isolation), connect("read committed")
    refusal = REFUSED if isolation == "read committed" else psycopg.errors.SerializationFailure
    for (change, *change_arguments), (write, *write_arguments) in conflicts(wi, org):
        configurer.call(change, org.maintainer, *change_arguments)
        waiting = blocked(writer, writer.call, write, org.reporter, *write_arguments)
        configurer.commit()
        pytest.raises(refusal, waiting.result)
        writer.rollback()


def test_a_rename_reaches_an_item_that_was_being_created(wi, org, connect):
    wi.create_type(org.maintainer, org.acme, "Risk")
    writer = connect("read committed")
    id = writer.create_item(org.reporter, org.api, "Risk", "x")
    waiting = blocked(wi, wi.update_type, org.maintainer, org.acme, "Risk", {"name": "Hazard"})
    writer.commit()
    waiting.result()
    assert wi.get_item(org.guest, id)["type"] == "Hazard"


def test_plain_sql_cannot_give_a_status_that_is_being_deleted(wi, org, connect):
    wi.create_item(org.reporter, org.api, "issue", "x")
    configurer = connect("read committed")
    configurer.delete_status(org.maintainer, org.acme, "Done")
    waiting = blocked(wi, wi.sql, "UPDATE wi.work_items SET status = 'Done'")
    configurer.commit()
    pytest.raises(errors.InvalidArgument, waiting.result)


def test_one_of_two_creators_of_a_name_is_refused(org, connect, isolation):
    first, second = connect(isolation), connect(isolation)
    first.create_status(org.maintainer, org.acme, "Review", "to_do")
    waiting = blocked(second, second.create_status, org.owner, org.acme, "review", "done")
    first.commit()
    pytest.raises((errors.AlreadyExists, psycopg.errors.SerializationFailure), waiting.result)


def test_additions_wait_for_no_writer(wi, org, connect, isolation):
    connect("read committed").create_item(org.reporter, org.acme, "issue", "x")
    configurer = connect(isolation, options="-c lock_timeout=2s")
    configurer.create_type(org.maintainer, org.acme, "Risk")
    configurer.create_status(org.maintainer, org.acme, "Review", "to_do")
    configurer.create_custom_field(org.maintainer, org.acme, "Odds", "select")
    configurer.update_custom_field(org.maintainer, org.acme, "Odds", {"add_options": ["Low"]})
    configurer.commit()
    assert wi.list_custom_fields(org.guest, org.api)[0].options == ["Low"]


@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_a_change_that_must_see_every_item_is_refused_on_a_snapshot(wi, org, connect, level):
    configurer = connect(level)
    for (change, *arguments), _ in conflicts(wi, org):
        pytest.raises(errors.IsolationLevel, configurer.call, change, org.maintainer, *arguments)
        configurer.rollback()
