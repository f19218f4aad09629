"""Removes an install, and nothing else."""

from typing import Any

import psycopg
from psycopg.errors import DependentObjectsStillExist

from pywi import PywiError
from pywi.deploy.state import Installed, query

# Indexes, constraints and triggers go with their tables.
_KINDS = (
    "view",
    "function",
    "procedure",
    "aggregate",
    "type",
    "sequence",
    "collation",
    "text search configuration",
)

_DEPENDENTS_ELSEWHERE = """
    SELECT DISTINCT pg_describe_object(
        coalesce((SELECT 'pg_class'::regclass WHERE r.oid IS NOT NULL), d.classid),
        coalesce(r.ev_class, d.objid), d.objsubid)
    FROM pg_depend d
    JOIN pg_namespace s ON s.oid = 'wi'::regnamespace
    LEFT JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid,
    LATERAL pg_identify_object(d.refclassid, d.refobjid, 0) needed,
    LATERAL pg_identify_object(d.classid, d.objid, 0) dependent
    WHERE d.objid >= 16384 AND d.deptype IN ('n', 'a') AND needed.schema = quote_ident(s.nspname)
      AND coalesce(dependent.schema, quote_ident(
          (pg_identify_object_as_address(d.classid, d.objid, 0)).object_names[1])) <> needed.schema
    ORDER BY 1"""


def obstacles(connection: psycopg.Connection[Any], installed: Installed) -> list[str]:
    """The users' objects that are in the schema, or that depend on it."""
    strangers = sorted(
        key
        for key in installed.catalog.keys() - installed.manifest.keys()
        if key.startswith(("table ", *_KINDS))
    )
    return strangers + [
        name for (name,) in query(connection, installed.schema, _DEPENDENTS_ELSEWHERE)
    ]


def check_removable(connection: psycopg.Connection[Any], installed: Installed) -> None:
    if found := obstacles(connection, installed):
        raise PywiError(
            f'these are in schema "{installed.schema}" or depend on it, and are not pywi\'s; '
            f"move or drop them first: {'; '.join(found)}"
        )


def uninstall(connection: psycopg.Connection[Any], installed: Installed) -> None:
    """Drop everything in one transaction. Nothing is dropped with CASCADE, so an object that the
    check has missed stops the removal too."""
    schema = f'"{installed.schema}"'
    with connection.transaction():
        connection.execute("SET LOCAL lock_timeout = '10s'")
        check_removable(connection, installed)
        pending = ["DROP EXTENSION pywi"] if installed.is_extension else _drops(installed, schema)
        while pending:
            failed = [sql for sql in pending if not _attempt(connection, sql)]
            if failed == pending:
                connection.execute(failed[0])
            pending = failed
        connection.execute(f"DROP SCHEMA {schema}")


def _drops(installed: Installed, schema: str) -> list[str]:
    def names(kind: str) -> list[str]:
        keys = [key for key in sorted(installed.manifest) if key.startswith(f"{kind} ")]
        return [f'{schema}."{key.removeprefix(f"{kind} ")}"' for key in keys]

    drops = [f"DROP {kind} IF EXISTS {name}" for kind in _KINDS for name in names(kind)]
    # Tables may refer to each other in a circle, so they go together.
    return [*drops, f"DROP TABLE IF EXISTS {', '.join(names('table'))}"]


def _attempt(connection: psycopg.Connection[Any], sql: str) -> bool:
    try:
        with connection.transaction():
            connection.execute(sql, prepare=False)
    except DependentObjectsStillExist:
        return False
    return True
