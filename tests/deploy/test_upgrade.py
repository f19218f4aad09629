"""The mechanics of upgrades, on a small made-up engine and its made-up next versions."""

import psycopg
import pytest

from pywi import PywiError
from pywi.deploy import scripts
from pywi.deploy.install import install, preview
from pywi.deploy.plan import Plan
from pywi.deploy.state import read_installed
from tests.support import blocked, in_thread, together
from tests.support.releases import SKELETON, definitions, psql, release

SCHEMA = "Toy-1"
ONE = {
    "migrations/0001_a.sql": """
        CREATE TABLE wi.things (id int PRIMARY KEY, size int, old text);""",
    "functions/add.sql": """
        CREATE FUNCTION wi.add(id int) RETURNS int LANGUAGE plpgsql AS $$
        BEGIN
            INSERT INTO wi.things (id, size) VALUES (add.id, 1);
            RETURN wi._double(id);
        END $$;
        COMMENT ON FUNCTION wi.add IS 'Adds.';""",
    "functions/double.sql": """
        CREATE FUNCTION wi._double(n int) RETURNS int LANGUAGE plpgsql
        AS $$ BEGIN RETURN 2 * n; END $$;""",
    "functions/total.sql": """
        CREATE FUNCTION wi.total() RETURNS bigint LANGUAGE sql STABLE
        AS $$ SELECT sum(size) FROM wi.things $$;""",
    "functions/largest.sql": """
        CREATE FUNCTION wi.largest() RETURNS SETOF wi.sizes LANGUAGE sql STABLE
        AS $$ SELECT * FROM wi.sizes $$;""",
    "views/sizes.sql": "CREATE VIEW wi.sizes AS SELECT id, size, old FROM wi.things;",
    "views/everything.sql": "CREATE VIEW wi.everything AS SELECT * FROM wi.things;",
    "triggers/things.sql": """
        CREATE FUNCTION wi._fire() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
        CREATE TRIGGER fire BEFORE UPDATE OF size ON wi.things
        FOR EACH ROW EXECUTE FUNCTION wi._fire();""",
}
NEW_COLUMN = {"migrations/0002_b.sql": "ALTER TABLE wi.things ADD color text"}
NO_HELPER = {
    "functions/add.sql": ONE["functions/add.sql"].replace("wi._double(id)", "id + id"),
    "functions/double.sql": None,
}
NEW_ARGUMENT = {
    "functions/total.sql": ONE["functions/total.sql"].replace("total()", "total(a int DEFAULT 0)")
}
LOST_COLUMN = {
    "migrations/0002_b.sql": "ALTER TABLE wi.things DROP old, ALTER size TYPE bigint",
    "views/sizes.sql": "CREATE VIEW wi.sizes AS SELECT id, size FROM wi.things;",
    "functions/total.sql": ONE["functions/total.sql"].replace("sum(size)", "sum(size)::bigint"),
}
ONLINE = NEW_COLUMN | {
    "migrations/0003_c.sql": "ALTER TABLE wi.things ADD CONSTRAINT small CHECK (size < 9)"
    " NOT VALID",
    "migrations/0004_d.online.sql": """
        UPDATE wi.things SET color = 'red'
        WHERE id IN (SELECT id FROM wi.things WHERE color IS NULL LIMIT 2);
        CREATE INDEX CONCURRENTLY things_color ON wi.things (color);
        ALTER TABLE wi.things VALIDATE CONSTRAINT small;""",
}
NEXT_VERSIONS = {
    "a new column": NEW_COLUMN,
    "obsolete code": NO_HELPER | {"triggers/things.sql": None, "views/everything.sql": None},
    "a defaulted argument": NEW_ARGUMENT,
    "a dropped and a retyped column": LOST_COLUMN,
    "online work": ONLINE,
    "online work that a migration needs": ONLINE
    | {"migrations/0005_e.sql": "ALTER TABLE wi.things ALTER color SET NOT NULL"},
    "a changed trigger, result and comment": {
        "triggers/things.sql": ONE["triggers/things.sql"].replace("OF size", ""),
        "functions/total.sql": ONE["functions/total.sql"].replace("bigint", "numeric"),
        "functions/add.sql": ONE["functions/add.sql"].split("COMMENT")[0],
    },
}


def plan(files=None, version=None):
    version = version or ("2" if files else "1")
    return Plan(SCHEMA, release=release(version, ONE | (files or {}), only=SKELETON))


@pytest.fixture
def db(blank):
    session = blank(SCHEMA)
    install(session.connection, plan())
    session.sql("SELECT wi.add(n) FROM generate_series(1, 5) n; CREATE SCHEMA mine")
    return session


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


def test_grants_survive_and_extend_to_new_functions(db, login, another):
    writer, reader, reporter = login(), login(), login()
    db.call("_grant", writer["user"], False)
    db.call("_grant", reader["user"], True)
    db.sql(f"GRANT USAGE ON SCHEMA wi TO {reporter['user']}")
    db.sql(f"GRANT SELECT (id, old) ON wi.sizes TO {reporter['user']}")
    new = """CREATE FUNCTION wi.look() RETURNS int LANGUAGE sql STABLE AS $$ SELECT 1 $$;
             CREATE FUNCTION wi.touch() RETURNS int LANGUAGE sql AS $$ SELECT 2 $$;"""
    total = LOST_COLUMN["functions/total.sql"].replace("total()", "total(a int DEFAULT 0)")
    install(
        db.connection, plan(LOST_COLUMN | {"functions/new.sql": new, "functions/total.sql": total})
    )

    def callable_by(role):
        query = """SELECT proname FROM pg_proc WHERE pronamespace = 'wi'::regnamespace
                   AND has_function_privilege(%s, oid, 'EXECUTE')"""
        return set(db.column(query, [role["user"]]))

    assert callable_by(writer) == {"add", "largest", "look", "total", "touch"}
    assert callable_by(reader) == {"largest", "look", "total"}
    assert callable_by(reporter) == set()
    assert len(another(db, **reporter).sql("SELECT id FROM wi.sizes")) == 5
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        another(db, **reporter).sql("SELECT size FROM wi.sizes")


@pytest.mark.parametrize("files", [NEW_ARGUMENT, LOST_COLUMN], ids=["function", "view"])
def test_users_views_survive_with_their_options_comments_and_exact_rights(db, login, files):
    db.sql(f"""
        CREATE VIEW mine.report WITH (security_barrier) AS SELECT id, wi.total() FROM wi.sizes;
        CREATE VIEW mine.summary AS SELECT max(total) FROM mine.report;
        CREATE FUNCTION mine.one(s wi.sizes) RETURNS int LANGUAGE sql AS 'SELECT s.id';
        COMMENT ON VIEW mine.report IS 'Mine'; COMMENT ON COLUMN mine.report.id IS 'It''s';
        GRANT SELECT ON mine.report TO {login()["user"]} WITH GRANT OPTION;
        ALTER DEFAULT PRIVILEGES IN SCHEMA mine GRANT SELECT ON TABLES TO PUBLIC""")

    def mine():
        return [line for line in definitions(db.dsn) if "mine." in line]

    before = mine()
    install(db.connection, plan(files))
    assert mine() == before
    assert db.value("TABLE mine.summary") == 5


@pytest.mark.parametrize(
    ("sql", "by_admin", "message"),
    [
        ("CREATE VIEW mine.v AS SELECT old FROM wi.sizes", False, "view mine.v does not fit"),
        (
            "CREATE MATERIALIZED VIEW mine.v AS TABLE wi.sizes",
            False,
            "materialized view mine.v dep",
        ),
        ("CREATE VIEW mine.v AS SELECT id FROM wi.sizes", True, "view mine.v must be rebuilt"),
    ],
)
def test_an_object_that_cannot_be_kept_stops_the_upgrade(db, another, sql, by_admin, message):
    (another(db, db.admin_dsn) if by_admin else db).sql(sql)
    before = definitions(db.admin_dsn)
    with pytest.raises(psycopg.Error, match=message):
        install(db.connection, plan(LOST_COLUMN))
    assert definitions(db.admin_dsn) == before


def test_another_roles_view_is_no_obstacle_to_a_view_that_only_grows(db, another):
    admin = another(db, db.admin_dsn)
    admin.sql("CREATE VIEW mine.v AS SELECT id FROM wi.everything")
    install(db.connection, plan(NEW_COLUMN))
    assert admin.value("SELECT count(color) + count(*) FROM mine.v, wi.everything") == 25


def test_obsolete_code_stays_while_a_users_view_needs_it(db):
    db.sql("CREATE VIEW mine.v AS SELECT wi._double(2)")
    assert install(db.connection, plan(NO_HELPER)).kept == ["function _double"]
    assert db.value("TABLE mine.v") == 4
    db.sql("DROP VIEW mine.v")
    assert install(db.connection, plan(NO_HELPER)).kept == []
    assert db.value("SELECT count(*) FROM pg_proc WHERE proname = '_double'") == 0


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
