"""These need `--citus DSN`: a coordinator with two workers."""

import secrets
from collections import defaultdict
from contextlib import ExitStack

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from pywi import PywiError
from pywi.databases import temporary_role
from pywi.deploy.install import install
from pywi.deploy.plan import Plan
from pywi.errors import InvalidCursor
from pywi.pytest_plugin import Install
from tests.support import Session
from tests.support.feed import Follower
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
    options = "-c citus.enable_unsafe_triggers=off -c synchronous_commit=off"
    dsn = make_conninfo(citus_dsn, options=options)
    result = cli("install", "--citus", "--dsn", dsn, "--schema", "never")
    assert "needs citus.enable_unsafe_triggers = on on the coordinator" in result.output
    assert "synchronous_commit = on on the coordinator" in result.output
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


def move_to_another_worker(db):
    [home] = db.sql(PLACES)
    [away, *_] = set(db.sql("SELECT * FROM citus_get_active_worker_nodes()")) - {home}
    db.sql("SELECT citus_schema_move('wi'::regnamespace, %s, %s::integer, 'force_logical')", away)
    assert db.sql(PLACES) == [away]


def test_an_organization_moves_between_workers_under_writes_and_loses_nothing(new_org):
    db = new_org()
    org = organisation(db)
    with writers(db.dsn, db.schema, org) as traffic:
        move_to_another_worker(db)
    assert traffic.errors == []
    assert dict(db.sql("SELECT id, title FROM wi.work_items")) == traffic.titles
    assert db.verify() == []
    # Each item's entries are all there, once and in order, though some were made on each worker.
    entries = defaultdict(list)
    for row in Follower(db, SYSTEM, org.acme, from_start=True).poll():
        if row.item_id:
            entries[row.item_id].append(row.action)
    assert entries == {item: ["created", "updated"] for item in traffic.titles}
    assert db.value("SELECT count(DISTINCT epoch) FROM wi.work_item_events") == 2


def test_a_move_there_and_back_refuses_old_cursors_and_keeps_everything_in_order(new_org):
    db = new_org()
    org = organisation(db)
    item, cursors = db.create_item(SYSTEM, org.api, "issue", "Title"), []
    # One worker's transaction ids are ahead of the other's, and so are its ids, so one of the two
    # moves takes each backwards.
    for stop in (1, 2, 3):
        present = Follower(db, SYSTEM, org.acme)
        db.update_item(SYSTEM, item, {"weight": stop})
        assert present.actions() == [(item, "updated")]
        db.create_note(org.owner, item, f"Note {stop}")
        for cursor in cursors:
            with pytest.raises(InvalidCursor, match="shard move"):
                db.changes(SYSTEM, org.acme, cursor)
        cursors.append(present.cursor)
        if stop < 3:
            move_to_another_worker(db)

    feed = Follower(db, SYSTEM, org.acme, page_size=1, from_start=True).poll()
    for rows in (feed, db.item_history(SYSTEM, item)):
        assert [r.data["weight"]["to"] for r in rows if r.action == "updated"] == [1, 2, 3]
    assert [note.body for note in db.list_notes(SYSTEM, item)] == ["Note 1", "Note 2", "Note 3"]


def test_shards_that_have_outgrown_their_statistics_are_analyzed(new_org, another):
    db = new_org()
    org = organisation(db)
    [(host, port)] = db.sql(PLACES)
    shard = db.value(
        "SELECT shard_name FROM citus_shards WHERE table_name = 'wi.work_items'::regclass"
    )
    worker = another(db, make_conninfo(db.dsn, host=host, port=port))
    worker.sql("SET citus.override_table_visibility = off")
    worker.sql("SET citus.show_shards_for_app_name_prefixes = '*'")
    estimate = "SELECT reltuples FROM pg_class WHERE oid = %s::regclass"
    db.sql("ALTER TABLE wi.work_items SET (autovacuum_enabled = off)")
    db.sql("ANALYZE wi.work_items")
    assert worker.value(estimate, [shard]) == 0
    db.create_items(SYSTEM, [{"namespace_id": org.api, "type": "issue", "title": "Title"}] * 600)
    assert worker.value(estimate, [shard]) == 600


def test_only_citus_own_role_installs_and_another_superuser_upgrades_for_it(new_org, another):
    db = new_org()
    item = db.create_item(SYSTEM, db.create_namespace(SYSTEM, "acme"), "issue", "Title")
    with temporary_role(db.dsn) as login:
        db.sql(f"ALTER ROLE {login['user']} SUPERUSER")
        admin = another(db, **login).connection
        with pytest.raises(PywiError, match="needs the role that owns the citus extension"):
            install(admin, Plan("never"), on_citus=True)
        install(admin, Plan(db.schema, release=release("99", NEXT_VERSION)))
    assert db.star(item)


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
