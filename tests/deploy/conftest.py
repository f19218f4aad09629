from contextlib import ExitStack

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from pywi.databases import allow_create, temporary_database, temporary_role
from pywi.pytest_plugin import Install
from tests.support import Session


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
