"""These need `--citus DSN`: a coordinator with two workers."""

import secrets
from contextlib import ExitStack

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from pywi.deploy.install import install
from pywi.deploy.plan import Plan
from pywi.pytest_plugin import Install
from tests.support import Session
from tests.support.organisation import SYSTEM, organisation
from tests.support.releases import NEXT_VERSION, release
from tests.support.traffic import writers

PLACES = """SELECT DISTINCT s.nodename, s.nodeport FROM citus_shards s
            JOIN pg_class c ON c.oid = s.table_name AND c.relnamespace = 'wi'::regnamespace"""


@pytest.fixture
def new_org(citus_dsn, cli):
    """Installs into a new schema with the command line, and returns a session on it."""
    with ExitStack() as stack:
        connection = stack.enter_context(psycopg.connect(citus_dsn, autocommit=True))

        def make():
            schema = f"org_{secrets.token_hex(4)}"
            stack.callback(connection.execute, f'DROP SCHEMA IF EXISTS "{schema}" CASCADE')
            result = cli("install", "--citus", "--dsn", citus_dsn, "--schema", schema)
            assert result.exit_code == 0, result.output
            return Session(connection, Install(citus_dsn, schema, citus_dsn))

        yield make


def test_citus_is_refused_where_the_extension_is_missing(blank, cli):
    db = blank()
    assert "needs the citus extension" in cli("install", "--citus", "--dsn", db.dsn).output


def test_a_missing_setting_is_named_before_anything_changes(citus_dsn, cli):
    dsn = make_conninfo(citus_dsn, options="-c citus.enable_unsafe_triggers=off")
    result = cli("install", "--citus", "--dsn", dsn, "--schema", "never")
    assert "needs citus.enable_unsafe_triggers = on on the coordinator" in result.output
    assert "no quotes" in cli("install", "--citus", "--dsn", citus_dsn, "--schema", "A-1").output
    with psycopg.connect(citus_dsn) as connection:
        assert connection.execute("SELECT to_regnamespace('never')").fetchone() == (None,)


def test_each_organization_lives_on_one_worker_closed_to_public(new_org, cli, citus_dsn):
    first, second = new_org(), new_org()
    [here], [there] = first.sql(PLACES), second.sql(PLACES)
    assert here != there
    assert first.create_namespace(SYSTEM, "acme")
    assert second.create_namespace(SYSTEM, "acme")
    open_functions = f"""
        SELECT count(*) FROM pg_proc WHERE has_function_privilege('public', oid, 'EXECUTE')
        AND pronamespace = '"{first.schema}"'::regnamespace"""
    assert set(
        first.column("SELECT result FROM run_command_on_all_nodes(%s)", [open_functions])
    ) == {"0"}

    upgraded = cli("install", "--all", "--dsn", citus_dsn).output
    assert all(f'"{org.schema}" is up to date' in upgraded for org in (first, second))
    target = ["--dsn", citus_dsn, "--schema", first.schema]
    assert "(citus install)" in cli("status", *target).output
    assert cli("uninstall", "--yes", *target).exit_code == 0
    assert second.namespace_id(SYSTEM, "acme")


def test_dates_reach_the_worker_whatever_the_sessions_style(citus_install, another):
    place = citus_install.fresh()
    db = another(place)
    db.sql("SET DateStyle = 'SQL, DMY'")
    db.define_usage_event(SYSTEM, "seen")
    db.sql("SELECT wi.track('seen', 7, '2024-03-05T12:00Z')")
    db.sql("SET DateStyle = 'ISO, MDY'")
    assert db.value("SELECT wi.unique_users('seen', '2024-03-05', '2024-03-05')") == 1


def test_an_organization_moves_between_workers_under_writes_and_loses_nothing(new_org):
    db = new_org()
    org = organisation(db)
    [home] = db.sql(PLACES)
    [away, *_] = set(db.sql("SELECT * FROM citus_get_active_worker_nodes()")) - {home}
    move = "SELECT citus_schema_move('wi'::regnamespace, %s, %s::integer, 'force_logical')"
    with writers(db.dsn, db.schema, org) as traffic:
        db.sql(move, away)
    assert traffic.errors == []
    assert db.sql(PLACES) == [away]
    assert dict(db.sql("SELECT id, title FROM wi.work_items")) == traffic.titles
    assert db.verify() == []


def test_an_organization_is_upgraded_under_writes(new_org):
    db = new_org()
    org = organisation(db)
    two = Plan(db.schema, release=release("99", NEXT_VERSION))
    with writers(db.dsn, db.schema, org) as traffic:
        install(db.connection, two)
    assert traffic.errors == []
    assert dict(db.sql("SELECT id, title FROM wi.work_items")) == traffic.titles
    assert db.star(min(traffic.titles))
    assert db.verify() == []
    assert install(db.connection, two).changes == []
