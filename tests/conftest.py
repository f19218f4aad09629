from contextlib import ExitStack, closing

import psycopg
import pytest
from click.testing import CliRunner
from psycopg.conninfo import make_conninfo

from pywi.cli import main
from pywi.databases import allow_create, temporary_database, temporary_role
from pywi.pytest_plugin import Install
from tests.support import ISOLATION_LEVELS, Session
from tests.support.citus import NOT_ON_CITUS, ReusedInstall
from tests.support.items import new, new_issues
from tests.support.organisation import organisation
from tests.support.races import race

__all__ = ["new", "new_issues", "race"]


def pytest_addoption(parser):
    parser.addoption(
        "--require-tools",
        action="store_true",
        help="fail, rather than skip, a test whose program or extension is missing",
    )
    parser.addoption("--citus", metavar="DSN", help="a Citus coordinator with two workers")
    parser.addoption(
        "--all-on-citus", action="store_true", help="put every test's install on that cluster"
    )


@pytest.fixture(scope="session")
def citus_dsn(pytestconfig):
    return pytestconfig.getoption("citus") or pytest.skip("needs --citus DSN")


@pytest.fixture(scope="session")
def citus_install(citus_dsn):
    reused = ReusedInstall(citus_dsn)
    yield reused
    reused.drop()


@pytest.fixture
def pywi_install(request):
    if not request.config.getoption("all_on_citus"):
        return request.getfixturevalue("pywi_install")
    marker = request.node.get_closest_marker("not_on_citus")
    names = (request.node.name, request.node.originalname, request.path.parent.name)
    listed = next(filter(None, map(NOT_ON_CITUS.get, names)), None)
    if reason := marker.args[0] if marker else listed:
        pytest.skip(f"not on Citus: {reason}")
    return request.getfixturevalue("citus_install").fresh()


@pytest.fixture(scope="session")
def need(pytestconfig):
    """`need(found, "PgBouncer")` skips the test, or in CI fails it, unless `found`."""

    def check(found, tool):
        if not found:
            stop = pytest.fail if pytestconfig.getoption("require_tools") else pytest.skip
            stop(f"{tool} is not installed")
        return found

    return check


@pytest.fixture
def connect(pywi_install):
    """Opens sessions on this test's install: autocommit ones, or with an `isolation` such as
    "repeatable read", ones whose transactions last until `commit()` or `rollback()`."""
    with ExitStack() as stack:

        def open_session(isolation=None, **parameters):
            connection = psycopg.connect(pywi_install.dsn, autocommit=not isolation, **parameters)
            stack.enter_context(closing(connection))
            if isolation:
                name = getattr(isolation, "name", isolation).upper().replace(" ", "_")
                connection.isolation_level = psycopg.IsolationLevel[name]
            return Session(connection, pywi_install)

        yield open_session


@pytest.fixture
def wi(connect, request):
    """An autocommit session on a fresh install, whose invariants must hold after the test."""
    session = connect()
    yield session
    has_verify = session.value("SELECT to_regproc(%s)", [f'"{session.schema}".verify'])
    if has_verify and not request.node.get_closest_marker("breaks_invariants"):
        # A new session would take longer over its first plans on Citus than most tests do.
        on_citus = request.config.getoption("all_on_citus")
        checker = request.getfixturevalue("citus_install").client if on_citus else connect()
        assert checker.verify() == []


@pytest.fixture
def org(wi):
    """Ids of a small organisation: `org.api`, `org.reporter`, `org.stranger` and so on."""
    return organisation(wi)


@pytest.fixture(params=ISOLATION_LEVELS)
def isolation(request):
    """Runs a test once at each isolation level."""
    return request.param


@pytest.fixture
def role(pywi_install):
    """A role with no rights, as connection parameters: `connect(**role)`."""
    with temporary_role(pywi_install.admin_dsn) as login:
        yield login


@pytest.fixture
def app(wi, connect, role):
    """A session of a role that holds only what `pywi grant` gives."""
    wi.sql("SELECT wi._grant(%s::regrole, false)", [role["user"]])
    session = connect(**role)
    yield session
    session.connection.close()


@pytest.fixture
def empty_dsn(pywi_server):
    """A database with nothing in it."""
    with temporary_database(pywi_server) as dsn:
        yield dsn


@pytest.fixture
def login(pywi_server):
    """Makes roles that have no rights, and outlast the test's databases."""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(temporary_role(pywi_server))


@pytest.fixture
def blank(pywi_server, login):
    """Makes sessions on new, empty databases, for a role whose only right is CREATE on them."""
    owner = login()
    with ExitStack() as stack:

        def make(schema="wi"):
            admin_dsn = stack.enter_context(temporary_database(pywi_server))
            allow_create(admin_dsn, owner["user"])
            dsn = make_conninfo(admin_dsn, **owner)
            connection = stack.enter_context(psycopg.connect(dsn, autocommit=True))
            return Session(connection, Install(dsn, schema, admin_dsn))

        yield make


@pytest.fixture
def another():
    """Opens a further session on a session's database, as the same or another role."""
    with ExitStack() as stack:

        def open_session(session, dsn=None, autocommit=True, **login):
            connection = psycopg.connect(dsn or session.dsn, autocommit=autocommit, **login)
            stack.callback(connection.close)
            return Session(connection, session)

        yield open_session


@pytest.fixture
def cli(pywi_install):
    """Runs the command line on this test's install, and returns click's Result."""

    def run(*arguments, **options):
        environment = {"PYWI_DSN": pywi_install.dsn, "PYWI_SCHEMA": pywi_install.schema}
        runner = CliRunner(env=environment, catch_exceptions=False)
        return runner.invoke(main, [str(argument) for argument in arguments], **options)

    return run
