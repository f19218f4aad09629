"""Which database a command works on."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any

import click
import psycopg

from pywi import DEFAULT_SCHEMA, NotInstalled
from pywi.client import Client

_LIBPQ_VARIABLES = ("PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGUSER", "PGSERVICE")


@dataclass(frozen=True)
class Database:
    given_dsn: str | None
    schema: str

    @property
    def is_embedded(self) -> bool:
        return self.given_dsn is None and not any(map(os.environ.get, _LIBPQ_VARIABLES))

    def dsn(self) -> str:
        """Starts the embedded server if that is the one meant."""
        if not self.is_embedded:
            return self.given_dsn or ""
        from pywi.server import embedded

        cluster = embedded()
        cluster.start()
        return cluster.dsn

    def connect(self) -> psycopg.Connection[Any]:
        """An autocommit connection."""
        return psycopg.connect(
            self.dsn(), autocommit=True, client_encoding="UTF8", fallback_application_name="pywi"
        )

    @contextmanager
    def client(self) -> Iterator[Client]:
        """A client for the install. The embedded server gets one on first use; any other database
        is changed only by `pywi install`."""
        with self.connect() as connection:
            if not self._is_installed(connection):
                if not self.is_embedded:
                    raise NotInstalled(self.schema)
                from pywi.deploy.install import install
                from pywi.deploy.plan import Plan

                install(connection, Plan(self.schema))
            yield Client(connection, self.schema)

    def _is_installed(self, connection: psycopg.Connection[Any]) -> bool:
        query = "SELECT FROM pg_tables WHERE schemaname = %s AND tablename = 'schema_versions'"
        return connection.execute(query, [self.schema]).rowcount > 0


def database_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --dsn and --schema, and passes them to the command as `database`."""

    @click.option("--dsn", envvar="PYWI_DSN", show_envvar=True, help="Connection string or URL.")
    @click.option(
        "--schema",
        default=DEFAULT_SCHEMA,
        show_default=True,
        envvar="PYWI_SCHEMA",
        show_envvar=True,
        help="Schema of the install.",
    )
    @wraps(command)
    def with_database(*args: Any, dsn: str | None, schema: str, **kwargs: Any) -> Any:
        return command(*args, database=Database(dsn, schema), **kwargs)

    return with_database


language_option = click.option(
    "--language",
    default="english",
    show_default=True,
    help="Text search configuration that a first install stems words with.",
)
