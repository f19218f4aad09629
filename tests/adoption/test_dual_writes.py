import pytest

from pywi import PywiError, errors
from pywi.adoption import Adoption
from tests.support.legacy import GITLAB, adopt, build_legacy, not_on_citus, problems
from tests.support.maintenance import catch_up

pytestmark = not_on_citus
SYSTEM = -1


def test_legacy_writes_of_every_kind_arrive_as_they_commit(wi):
    build_legacy(wi)
    adoption = adopt(wi, "backfill")
    epic = wi.adopted_item_id(SYSTEM, "epics", 1)

    def after(statement, item, field):
        wi.sql(statement)
        assert wi.sql("SELECT kind, id, reason FROM wi.adoption_queue") == []
        return wi.get_item(SYSTEM, item)[field]

    assert after("UPDATE issues SET title = NULL WHERE id = 20", 20, "title") == "(no title)"
    assert after("UPDATE issues SET title = 'Named' WHERE id = 1", 1, "title") == "Named"
    assert ("items", "issues", 1, "title") not in problems(wi)
    assert after("UPDATE labels SET title = 'ux' WHERE id = 2", 9, "labels") == ["bug", "ux"]
    assert after("UPDATE milestones SET title = 'v9' WHERE id = 1", 9, "milestone") == "v9"
    assert after("DELETE FROM milestones WHERE id = 1", 9, "milestone") is None
    assert after("TRUNCATE issue_assignees", 9, "assignees") == []
    assert after("UPDATE epics SET confidential = true WHERE id = 1", 9, "parent_id") is None
    assert after("UPDATE epics SET confidential = false WHERE id = 1", 9, "parent_id") == epic
    assert after("UPDATE issues SET issue_type = 0 WHERE id = 5", 5, "weight") == 3
    assert after("DELETE FROM issues WHERE id = 50", 9, "moved_to_id") is None
    reused = "INSERT INTO issues (id, iid, project_id, title) VALUES (90, 50, 1, 'Again')"
    assert after(reused, 90, "reference") == "acme/api#50"
    moved = "UPDATE projects SET namespace_id = 6 WHERE id = 1"
    assert after(moved, 9, "reference") == "bob/api#9"
    wi.sql("UPDATE requirements SET issue_id = 21 WHERE id = 2")
    wi.sql("DELETE FROM projects WHERE id = 3")
    wi.sql("UPDATE project_features SET issues_access_level = 20 WHERE project_id = 4")
    wi.sql("DELETE FROM users WHERE id = 1")

    assert wi.sql("SELECT kind, id, reason FROM wi.adoption_queue") == []
    assert wi.column("SELECT id FROM wi.work_items ORDER BY id") == wi.column(
        "SELECT id FROM issues ORDER BY id"
    )
    assert adoption.verify() == 0, adoption.status()["differences"]


def test_a_row_that_the_backfill_has_not_reached_is_copied_with_its_parent(wi):
    build_legacy(wi)
    adopt(wi, "start")
    wi.sql("INSERT INTO epic_issues (epic_id, issue_id) VALUES (2, 30)")
    assert wi.get_item(SYSTEM, 30)["parent_id"] == wi.adopted_item_id(SYSTEM, "epics", 2)
    with pytest.raises(errors.InUse, match="only writer"):
        wi.update_item(SYSTEM, 30, {"title": "Too early"})
    with pytest.raises(errors.InUse, match="only writer"):
        wi.create_custom_field(SYSTEM, 1, "Team", "text")


def test_a_write_that_pywi_cannot_follow_yet_commits_and_is_followed_later(wi, connect, isolation):
    build_legacy(wi)
    adopt(wi, "backfill")
    holder, application = connect("read committed"), connect(isolation)
    holder.sql("SELECT FROM wi.work_items WHERE id = 20 FOR UPDATE")
    application.sql("UPDATE issues SET title = 'Later' WHERE id = 20")
    application.commit()
    holder.rollback()

    assert wi.get_item(SYSTEM, 20)["title"] == "Issue 20"
    catch_up(wi)
    assert wi.get_item(SYSTEM, 20)["title"] == "Later"


def test_the_cutover_needs_a_verify_that_found_no_difference(wi):
    build_legacy(wi)
    adoption = adopt(wi, "backfill")
    with wi.connection.transaction():
        wi.sql("ALTER TABLE issues DISABLE TRIGGER USER")
        wi.sql("UPDATE issues SET weight = 8 WHERE id = 20")
        wi.sql("DELETE FROM issues WHERE id = 21")

    assert adoption.verify() == 2
    assert wi.sql("SELECT id, name, legacy, pywi FROM wi.adoption_differences ORDER BY id") == [
        (20, "weight", 8, None),
        (21, "(row)", False, True),
    ]
    with pytest.raises(errors.InUse, match="backfilled"):
        adoption.cutover()
    assert adoption.verify() == 0
    with pytest.raises(errors.InUse, match=r"trigger on public\.issues is missing or disabled"):
        adoption.cutover()


def test_start_gives_way_to_a_long_transaction(wi, connect):
    build_legacy(wi)
    connect("read committed").sql("UPDATE issues SET weight = 1 WHERE id = 20")
    with pytest.raises(PywiError, match="stayed busy"):
        Adoption(wi, patience=0).start(GITLAB)
    assert Adoption(wi).status()["phase"] == "not_started"


def test_abort_leaves_the_legacy_database_as_it_was_and_the_install_ready(wi, cli):
    build_legacy(wi)

    def legacy():
        tables = wi.column("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")
        return [
            wi.column("SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' ORDER BY 1"),
            wi.column("SELECT pg_get_triggerdef(oid) FROM pg_trigger ORDER BY 1"),
            wi.column("SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1"),
            [wi.column(f"SELECT t::text FROM {table} t ORDER BY 1") for table in tables],
        ]

    before = legacy()
    adopt(wi, "verify")
    for _ in range(2):
        assert cli("adopt", "abort").exit_code == 0
    assert legacy() == before
    assert wi.value("SELECT count(*) FROM wi.work_items") == 0
    assert cli("status").exit_code == 0
    adopt(wi, "verify")


def test_a_write_whose_snapshot_is_older_than_the_start_is_followed_later(wi, connect):
    build_legacy(wi)
    application = connect("repeatable read")
    application.sql("SELECT 1")
    Adoption(wi).start(GITLAB)
    application.sql("UPDATE issues SET title = 'Early' WHERE id = 20")
    application.commit()
    catch_up(wi)
    assert wi.get_item(SYSTEM, 20)["title"] == "Early"


def test_immediate_constraints_make_the_same_copy_earlier(wi):
    build_legacy(wi)
    adoption = adopt(wi, "verify")
    member = 2
    for title, project in [("v8", 3), ("v9", 5)]:
        with wi.connection.transaction():
            wi.sql("SET CONSTRAINTS ALL IMMEDIATE")
            wi.sql("UPDATE milestones SET title = %s WHERE id = 1", [title])
            assert wi.get_item(SYSTEM, 9)["milestone"] == title
            assert wi.get_item(member, 10 + project)
            wi.sql("UPDATE projects SET hidden = true WHERE id = %s", [project])
        with pytest.raises(errors.NotFound):
            wi.get_item(member, 10 + project)
        adoption.cutover()


def test_lastval_stays_the_id_that_the_application_drew(wi, connect, role):
    build_legacy(wi)
    for kind in ("TABLES", "SEQUENCES"):
        wi.sql(f'GRANT ALL ON ALL {kind} IN SCHEMA public TO "{role["user"]}"')
    adoption = adopt(wi, "verify")
    app = connect(**role)
    for number in (71, 72):
        for insert in [
            f"INSERT INTO issues (iid, project_id, title) VALUES ({number}, 1, 'New')",
            f"INSERT INTO labels (project_id, title) VALUES (1, 'New {number}')",
        ]:
            new = app.value(insert + " RETURNING id")
            app.sql("UPDATE issues SET weight = coalesce(weight, 0) + 1 WHERE id = 20")
            assert app.value("SELECT lastval()") == new
        adoption.cutover()
    app.connection.close()


def test_a_transaction_that_gave_up_on_a_lock_copies_nothing_more(wi, connect):
    build_legacy(wi)
    adopt(wi, "backfill")
    holder = connect("read committed")
    holder.sql("SELECT FROM wi.work_items WHERE id = 20 FOR UPDATE")
    with wi.connection.transaction():
        wi.sql("SET CONSTRAINTS ALL IMMEDIATE")
        for issue in (20, 21):
            wi.sql("UPDATE issues SET weight = 7 WHERE id = %s", [issue])
    holder.rollback()
    assert wi.column("SELECT id FROM wi.adoption_queue ORDER BY id") == [20, 21]
    catch_up(wi)
    assert wi.get_item(SYSTEM, 21)["weight"] == 7
