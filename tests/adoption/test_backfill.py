"""What arrives in pywi, and what is done about dirty rows."""

from datetime import UTC, datetime

import psycopg
import pytest

from pywi import errors
from pywi.adoption import Adoption
from tests.support.legacy import GITLAB, adopt, build_legacy, not_on_citus, problems

pytestmark = not_on_citus
SYSTEM = -1

DIRTY = {
    *[("users", "", user, "username") for user in (3, 4)],
    ("namespaces", "", 3, "orphan"),
    ("namespaces", "", 4, "cycle"),
    ("namespaces", "", 5, "cycle"),
    ("namespaces", "", 5, "path"),
    ("namespaces", "", 12, "visibility"),
    ("namespaces", "", 14, "sealed"),
    ("members", "", 1, "duplicate"),
    ("members", "", 2, "sealed"),
    *[("labels", "", label, "refused") for label in (3, 6)],
    ("timeboxes", "milestone", 2, "dates"),
    ("items", "issues", 1, "title"),
    ("items", "issues", 2, "iid"),
    ("items", "issues", 2, "created_at"),
    ("items", "issues", 3, "iid"),
    ("items", "issues", 3, "namespace_id"),
    ("items", "issues", 4, "milestone"),
    ("items", "issues", 5, "widget"),
    ("items", "issues", 7, "widget"),
    ("items", "issues", 8, "title"),
    ("items", "issues", 8, "start_date"),
    ("items", "issues", 11, "labels"),
    ("items", "issues", 16, "labels"),
    ("items", "requirements", 2, "iid"),
    ("dates", "epics", 1, "start_date"),
    ("dates", "epics", 1, "due_date"),
    ("parents", "epics", 3, "refused"),
    ("parents", "issues", 16, "refused"),
    ("parents", "issues", 17, "refused"),
    *[("links", "issues", issue, "refused") for issue in (10, 11, 18)],
    ("notes", "", 2, "author_id"),
    ("notes", "", 6, "orphan"),
}


def test_a_read_only_plan_lists_the_dirty_rows_that_the_backfill_then_meets(wi, monkeypatch):
    build_legacy(wi)
    monkeypatch.setenv("PGOPTIONS", "-c default_transaction_read_only=on")
    monkeypatch.setenv("PGCHANNELBINDING", "require")
    wi.sql("ALTER TABLE labels ALTER title TYPE char(20)")
    wi.sql("CREATE TYPE standing AS ENUM ('active', 'blocked')")
    wi.sql("ALTER TABLE users ALTER state TYPE standing USING state::standing")
    wi.sql("ALTER TABLE epics ENABLE ROW LEVEL SECURITY")
    with wi.connection.transaction():
        wi.sql("SET TRANSACTION READ ONLY")
        report = Adoption(wi).plan(GITLAB, examples=100)
        locks = wi.column(
            "SELECT mode FROM pg_locks WHERE pid = pg_backend_pid() AND locktype <> 'virtualxid'"
        )

    monkeypatch.undo()
    assert set(locks) == {"AccessShareLock"}
    assert report["obstacles"] == ["epics has row-level security, which a view cannot keep"]
    assert "public.issue_search_data" in report["locks"][2][2]
    assert {(p["kind"], p["source"], p["id"], p["rule"]) for p in report["problems"]} == DIRTY
    assert any("Upserts" in limit for limit in report["limits"])
    assert wi.value("SELECT count(*) FROM wi.users") == 0
    assert wi.value("SELECT last_value FROM issues_id_seq") == 100
    assert wi.value("SELECT count(*) FROM pg_namespace WHERE nspname LIKE '%_adoption'") == 0
    adopt(wi, "verify")
    assert problems(wi) == DIRTY


def test_an_epic_whose_dates_are_rolled_up_otherwise_is_listed_with_those_it_had(wi):
    build_legacy(wi)
    wi.sql("UPDATE epics SET start_date = '2023-01-01', end_date = '2024-05-06' WHERE id = 1")
    adoption = adopt(wi, "verify")
    listed = "SELECT id, rule, detail, action FROM wi.adoption_problems WHERE kind = 'dates'"
    assert wi.sql(listed) == []

    wi.sql("UPDATE milestones SET start_date = '2022-12-24' WHERE id = 1")
    wi.sql("UPDATE epics SET end_date = '2020-02-02' WHERE id = 4")
    adoption.cutover()
    assert sorted(wi.sql(listed)) == [
        (1, "start_date", 'was "2023-01-01"', 'rolled up as "2022-12-24"'),
        (4, "due_date", 'was "2020-02-02"', "left empty"),
    ]


def test_an_issue_arrives_with_all_that_hangs_off_it_whatever_the_time_zone(wi):
    build_legacy(wi)
    wi.sql("SET timezone = 'Pacific/Chatham'")
    adopt(wi, "backfill")

    epic = wi.adopted_item_id(SYSTEM, "epics", 1)
    assert wi.item_id(SYSTEM, "acme#1") == epic == wi.adopted_item_id(SYSTEM, "epics", 1, 1) > 100
    expected = {
        "iid": 9,
        "title": "Issue 9",
        "description": "Text 9",
        "state": "closed",
        "labels": ["bug", "ui"],
        "assignees": [1, 2],
        "milestone": "v1",
        "iteration": "Iteration 1",
        "health_status": "at_risk",
        "parent_id": epic,
        "moved_to_id": 50,
        "duplicated_to_id": 11,
        "promoted_to_epic_id": epic,
    }
    assert expected.items() <= wi.get_item(SYSTEM, 9).items()
    assert wi.sql(
        "SELECT created_at, closed_at, traversal_ids FROM wi.work_items WHERE id = 9"
    ) == [(datetime(2021, 3, 28, 10, 30, tzinfo=UTC), datetime(2022, 1, 1, 5, tzinfo=UTC), [1, 11])]
    assert [child.id for child in wi.list_children(SYSTEM, epic)] == [11, 9]
    assert [(n.body, n.thread_id) for n in wi.list_notes(None, 9)] == [("First", 1), ("Reply", 1)]
    assert [(link.id, link.link_type) for link in wi.list_links(SYSTEM, 20)] == [(19, "blocks")]

    standalone = wi.adopted_item_id(SYSTEM, "requirements", 9, 11)
    requirements = wi.list_items(SYSTEM, 1, {"types": ["requirement"]})
    assert {item.id for item in requirements} == {7, standalone}
    assert wi.adopted_item_id(SYSTEM, "requirements", 1) == 7
    assert wi.count_items(SYSTEM, None, {"substring": "tand-alon"}) == 1


def test_nobody_sees_more_than_in_the_legacy_tables(wi):
    build_legacy(wi)
    adopt(wi, "backfill")
    guarded = {3, 10, 12, 13, 14, 15}

    def seen(actor):
        return {item.id for item in wi.list_items(actor, None, page_size=100)} & guarded

    assert [seen(actor) for actor in (None, 5, 6, 7, 8)] == [set()] * 5
    assert seen(2) == {13, 15}
    assert seen(1) == {10, 12, 13}
    with pytest.raises(errors.Forbidden):
        seen(4)
    with pytest.raises(errors.NotFound):
        wi.adopted_item_id(2, "epics", 4)

    wi.sql("UPDATE namespaces SET visibility_level = 0 WHERE id = 1")
    assert wi.list_items(None, None) == []
    wi.sql("DELETE FROM members WHERE user_id = 2")
    assert seen(2) == {15}


def test_an_install_that_holds_items_is_refused(wi, org, cli):
    result = cli("adopt", "start")
    assert result.exit_code == 1
    assert "--schema" in result.output


def test_a_mapping_that_reads_an_unwatched_table_is_refused(wi):
    build_legacy(wi)
    with pytest.raises(errors.InvalidArgument, match=r"reads public\.users, which is not in"):
        Adoption(wi).start(GITLAB.replace("    ('users', 'users', NULL, 'id', NULL),\n", ""))


def test_a_mapping_for_other_tables_is_refused_with_the_options_to_use(wi, cli):
    build_legacy(wi, [])
    result = cli("adopt", "start")
    assert result.exit_code == 1
    assert "does not fit" in result.output
    assert "--mapping" in result.output


def test_an_install_that_belongs_to_an_extension_is_refused(wi):
    build_legacy(wi)
    membership = f'ALTER EXTENSION plpgsql {{}} TABLE "{wi.schema}".adoption'
    with psycopg.connect(wi.admin_dsn, autocommit=True) as admin:
        admin.execute(membership.format("ADD"))
        with pytest.raises(errors.InUse, match="CREATE EXTENSION"):
            Adoption(wi).start(GITLAB)
        admin.execute(membership.format("DROP"))
