"""The views that take the tables' places."""

import psycopg
import pytest

from pywi import errors
from pywi.adoption import Adoption
from tests.support import Session, blocked, in_thread
from tests.support.legacy import adopt, build_legacy, not_on_citus, rows
from tests.support.releases import program, psql, run

pytestmark = not_on_citus
SYSTEM = -1
TABLES = ["issues", "epics", "requirements"]


def test_the_views_show_the_same_rows_in_the_same_types_but_for_what_was_listed(wi, cli):
    build_legacy(wi)
    wi.sql("CREATE VIEW titles AS SELECT id, title FROM issues")
    columns = """SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
                 WHERE attrelid = %s::regclass AND attnum > 0 ORDER BY attnum"""
    before = {table: (rows(wi, table), wi.sql(columns, [table])) for table in TABLES}
    adopt(wi, "finish")

    changed = set()
    for table, (old_rows, old_columns) in before.items():
        new_rows = rows(wi, table)
        assert (new_rows.keys(), wi.sql(columns, [table])) == (old_rows.keys(), old_columns)
        changed |= {
            (table, id_, column)
            for id_, row in old_rows.items()
            for column in row
            if row[column] != new_rows[id_][column]
        }
    assert changed == {
        *[("issues", issue, "title") for issue in (1, 8)],
        *[("issues", issue, "iid") for issue in (2, 3)],
        ("issues", 2, "created_at"),
        ("issues", 3, "namespace_id"),
        ("issues", 4, "milestone_id"),
        ("issues", 8, "start_date"),
        ("epics", 3, "parent_id"),
        # An epic's effective dates are pywi's to roll up.
        ("epics", 1, "start_date"),
        ("epics", 1, "end_date"),
    }
    assert (
        wi.value(f'SELECT length(title) FROM "{wi.schema}_adoption".dirty_issues WHERE id = 8')
        == 2000
    )
    wi.update_item(SYSTEM, 20, {"title": "From pywi"})
    assert wi.value("SELECT title FROM titles WHERE id = 20") == "From pywi"
    assert (
        wi.value("SELECT count(*) FROM pg_tables WHERE tablename ~ '^retired_(issues|epics)'") == 0
    )
    assert cli("status").exit_code == 0


def test_both_sides_write_and_each_sees_the_other(wi, connect, role):
    build_legacy(wi)
    wi.sql(f'GRANT ALL ON ALL TABLES IN SCHEMA public TO "{role["user"]}"')
    wi.sql(f'GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO "{role["user"]}"')
    adopt(wi, "finish")
    app = connect(**role)

    [(new, upvotes)] = app.sql(
        """INSERT INTO issues (iid, project_id, title, external_key, created_at)
           VALUES (71, 1, 'Legacy', 'k', now()) RETURNING id, upvotes_count"""
    )
    assert (wi.item_id(SYSTEM, "acme/api#71"), upvotes) == (new, 0)
    made = wi.create_item(SYSTEM, 11, "issue", "Native", {"milestone": "v1", "labels": ["own"]})
    assert made == new + 1
    assert app.sql("SELECT iid, milestone_id FROM issues WHERE id = %s FOR UPDATE", [made]) == [
        (72, 1)
    ]
    with pytest.raises(psycopg.errors.UniqueViolation):
        app.sql("INSERT INTO issues (iid, project_id, title) VALUES (72, 1, 'Twice')")

    app.sql("UPDATE issues SET state_id = 2, upvotes_count = 5 WHERE id = %s", [made])
    app.sql(
        "INSERT INTO label_links (label_id, target_id, target_type) VALUES (2, %s, 'Issue')", [made]
    )
    app.sql("INSERT INTO issue_assignees VALUES (%s, 2)", [made])
    app.sql("INSERT INTO issue_links (source_id, target_id) VALUES (%s, %s)", [made, new])
    app.sql(
        "INSERT INTO notes (noteable_type, noteable_id, note) VALUES ('Issue', %s, 'Hi')", [made]
    )
    epic = wi.create_item(SYSTEM, 1, "epic", "Native epic")
    old_id = app.value("SELECT id FROM epics WHERE title = 'Native epic'")
    app.sql("INSERT INTO epic_issues (epic_id, issue_id) VALUES (%s, %s)", [old_id, made])
    app.sql("UPDATE epics SET parent_id = 1, assignee_id = 2 WHERE id = %s", [old_id])
    expected = {"state": "closed", "labels": ["own", "ui"], "assignees": [2], "parent_id": epic}
    assert expected.items() <= wi.get_item(SYSTEM, made).items()
    assert wi.get_item(SYSTEM, epic)["parent_id"] == wi.adopted_item_id(SYSTEM, "epics", 1)
    assert [link.id for link in wi.list_links(SYSTEM, made)] == [new]
    assert [note.body for note in wi.list_notes(SYSTEM, made)] == ["Hi"]
    assert app.value("SELECT upvotes_count FROM issues WHERE id = %s", [made]) == 5
    app.sql("DELETE FROM label_links WHERE target_id = %s", [made])
    assert wi.get_item(SYSTEM, made)["labels"] == ["own"]

    app.sql("UPDATE requirements SET title = 'Retitled' WHERE id = 2")
    assert wi.get_item(SYSTEM, wi.adopted_item_id(SYSTEM, "requirements", 2))["title"] == "Retitled"
    app.sql("INSERT INTO requirements (iid, project_id, issue_id) VALUES (10, 1, %s)", [new])
    assert wi.adopted_item_id(SYSTEM, "requirements", 10, 11) == new

    wi.update_namespace(SYSTEM, 13, {"visibility": "private"})
    app.sql("UPDATE projects SET path = 'crew' WHERE id = 3")
    assert wi.sql("SELECT path, visibility::text FROM wi.namespaces WHERE id = 13") == [
        ("acme/crew", "private")
    ]
    app.sql("UPDATE project_features SET issues_access_level = 10 WHERE project_id = 4")
    assert wi.get_item(2, 14)["reference"] == "acme/off#14"
    with pytest.raises(errors.HierarchyRule):
        app.sql(
            "INSERT INTO work_item_parent_links (work_item_id, work_item_parent_id) VALUES (30, 31)"
        )

    with pytest.raises(psycopg.errors.ForeignKeyViolation):
        app.sql("INSERT INTO issue_search_data VALUES (1, 9999)")
    with pytest.raises(psycopg.errors.ForeignKeyViolation):
        app.sql("INSERT INTO epic_issues (epic_id, issue_id) VALUES (9999, 30)")
    app.sql("DELETE FROM epics WHERE id = %s", [old_id])
    app.sql("DELETE FROM issues WHERE id = 9")
    app.sql("DELETE FROM projects WHERE id = 2")
    assert app.column("SELECT issue_id FROM epic_issues ORDER BY 1") == [11, 16]
    assert app.column("SELECT issue_id FROM issue_search_data") == [20]
    assert app.column("SELECT id FROM issues WHERE id IN (9, 12)") == []
    assert wi.value("SELECT bool_and(convalidated) FROM pg_constraint")
    app.connection.close()


def test_of_two_updates_that_race_only_those_that_a_table_would_allow_succeed(wi, connect):
    build_legacy(wi)
    adopt(wi, "cutover")

    def race(first, second):
        one, two = connect("read committed"), connect()
        one.sql(first)
        waiting = blocked(two, two.column, second + " RETURNING id")
        one.commit()
        return waiting.result()

    versioned = (
        "UPDATE issues SET title = '{}', lock_version = 1 WHERE id = 20 AND lock_version = 0"
    )
    assert race(versioned.format("One"), versioned.format("Two")) == []
    weigh, retitle = (f"UPDATE issues SET {s} WHERE id = 21" for s in ("weight = 1", "title = 'T'"))
    assert race(weigh, retitle) == [21]
    assert wi.sql("SELECT title, weight FROM issues WHERE id IN (20, 21) ORDER BY id") == [
        ("One", None),
        ("T", 1),
    ]
    vote = "UPDATE issues SET upvotes_count = upvotes_count + 1 WHERE id = 22"
    with pytest.raises(psycopg.errors.SerializationFailure):
        race(vote, vote)
    assert race("DELETE FROM issues WHERE id = 23", weigh.replace("21", "23")) == []


def test_a_role_has_no_more_rights_on_a_view_than_it_had_on_the_table(wi, connect, role):
    build_legacy(wi)
    wi.sql(f'GRANT SELECT (id) ON issues TO "{role["user"]}"')
    wi.sql("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC")
    wi.sql("ALTER TABLE epics ENABLE ROW LEVEL SECURITY")
    adoption = adopt(wi, "verify")
    with pytest.raises(errors.InUse, match="row-level security"):
        adoption.cutover()
    wi.sql("ALTER TABLE epics DISABLE ROW LEVEL SECURITY")
    adoption.cutover()

    reader = connect(**role)
    assert reader.value("SELECT max(id) FROM issues") == 60
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        reader.sql("SELECT title FROM issues")
    with pytest.raises(errors.InUse, match="cut over"):
        adoption.abort()
    reader.connection.close()


@pytest.mark.parametrize("isolation", ["repeatable read", "serializable"])
def test_a_transaction_whose_snapshot_is_older_than_the_cutover_loses_nothing(
    wi, connect, isolation
):
    build_legacy(wi)
    adoption = adopt(wi, "verify")
    labeller, editor = connect(isolation), connect(isolation)
    labeller.sql("SELECT 1")
    editor.sql("SELECT 1")
    adoption.cutover()

    label = "INSERT INTO label_links (label_id, target_id, target_type) VALUES (2, 30, 'Issue')"
    edit = "UPDATE issues SET title = 'Edited' WHERE id = 30"

    def write(session, statement):
        session.sql(statement)
        session.commit()

    for session, statement in [(labeller, label), (editor, edit)]:
        with pytest.raises(psycopg.errors.SerializationFailure, match="cutover"):
            write(session, statement)
        session.rollback()
        write(session, statement)
    assert {"title": "Edited", "labels": ["ui"]}.items() <= wi.get_item(SYSTEM, 30).items()


def test_a_condition_inside_a_function_or_a_prepared_statement_is_not_passed_over(wi, connect):
    build_legacy(wi)
    adopt(wi, "cutover")
    weigh = "UPDATE issues SET weight = 1 WHERE id = {} AND state_id = 1"
    one, two = connect("read committed"), connect()
    two.sql(f"PREPARE weigh AS {weigh.format(21)}")

    for issue, statement in [
        (20, f"DO $$ BEGIN {weigh.format(20)}; END $$"),
        (21, "EXECUTE weigh"),
    ]:
        one.sql("UPDATE issues SET state_id = 2 WHERE id = %s", [issue])
        waiting = blocked(two, two.sql, statement)
        one.commit()
        with pytest.raises(psycopg.errors.SerializationFailure):
            waiting.result()


def test_an_open_write_to_a_view_does_not_hold_up_users_and_labels(wi, connect):
    build_legacy(wi)
    adopt(wi, "cutover")
    one, two = connect("read committed"), connect("read committed")
    for session, issue, project in [(one, 20, 1), (two, 13, 3)]:
        session.sql("INSERT INTO issue_assignees VALUES (%s, 1)", [issue])
        session.sql("UPDATE issues SET weight = 1 WHERE id = %s", [issue])
        session.sql("INSERT INTO labels (title, project_id) VALUES ('new', %s)", [project])

    committing = in_thread(one.commit)
    try:
        committing.result(timeout=5)
    finally:
        two.commit()
    assert wi.value("SELECT count(*) FROM wi.labels WHERE title = 'new'") == 2


@pytest.mark.parametrize("step", ["backfill", "finish"])
def test_a_restored_dump_goes_on_from_where_the_adoption_was(wi, blank, step):
    build_legacy(wi)
    adopt(wi, step)
    copy = blank(wi.schema)
    psql(copy.admin_dsn, run(program(wi.dsn, "pg_dump"), wi.admin_dsn))
    with psycopg.connect(copy.admin_dsn, autocommit=True) as connection:
        restored = Session(connection, copy)
        assert rows(restored, "issues") == rows(wi, "issues")
        restored.sql(f'SET ROLE "{wi.connection.info.user}"')
        if step == "backfill":
            adoption = Adoption(restored)
            assert adoption.verify() == 0
            assert adoption.cutover() == []
        new = restored.value(
            "INSERT INTO issues (iid, project_id, title) VALUES (71, 1, 'After') RETURNING id"
        )
        restored.sql("INSERT INTO epic_issues (epic_id, issue_id) VALUES (1, %s)", [new])
        epic = restored.adopted_item_id(SYSTEM, "epics", 1)
        assert restored.get_item(SYSTEM, new)["parent_id"] == epic
        assert restored.create_item(SYSTEM, 11, "issue", "Native") == new + 1
        assert restored.verify() == []


def test_a_cutover_by_another_role_than_the_owner_is_refused(wi, role):
    build_legacy(wi)
    adoption = adopt(wi, "verify")
    with psycopg.connect(wi.admin_dsn, autocommit=True) as admin:
        admin.execute(f'ALTER ROLE "{role["user"]}" SUPERUSER')
        admin.execute(f'SET ROLE "{role["user"]}"')
        with pytest.raises(errors.Forbidden, match="owner"):
            Adoption(Session(admin, wi)).cutover()

    assert adoption.cutover() == []


def test_a_statement_is_not_failed_by_its_own_changes(wi):
    build_legacy(wi)
    wi.sql("UPDATE issues SET duplicated_to_id = id + 1 - id % 2 * 2 WHERE id BETWEEN 40 AND 43")
    adopt(wi, "cutover")
    twice = """UPDATE issues SET upvotes_count = upvotes_count + 1 FROM generate_series(1, 2)
               WHERE id = 20 RETURNING upvotes_count"""
    with wi.connection.transaction(), wi.connection.transaction():
        assert [wi.column(twice), wi.column(twice)] == [[21], [22]]
    wi.sql("DO $$ BEGIN DELETE FROM issues WHERE id BETWEEN 40 AND 43; END $$")
    assert wi.column("SELECT id FROM issues WHERE id BETWEEN 39 AND 44 ORDER BY id") == [39, 44]


def test_a_view_that_groups_by_the_key_stops_the_cutover(wi):
    build_legacy(wi)
    wi.sql("CREATE VIEW grouped AS SELECT id, title FROM issues GROUP BY id")
    with pytest.raises(errors.InUse, match="grouped groups by the key of issues"):
        adopt(wi, "cutover")


def test_no_row_is_passed_over_for_what_its_own_transaction_did_to_it(wi, connect):
    build_legacy(wi)
    wi.sql("UPDATE issues SET milestone_id = 1, duplicated_to_id = 40 WHERE id IN (20, 21)")
    adopt(wi, "cutover")
    one, two = connect("read committed"), connect("read committed")
    versioned = """UPDATE issues SET weight = %s, lock_version = lock_version + 1
                   WHERE id = 20 AND lock_version = 0 RETURNING id"""

    one.sql("DELETE FROM issues WHERE id = 40")
    assert two.column(versioned, [2]) == [20]
    waiting = blocked(one, one.column, versioned, [1])
    two.commit()
    assert waiting.result() == []

    one.sql("UPDATE milestones SET title = 'v9' WHERE id = 1")
    bulk = "UPDATE issues SET weight = 5, lock_version = lock_version + 1 WHERE id IN (20, 21)"
    assert sorted(one.column(bulk + " RETURNING id")) == [20, 21]
    one.commit()
    for issue in (20, 21):
        assert {"weight": 5, "milestone": "v9"}.items() <= wi.get_item(SYSTEM, issue).items()
