"""The mechanics of upgrades, on a small made-up engine and its made-up next versions."""

import subprocess

import psycopg
import pytest

from pywi import PywiError
from pywi.deploy import scripts
from pywi.deploy.install import install, preview
from pywi.deploy.state import read_installed
from tests.support import blocked, in_thread, together
from tests.support.releases import definitions, program, psql
from tests.support.toy import NEW_COLUMN, NEXT_VERSIONS, NO_HELPER, ONLINE, SCHEMA, plan


@pytest.mark.parametrize("how", ["installer", "script"])
@pytest.mark.parametrize("change", NEXT_VERSIONS)
def test_an_upgraded_catalogue_equals_a_fresh_one(db, blank, change, how):
    two = plan(NEXT_VERSIONS[change])
    if how == "installer":
        install(db.connection, two)
    else:
        psql(db.dsn, scripts.upgrade_script(two, preview(db.connection, two)))
    fresh = blank(SCHEMA)
    install(fresh.connection, two)
    fresh.sql("CREATE SCHEMA mine")
    assert definitions(db.dsn) == definitions(fresh.dsn)
    assert read_installed(db.connection, SCHEMA) == read_installed(fresh.connection, SCHEMA)
    assert db.total() == 5


def test_only_changed_code_is_replaced(db):
    versions = "SELECT proname, xmin::text FROM pg_proc WHERE pronamespace = 'wi'::regnamespace"
    before = set(db.sql(versions))
    install(db.connection, plan(NO_HELPER))
    assert {name for name, _ in before - set(db.sql(versions))} == {"add", "_double"}


def test_a_preview_names_each_change_and_its_lock_and_changes_nothing(db):
    before = definitions(db.dsn)
    changes = preview(db.connection, plan(ONLINE | NO_HELPER))
    exclusive = {"things": "ACCESS EXCLUSIVE", "schema_versions": "ACCESS EXCLUSIVE"}
    assert {(c.action, c.subject): (c.locks, c.after_commit) for c in changes.listed()} == {
        ("apply", "migration 0002_b"): (exclusive, False),
        ("apply", "migration 0003_c"): (exclusive, False),
        ("apply", "migration 0004_d.online"): ({}, True),
        ("replace", "function add"): ({}, False),
        ("refresh", "view everything"): ({"schema_versions": "ACCESS EXCLUSIVE"}, False),
        ("drop", "function _double"): ({}, True),
    }
    assert definitions(db.dsn) == before


def test_a_newer_schema_and_an_altered_migration_are_refused(db):
    install(db.connection, plan(NEW_COLUMN))
    altered = {"migrations/0002_b.sql": "ALTER TABLE wi.things ADD colour text"}
    for older, message in [
        (plan(), "holds pywi 2, which is newer than 1"),
        (plan(version="2"), "it has migration 0002_b"),
        (plan(altered), "0002_b was altered"),
    ]:
        with pytest.raises(PywiError, match=message):
            install(db.connection, older)
    reworded = {"migrations/0002_b.sql": "-- Why.\nALTER TABLE wi.things\n  ADD color text;"}
    assert install(db.connection, plan(reworded)).changes == []


def test_a_script_refuses_a_database_that_it_was_not_written_for(db):
    script = scripts.upgrade_script(plan(NO_HELPER), preview(db.connection, plan(NO_HELPER)))
    install(db.connection, plan(NEW_COLUMN))
    with pytest.raises(AssertionError, match="written for another build"):
        psql(db.dsn, script)


def test_a_call_under_way_can_finish_with_the_code_that_the_upgrade_removes(db, another):
    holder, caller = another(db, autocommit=False), another(db)
    holder.sql("INSERT INTO wi.things (id) VALUES (7)")
    call = blocked(caller, caller.add, 7)
    assert install(db.connection, plan(NO_HELPER), patience=0.2).kept == ["function _double"]
    holder.rollback()
    assert call.result() == 14


def having_given_way(db, observer, next_plan):
    """Starts an upgrade, and returns its Future once it has missed a lock and paused."""
    pid = db.connection.info.backend_pid
    upgrade = in_thread(install, db.connection, next_plan)
    while (
        observer.value("SELECT wait_event FROM pg_stat_activity WHERE pid = %s", [pid]) != "PgSleep"
    ):
        assert not upgrade.done(), upgrade.result()
    return upgrade


def test_an_idle_transaction_delays_the_upgrade_but_not_the_application(db, another):
    idle, app, two = another(db, autocommit=False), another(db), plan(NEW_COLUMN)
    idle.add(6)
    with pytest.raises(
        psycopg.errors.LockNotAvailable, match=str(idle.connection.info.backend_pid)
    ):
        install(db.connection, two, patience=0)

    upgrade = having_given_way(db, another(db), two)
    assert (app.add(7), idle.add(8), upgrade.done()) == (14, 16, False)
    # It has given way, and does not queue again while the idle transaction lasts.
    app.sql("SET lock_timeout = '1ms'")
    for _ in range(10):
        app.sql("SELECT wi.total(), pg_sleep(0.05)")
    idle.commit()
    assert upgrade.result().previous == "1"


def test_the_upgrade_never_waits_for_a_second_lock(db, another):
    app = another(db, autocommit=False)
    app.sql("SELECT FROM wi.things")
    upgrade = having_given_way(db, another(db), plan(NEW_COLUMN))
    # The other way round from every call: an upgrade that held the gate and waited would deadlock.
    app.total()
    app.commit()
    assert upgrade.result().previous == "1"


def test_five_upgraders_at_once_apply_it_once(db, another):
    two, sessions = plan(ONLINE | NO_HELPER), [another(db) for _ in range(5)]
    together(*(lambda s=s: install(s.connection, two) for s in sessions))
    assert db.column("SELECT version FROM wi.schema_versions ORDER BY id") == ["1", "2"]
    assert preview(db.connection, two).listed() == []


def test_an_interrupted_index_build_resumes(db, another, blank):
    old_snapshot, two = another(db, autocommit=False), plan(ONLINE)
    old_snapshot.sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    upgrade = blocked(db, install, db.connection, two)
    assert another(db).add(6) == 12
    db.connection.cancel_safe()
    with pytest.raises(psycopg.errors.QueryCanceled):
        upgrade.result()
    old_snapshot.rollback()
    halfway = read_installed(db.connection, SCHEMA)
    assert (halfway.unfinished, halfway.invalid_indexes) == (["0004_d.online"], ["things_color"])

    install(another(db).connection, two)
    fresh = blank(SCHEMA)
    install(fresh.connection, two)
    assert read_installed(db.connection, SCHEMA) == read_installed(fresh.connection, SCHEMA)
    assert db.column("SELECT DISTINCT color FROM wi.things") == ["red"]


def test_installing_repairs_code_but_hides_no_other_drift(db):
    db.sql("""
        CREATE OR REPLACE FUNCTION wi._double(n int) RETURNS int LANGUAGE sql AS 'SELECT 0';
        DROP VIEW wi.everything;
        ALTER TABLE wi.things DISABLE TRIGGER fire, DROP CONSTRAINT things_pkey""")
    install(db.connection, plan(NEW_COLUMN))
    assert db.add(6) == 12
    assert read_installed(db.connection, SCHEMA).drift == {
        "constraint things_pkey on things": "missing",
        "index things_pkey": "missing",
    }


def test_a_script_that_fails_does_not_go_on_to_what_follows_its_transaction(db):
    two = plan(NEW_COLUMN | NO_HELPER)
    script = scripts.upgrade_script(two, preview(db.connection, two))
    db.sql("ALTER TABLE wi.things ADD color text")
    careless = [program(db.dsn, "psql"), "-Xq", "-d", db.dsn]
    result = subprocess.run(careless, input=script, capture_output=True, text=True)
    assert db.add(6) == 12
    assert (result.returncode, "already exists" in result.stderr) == (3, True)


def test_open_sessions_go_on_working_when_a_type_is_rebuilt(blank, another):
    def with_pair(version, columns):
        code = f"""
            CREATE TYPE wi._pair AS ({columns});
            CREATE FUNCTION wi.declared() RETURNS int LANGUAGE plpgsql AS $$
            DECLARE v wi._pair[] := '{{}}';
            BEGIN RETURN cardinality(v || NULL::wi._pair); END $$;
            CREATE FUNCTION wi.converted() RETURNS int LANGUAGE plpgsql AS $$
            BEGIN RETURN (jsonb_populate_record(NULL::wi._pair, '{{"a": 7}}')).a; END $$;"""
        return plan({"functions/pair.sql": code}, version)

    db = blank(SCHEMA)
    install(db.connection, with_pair("1", "a int"))
    app = another(db)
    assert (app.declared(), app.converted()) == (1, 7)
    install(db.connection, with_pair("2", "b text, a int"))
    assert (app.declared(), app.converted()) == (1, 7)


def test_a_release_that_changes_only_seeds_is_not_taken_for_up_to_date(db):
    two = plan({"seeds/x.sql": "SELECT wi.add(6)"}, version="1")
    assert [(c.action, c.subject) for c in preview(db.connection, two).listed()] == [
        ("apply", "seeds")
    ]
    install(db.connection, two)
    assert (db.total(), preview(db.connection, two).listed()) == (6, [])
