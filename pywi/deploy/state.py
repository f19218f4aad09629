"""What a database holds of pywi now."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import psycopg
from psycopg.rows import tuple_row

from pywi import NotInstalled
from pywi.deploy.names import rename

SERVER = (
    "current_setting('server_version_num')::integer / 10000"
    " || '/' || 'wi.schema_versions'::regclass::oid"
)


class Recorded(NamedTuple):
    """A row of the manifest. Only replaceable code has a `checksum`."""

    checksum: str | None
    fingerprint: str


@dataclass(frozen=True)
class Installed:
    schema: str
    version: str
    digest: str
    migrations: dict[str, str]
    unfinished: list[str]
    manifest: dict[str, Recorded]
    catalog: dict[str, str]
    invalid_indexes: list[str]
    same_server: bool
    is_extension: bool

    @property
    def drift(self) -> dict[str, str]:
        """The objects that are no longer as pywi left them, each "missing" or "altered"."""
        return {
            key: "altered" if key in self.catalog else "missing"
            for key, recorded in sorted(self.manifest.items())
            if self.catalog.get(key) != recorded.fingerprint
            # A view prints differently after a restore, and on another major version.
            and (self.same_server or key not in self.catalog or not key.startswith("view "))
        }


def query(connection: psycopg.Connection[Any], schema: str, sql: str) -> list[tuple[Any, ...]]:
    """The rows of a query that names the default schema."""
    with connection.cursor(row_factory=tuple_row) as cursor:
        return cursor.execute(rename(sql, schema), prepare=False).fetchall()


def installed_schemas(connection: psycopg.Connection[Any]) -> list[str]:
    """Every schema in the database that holds an install."""
    sql = """
        SELECT schemaname FROM pg_catalog.pg_tables
        WHERE tablename IN ('schema_versions', 'schema_migrations', 'schema_objects')
        GROUP BY schemaname HAVING count(*) = 3 ORDER BY schemaname"""
    return [name for (name,) in connection.execute(sql)]


def require_installed(connection: psycopg.Connection[Any], schema: str) -> Installed:
    if installed := read_installed(connection, schema):
        return installed
    raise NotInstalled(schema)


def is_extension(connection: psycopg.Connection[Any], schema: str) -> bool:
    sql = """SELECT FROM pg_extension e JOIN pg_namespace n ON n.oid = e.extnamespace
             WHERE e.extname = 'pywi' AND n.nspname = %s"""
    return connection.execute(sql, [schema]).rowcount > 0


def read_installed(connection: psycopg.Connection[Any], schema: str) -> Installed | None:
    if schema not in installed_schemas(connection):
        return None

    def rows(sql: str) -> list[tuple[Any, ...]]:
        return query(connection, schema, sql)

    [(version, digest, server)] = rows(
        "SELECT version, digest, server FROM wi.schema_versions ORDER BY id DESC LIMIT 1"
    )
    migrations = rows("SELECT name, checksum, finished FROM wi.schema_migrations ORDER BY name")
    manifest = rows("SELECT object, checksum, fingerprint FROM wi.schema_objects")
    invalid = rows("""
        SELECT c.relname FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
        WHERE c.relnamespace = 'wi'::regnamespace AND NOT i.indisvalid ORDER BY 1""")
    return Installed(
        schema=schema,
        version=version,
        digest=digest,
        migrations={name: checksum for name, checksum, _ in migrations},
        unfinished=[name for name, _, finished in migrations if not finished],
        manifest={key: Recorded(*recorded) for key, *recorded in manifest},
        catalog=rows("SELECT wi._catalog()")[0][0],
        invalid_indexes=[name for (name,) in invalid],
        same_server=rows(f"SELECT {SERVER}") == [(server,)],
        is_extension=is_extension(connection, schema),
    )
