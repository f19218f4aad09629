"""What an upgrade does with its users' grants, views and functions."""

import psycopg
import pytest

from pywi import PywiError
from pywi.deploy import scripts
from pywi.deploy.install import install, preview
from pywi.deploy.state import read_installed
from tests.support.releases import definitions, psql
from tests.support.toy import LOST_COLUMN, NEW_ARGUMENT, NEW_COLUMN, NO_HELPER, SCHEMA, plan

NEW_FUNCTIONS = {
    "functions/new.sql": """
        CREATE FUNCTION wi.look() RETURNS int LANGUAGE sql STABLE AS $$ SELECT 1 $$;
        CREATE FUNCTION wi.touch() RETURNS int LANGUAGE sql AS $$ SELECT 2 $$;"""
}


def callable_by(db, role):
    query = """SELECT proname FROM pg_proc WHERE pronamespace = 'wi'::regnamespace
               AND has_function_privilege(%s, oid, 'EXECUTE')"""
    return set(db.column(query, [role]))


def test_grants_survive_and_extend_to_new_functions(db, login, another):
    writer, reader, reporter = login(), login(), login()
    db.call("_grant", writer["user"], False)
    db.call("_grant", reader["user"], True)
    db.sql(f"GRANT USAGE ON SCHEMA wi TO {reporter['user']}")
    db.sql(f"GRANT SELECT (id, old) ON wi.sizes TO {reporter['user']}")
    total = LOST_COLUMN["functions/total.sql"].replace("total()", "total(a int DEFAULT 0)")
    install(db.connection, plan(LOST_COLUMN | NEW_FUNCTIONS | {"functions/total.sql": total}))

    assert callable_by(db, writer["user"]) == {"add", "largest", "look", "total", "touch"}
    assert callable_by(db, reader["user"]) == {"largest", "look", "total"}
    assert callable_by(db, reporter["user"]) == set()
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


@pytest.mark.parametrize("how", ["installer", "script"])
def test_what_a_superuser_upgrades_still_belongs_to_the_installs_owner(db, another, how):
    admin = another(db, db.admin_dsn)
    admin.sql("CREATE VIEW mine.v AS SELECT id FROM wi.sizes")
    table = {"migrations/0003_c.sql": "CREATE TABLE wi.more (id bigserial PRIMARY KEY)"}
    two = plan(LOST_COLUMN | NEW_FUNCTIONS | table)
    if how == "installer":
        install(admin.connection, two)
    else:
        psql(db.admin_dsn, scripts.upgrade_script(two, preview(admin.connection, two)))
    assert admin.column("""
        SELECT proowner::regrole::text FROM pg_proc WHERE pronamespace = 'wi'::regnamespace
        UNION SELECT relowner::regrole::text FROM pg_class WHERE relnamespace = 'wi'::regnamespace
        """) == [db.connection.info.user]
    assert admin.value("SELECT viewowner = current_user FROM pg_views WHERE viewname = 'v'")
    assert admin.value("SELECT current_user = session_user")


def test_a_role_that_is_not_the_owner_is_told_who_is(db, login, another):
    with pytest.raises(psycopg.Error, match=f"belongs to role {db.connection.info.user}"):
        install(another(db, **login()).connection, plan(NEW_COLUMN))


def test_a_users_objects_in_the_schema_keep_their_rights_and_stay_the_users(db, login):
    app = login()["user"]
    db.call("_grant", app, False)
    db.sql("""
        CREATE FUNCTION wi.open() RETURNS int LANGUAGE sql STABLE RETURN 1;
        CREATE FUNCTION wi.secret() RETURNS int LANGUAGE sql STABLE RETURN 2;
        REVOKE ALL ON FUNCTION wi.secret FROM PUBLIC;
        CREATE VIEW wi.report AS SELECT size FROM wi.sizes;
        CREATE INDEX my_sizes ON wi.things (id) WHERE size > 0""")
    install(db.connection, plan(LOST_COLUMN | NEW_FUNCTIONS))
    assert callable_by(db, "public") == {"open"}
    assert callable_by(db, app) == {"add", "largest", "look", "open", "total", "touch"}
    installed = read_installed(db.connection, SCHEMA)
    assert installed.catalog.keys() - installed.manifest.keys() == {
        "function open",
        "function secret",
        "index my_sizes",
        "view report",
    }


@pytest.mark.parametrize(
    ("signature", "message"), [("look()", "is not pywi's"), ("total(a text)", "an overload")]
)
def test_a_users_function_with_the_name_of_one_of_ours_is_not_overwritten(db, signature, message):
    db.sql(f"CREATE FUNCTION wi.{signature} RETURNS int LANGUAGE sql RETURN 42")
    before = definitions(db.dsn)
    with pytest.raises((PywiError, psycopg.Error), match=message):
        install(db.connection, plan(NEW_FUNCTIONS))
    assert definitions(db.dsn) == before


def test_an_upgrade_widens_no_grant(db, login):
    narrowed, reader = login()["user"], login()["user"]
    install(db.connection, plan(NEW_FUNCTIONS))
    db.call("_grant", narrowed, False)
    db.call("_grant", reader, True)
    db.sql(f"REVOKE ALL ON FUNCTION wi.touch FROM {narrowed}")
    assert dict(db.sql("SELECT grantee::text, read_only FROM wi._grantees()")) == {
        narrowed: False,
        reader: True,
    }
    now_writes = NEW_FUNCTIONS["functions/new.sql"].replace("STABLE", "")
    install(db.connection, plan({"functions/new.sql": now_writes}, version="3"))
    assert callable_by(db, narrowed) == {"add", "largest", "look", "total"}
    assert callable_by(db, reader) == {"largest", "total"}


def test_defaults_of_views_and_functions_that_rely_on_a_search_path_survive(db):
    db.sql("""
        SET search_path = mine;
        CREATE VIEW v AS SELECT id FROM wi.sizes;
        ALTER VIEW v ALTER id SET DEFAULT 9;
        CREATE FUNCTION f(s wi.sizes) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM v'""")
    install(db.connection, plan(LOST_COLUMN))
    assert db.value("INSERT INTO v DEFAULT VALUES RETURNING id") == 9
    assert db.value("SELECT f(NULL)") == 6


def test_a_trigger_that_the_engine_attached_while_running_survives(db):
    # As an adoption does: it is in the manifest, and in no release.
    before = db.value("SELECT wi._catalog()::text")
    db.sql("CREATE TRIGGER guard AFTER UPDATE OF size ON wi.things EXECUTE FUNCTION wi._fire()")
    db.sql("SELECT wi._record_objects(%s::jsonb, '{}')", [before])
    install(db.connection, plan(LOST_COLUMN))
    installed = read_installed(db.connection, SCHEMA)
    assert "trigger guard on things" in installed.manifest
    assert installed.drift == {}
