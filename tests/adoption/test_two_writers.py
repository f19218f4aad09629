"""After the cutover, the legacy application and pywi's functions share numbers and hierarchies."""

from datetime import date

import psycopg
import pytest

from tests.support import blocked
from tests.support.legacy import adopt, build_legacy, not_on_citus, problems
from tests.support.maintenance import catch_up

pytestmark = not_on_citus
SYSTEM = -1
NEXT_ISSUE = """UPDATE internal_ids SET last_value = last_value + 1
                WHERE usage = 0 AND project_id = 1 RETURNING last_value"""
INSERT = "INSERT INTO issues (iid, project_id, title) VALUES (%s, %s, 'New')"


@pytest.fixture
def adopted(wi):
    """Issues 30 and 31 are in epic 1, and 40 and 41 in epic 2."""
    build_legacy(wi)
    wi.sql("INSERT INTO epic_issues (epic_id, issue_id) VALUES (1, 30), (1, 31), (2, 40), (2, 41)")
    adopt(wi, "finish")
    return wi


def test_neither_side_gives_out_a_number_that_the_other_has_taken(adopted, connect):
    wi = adopted

    def create(namespace, type_="issue", session=wi):
        return session.get_item(SYSTEM, session.create_item(SYSTEM, namespace, type_, "N"))["iid"]

    assert [create(11), wi.value(NEXT_ISSUE), create(11)] == [71, 72, 73]
    wi.sql(INSERT, [72, 1])
    assert wi.value(NEXT_ISSUE) == 74
    assert wi.move_item(SYSTEM, 13, 11)["reference"] == "acme/api#75"

    application, native = connect("read committed"), connect()
    assert application.value(NEXT_ISSUE) == 76
    waiting = blocked(native, create, 11, "issue", native)
    application.sql(INSERT, [76, 1])
    application.commit()
    assert waiting.result() == 77

    assert [create(1, "epic"), create(12)] == [5, 13]
    counters = "SELECT usage, namespace_id, project_id, last_value FROM internal_ids"
    assert set(wi.sql(counters)) == {(0, None, 1, 77), (4, 1, None, 5), (0, None, 2, 13)}
    catch_up(wi)


def test_edits_and_inserts_that_share_only_hierarchies_and_counters_do_not_wait(adopted, connect):
    wi = adopted
    one, two = connect("read committed"), connect("read committed")
    edit = "UPDATE issues SET weight = %s, state_id = 2, start_date = '2019-01-01' WHERE id = %s"
    label = "INSERT INTO label_links (label_id, target_id, target_type) VALUES (2, %s, 'Issue')"
    for session in (one, two):
        session.sql("SET lock_timeout = '2s'")
    for statement, first, second in [
        (edit, [1, 30], [2, 40]),
        (INSERT, [80, 1], [80, 3]),
        (edit, [4, 41], [8, 31]),
        (INSERT, [81, 3], [81, 1]),
        (label, [40], [30]),
    ]:
        one.sql(statement, first)
        two.sql(statement, second)
    two.sql("UPDATE epics SET title = 'Held' WHERE id = 1")
    one.commit()
    two.commit()

    assert wi.get_item(SYSTEM, wi.create_item(SYSTEM, 13, "issue", "Next"))["iid"] == 82
    catch_up(wi)
    assert [wi.get_item(SYSTEM, issue)["labels"] for issue in (30, 40)] == [["ui"], ["ui"]]
    for epic, weight in [(1, 9), (2, 6)]:
        top = wi.get_tree(SYSTEM, wi.adopted_item_id(SYSTEM, "epics", epic))[0]
        assert (top.rolled_up_completed_weight, top.start_date) == (weight, date(2019, 1, 1))

    wi.sql("UPDATE issues SET start_date = '2018-01-01' WHERE id = 30")
    assert wi.value("SELECT start_date FROM epics WHERE id = 1") == date(2018, 1, 1)


def test_a_write_that_waits_for_an_item_lets_its_holder_have_the_hierarchy(adopted, connect):
    holder, waiter = connect("read committed"), connect()
    link = "INSERT INTO issue_links (source_id, target_id) VALUES (%s, %s)"
    holder.sql("UPDATE issues SET title = 'Held' WHERE id = 30")
    waiting = blocked(waiter, waiter.sql, link, [30, 51])
    holder.sql(link, [31, 52])
    holder.commit()
    waiting.result()
    assert [[each.id for each in adopted.list_links(SYSTEM, i)] for i in (30, 31)] == [[51], [52]]


def test_a_replicated_write_that_breaks_a_rule_is_listed_and_holds_up_no_other(adopted):
    wi = adopted
    with psycopg.connect(wi.admin_dsn, autocommit=True) as replica:
        replica.execute("SET session_replication_role = replica")
        replica.execute("INSERT INTO issue_links (source_id, target_id) VALUES (41, 41), (42, 43)")
    catch_up(wi)
    assert [each.id for each in wi.list_links(SYSTEM, 42)] == [43]
    assert ("links", "issues", 41, "not_forwarded") in problems(wi)
    assert wi.sql("SELECT FROM wi.adoption_queue") == []
