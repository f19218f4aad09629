"""Dump and restore, for plain and extension installs, from the oldest PostgreSQL to the newest."""

from contextlib import ExitStack

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from pywi import PywiError
from pywi.databases import allow_create, temporary_database, temporary_role
from pywi.deploy.changes import Changes
from pywi.deploy.extension import extension_plan, write_package
from pywi.deploy.install import install
from pywi.deploy.plan import Plan
from pywi.deploy.state import read_installed
from pywi.pytest_plugin import Install
from pywi.server.cluster import NOT_DURABLE, scratch
from tests.support import Session, toy
from tests.support.organisation import SYSTEM
from tests.support.releases import NEXT_VERSION, contents, definitions, program, psql, release, run
from tests.support.world import populate

LEDGER = ("schema_versions", "schema_migrations", "schema_objects", "extension_seeded")


class Server:
    """A server that finds extensions in a folder of ours: by PostgreSQL 18's own setting, or by the
    one that Debian adds to earlier versions."""

    def __init__(self, cluster, major):
        self.folder = None
        root = cluster.folder.parent / "files"
        if major >= 18:
            cluster.start(NOT_DURABLE | {"extension_control_path": f"{root}:$system"})
            self.folder = root / "extension"
        else:
            cluster.start(NOT_DURABLE)
            with psycopg.connect(cluster.dsn, autocommit=True) as connection:
                if (
                    connection.execute(
                        "SELECT current_setting('extension_destdir', true)"
                    ).fetchone()[0]
                    is not None
                ):
                    [(share,)] = connection.execute(
                        "SELECT setting FROM pg_config WHERE name = 'SHAREDIR'"
                    )
                    connection.execute(f"ALTER ROLE ALL SET extension_destdir = '{root}'")
                    self.folder = root / share.lstrip("/") / "extension"
        self.dsn = cluster.dsn
        if self.folder:
            write_package(extension_plan(Plan()), self.folder)


@pytest.fixture(scope="module")
def servers():
    with scratch(15) as old, scratch(18) as new:
        yield {15: Server(old, 15), 18: Server(new, 18)}


@pytest.fixture
def database(servers):
    with ExitStack() as stack:

        def make(major):
            dsn = stack.enter_context(temporary_database(servers[major].dsn))
            connection = stack.enter_context(psycopg.connect(dsn, autocommit=True))
            return Session(connection, Install(dsn, "wi", dsn))

        yield make


def copy(source, target, folder, how):
    dump = program(target.dsn, "pg_dump")
    if how == "script":
        psql(target.dsn, run(dump, "--no-owner", source.dsn))
    else:
        only = ["-n", "wi", "-e", "pg_trgm"] if how == "one schema" else []
        run(dump, "-Fc", "-f", folder / "dump", *only, source.dsn)
        restore = program(target.dsn, "pg_restore")
        run(restore, "-j4", "--no-owner", "--exit-on-error", "-d", target.dsn, folder / "dump")


@pytest.mark.parametrize(
    ("kind", "source_major", "how"),
    [
        ("plain", 15, "parallel"),
        ("plain", 18, "one schema"),
        ("extension", 15, "parallel"),
        ("extension", 18, "script"),
    ],
)
def test_a_restored_install_has_every_row_and_goes_on_working(
    servers, database, cli, need, tmp_path, kind, source_major, how
):
    source, target = database(source_major), database(18)
    if kind == "plain":
        install(source.connection, Plan())
    else:
        need(servers[source_major].folder, "Debian's PostgreSQL 15")
        source.sql("CREATE EXTENSION pywi CASCADE")
    org = populate(source)

    copy(source, target, tmp_path, how)

    assert contents(target.dsn, "wi", but=LEDGER) == contents(source.dsn, "wi", but=LEDGER)
    indexes = "SELECT indexname FROM pg_indexes WHERE schemaname = 'wi' ORDER BY 1"
    assert target.column(indexes) == source.column(indexes)
    assert "work_item_descriptions_substrings" in target.column(indexes)
    assert target.verify() == []
    status = cli("status", "--dsn", target.dsn, "--schema", "wi")
    assert status.exit_code == 0, status.output
    created = [db.create_item(SYSTEM, org.api, "issue", "Next") for db in (source, target)]
    assert created[0] == created[1]
    assert target.get_item(SYSTEM, created[1])["iid"] == source.get_item(SYSTEM, created[0])["iid"]
    assert target.verify() == []


def test_an_extension_updates_keeps_users_views_and_grants_and_is_removed(
    servers, database, cli, tmp_path
):
    server, target = servers[18], ["--schema", "wi", "--dsn"]
    with temporary_role(server.dsn) as login, temporary_database(server.dsn) as dsn:
        db = Session(psycopg.connect(dsn, autocommit=True), Install(dsn, "wi", dsn))
        assert cli("bundle", "--schema", "wi", "--extension", server.folder).exit_code == 0
        db.sql("CREATE EXTENSION pywi CASCADE")
        org = populate(db)
        cli("grant", login["user"], *target, dsn)
        db.sql(f"CREATE VIEW mine AS SELECT wi.get_item(-1, {org.item}) ->> 'title' AS title")
        assert "is up to date" in cli("install", *target, dsn).output
        next_version = release("99", NEXT_VERSION)
        with pytest.raises(PywiError, match="belongs to the extension"):
            install(db.connection, Plan(release=next_version))

        two = extension_plan(Plan(release=next_version))
        write_package(two, tmp_path, Changes(read_installed(db.connection, "wi"), two.release))
        for script in tmp_path.glob("*.sql"):
            (server.folder / script.name).write_text(script.read_text())
        db.sql("ALTER EXTENSION pywi UPDATE TO '99'")

        assert db.value("TABLE mine") == "First"
        assert db.star(org.item)
        assert Changes(read_installed(db.connection, "wi"), two.release).listed() == []
        dumped = "\n".join(definitions(dsn))
        assert "CREATE VIEW public.mine" in dumped
        assert f"wi.star(id bigint) TO {login['user']}" in dumped
        assert f"x integer) TO {login['user']}" in dumped

        assert "view mine" in cli("uninstall", "--yes", *target, dsn).output
        db.sql("DROP VIEW mine")
        assert cli("uninstall", "--yes", *target, dsn).exit_code == 0
        assert db.value("SELECT to_regnamespace('wi')") is None
        db.connection.close()


def test_a_superuser_updates_an_extension_by_two_versions_at_once(servers, another):
    server, second = servers[18], toy.LOST_COLUMN
    third = second | {"functions/new.sql": toy.ONE["functions/total.sql"].replace("total", "new")}
    one, two, three = (
        extension_plan(toy.plan(files, version))
        for files, version in [({}, "1"), (second, "2"), (third, "3")]
    )
    with (
        temporary_role(server.dsn) as owner,
        temporary_role(server.dsn) as app,
        temporary_database(server.dsn) as dsn,
    ):
        allow_create(dsn, owner["user"])
        place = Install(make_conninfo(dsn, **owner), toy.SCHEMA, dsn)
        db, admin = another(place), another(place, dsn)
        write_package(one, server.folder)
        db.sql("CREATE EXTENSION pywi CASCADE")
        with db.connection.transaction(force_rollback=True):
            for plan in (two, three):
                changes = Changes(read_installed(db.connection, toy.SCHEMA), plan.release)
                write_package(plan, server.folder, changes)
                db.sql("ALTER EXTENSION pywi UPDATE")
        db.call("_grant", app["user"], False)
        admin.sql("SELECT wi.add(1); CREATE VIEW mine AS SELECT id FROM wi.sizes")

        admin.sql("ALTER EXTENSION pywi UPDATE TO '3'")

        assert admin.value("TABLE mine") == 1
        assert another(place, **app).new() == db.new() == 1
    write_package(extension_plan(Plan()), server.folder)
