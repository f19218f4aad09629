"""Pytest fixtures that give each test a fresh database with pywi installed.

Pytest loads this module in every run, so the fixtures import what they need when they are used.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple

import pytest

from pywi import DEFAULT_SCHEMA

if TYPE_CHECKING:
    from pywi.client import Client


class Install(NamedTuple):
    """`dsn` connects as the install's owner, `admin_dsn` as the role that made the database."""

    dsn: str
    schema: str
    admin_dsn: str


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pywi")
    for name, metavar, text in [
        ("dsn", "DSN", "make test databases on this server, not on a throw-away one"),
        ("postgres", "MAJOR", "major version of the throw-away server"),
        ("container", "IMAGE", "run the server with testcontainers, such as postgres:18"),
        ("schema", "NAME", "schema to install into"),
    ]:
        variable = f"PYWI_TEST_{name.upper()}"
        default = os.environ.get(variable)
        group.addoption(
            f"--pywi-{name}", metavar=metavar, default=default, help=f"{text} (or {variable})"
        )
    group.addoption(
        "--pywi-plain-owner",
        action="store_true",
        help="install and connect as a role whose only right is CREATE on the database",
    )


@pytest.fixture(scope="session")
def pywi_server(pytestconfig: pytest.Config) -> Iterator[str]:
    """The DSN of a server, for a role that may create databases."""
    if dsn := pytestconfig.getoption("pywi_dsn"):
        yield dsn
    elif image := pytestconfig.getoption("pywi_container"):
        from testcontainers.postgres import PostgresContainer

        with PostgresContainer(image, driver=None) as container:
            yield container.get_connection_url()
    else:
        from pywi.server import throwaway

        major = pytestconfig.getoption("pywi_postgres")
        with throwaway(int(major) if major else None) as cluster:
            yield cluster.dsn


@pytest.fixture(scope="session")
def pywi_template(pytestconfig: pytest.Config, pywi_server: str) -> Iterator[Install]:
    """The database that each test gets a copy of. Override it to add your own tables."""
    import psycopg
    from psycopg.conninfo import make_conninfo

    from pywi.databases import allow_create, temporary_database, temporary_role
    from pywi.deploy.install import install
    from pywi.deploy.plan import Plan

    plan = Plan(pytestconfig.getoption("pywi_schema") or DEFAULT_SCHEMA)
    with ExitStack() as stack:
        plain = pytestconfig.getoption("pywi_plain_owner")
        login = stack.enter_context(temporary_role(pywi_server)) if plain else {}
        admin_dsn = stack.enter_context(temporary_database(pywi_server))
        if login:
            allow_create(admin_dsn, login["user"])
        dsn = make_conninfo(admin_dsn, **login)
        with psycopg.connect(dsn, autocommit=True) as connection:
            install(connection, plan)
        yield Install(dsn, plan.schema, admin_dsn)


@pytest.fixture
def pywi_install(pywi_server: str, pywi_template: Install) -> Iterator[Install]:
    """A database of this test's own, with pywi installed."""
    from psycopg.conninfo import conninfo_to_dict, make_conninfo

    from pywi.databases import temporary_database

    with temporary_database(pywi_server, template=pywi_template.dsn) as admin_dsn:
        dsn = make_conninfo(pywi_template.dsn, dbname=conninfo_to_dict(admin_dsn)["dbname"])
        yield Install(dsn, pywi_template.schema, admin_dsn)


@pytest.fixture
def pywi_client(pywi_install: Install) -> Iterator[Client]:
    """A client with an autocommit connection to `pywi_install`."""
    import psycopg

    from pywi.client import Client

    with psycopg.connect(pywi_install.dsn, autocommit=True) as connection:
        yield Client(connection, pywi_install.schema)
