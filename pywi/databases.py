"""Short-lived databases and roles on a server, for tests and benchmarks."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict, make_conninfo


def _execute(dsn: str, template: str, *parts: sql.Composable) -> None:
    with psycopg.connect(dsn, autocommit=True) as connection:
        connection.execute(sql.SQL(template).format(*parts))


def _name() -> str:
    return f"pywi_{secrets.token_hex(6)}"


@contextmanager
def temporary_database(dsn: str, template: str | None = None) -> Iterator[str]:
    """The DSN of a new database: empty, or a copy of the one whose DSN is `template`."""
    name = _name()
    source = str(conninfo_to_dict(template)["dbname"]) if template else "template0"
    create = "CREATE DATABASE {} TEMPLATE {} ENCODING 'UTF8' STRATEGY FILE_COPY"
    _execute(dsn, create, sql.Identifier(name), sql.Identifier(source))
    try:
        yield make_conninfo(dsn, dbname=name)
    finally:
        _execute(dsn, "DROP DATABASE {} WITH (FORCE)", sql.Identifier(name))


@contextmanager
def temporary_role(dsn: str) -> Iterator[dict[str, str]]:
    """A new role that may log in and nothing more, as `user` and `password` for a connection.

    Rights that it still holds in the database of `dsn` are revoked afterwards; any other database
    where it has rights must be gone by then.
    """
    name, password = _name(), secrets.token_hex(16)
    _execute(dsn, "CREATE ROLE {} LOGIN PASSWORD {}", sql.Identifier(name), sql.Literal(password))
    try:
        yield {"user": name, "password": password}
    finally:
        _execute(dsn, "DROP OWNED BY {0}; DROP ROLE {0}", sql.Identifier(name))


def allow_create(dsn: str, role: str) -> None:
    """Grant the one right that an install needs: CREATE on the database of `dsn`."""
    database = sql.Identifier(str(conninfo_to_dict(dsn)["dbname"]))
    _execute(dsn, "GRANT CREATE ON DATABASE {} TO {}", database, sql.Identifier(role))
