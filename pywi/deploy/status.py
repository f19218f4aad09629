"""The health of an install. Everything here only reads, so it works on a standby."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import psycopg
from psycopg.rows import dict_row

from pywi import PywiError
from pywi.deploy import citus
from pywi.deploy.changes import Changes
from pywi.deploy.names import rename
from pywi.deploy.plan import Plan
from pywi.deploy.state import Installed

Rows = list[dict[str, Any]]

_BACKLOG = """
    SELECT work, amount, extract(epoch FROM now() - oldest)::bigint AS seconds FROM wi.backlog()"""

_FEED_HOLDERS = """
    SELECT transaction_id, pid, extract(epoch FROM now() - started_at)::bigint AS seconds,
        holds_back
    FROM wi.feed_holders()"""

_SIZES = """
    SELECT root.relname AS table, sum(greatest(c.reltuples, 0))::bigint AS rows,
        sum({table_size}(c.oid))::bigint AS table_bytes,
        sum({total_size}(c.oid) - {table_size}(c.oid))::bigint AS index_bytes
    FROM pg_class c
    JOIN pg_class root ON root.oid = coalesce(pg_partition_root(c.oid), c.oid)
    WHERE c.relnamespace = 'wi'::regnamespace AND c.relkind = 'r'
    GROUP BY root.relname"""

_OPEN_TO_PUBLIC = """
    SELECT 'function ' || p.proname AS object FROM pg_proc p
    WHERE p.pronamespace = 'wi'::regnamespace AND has_function_privilege('public', p.oid, 'EXECUTE')
    UNION ALL
    SELECT CASE c.relkind WHEN 'v' THEN 'view ' ELSE 'table ' END || c.relname FROM pg_class c
    WHERE c.relnamespace = 'wi'::regnamespace
      AND EXISTS (SELECT FROM aclexplode(c.relacl) a WHERE a.grantee = 0)
    ORDER BY 1"""


@dataclass(frozen=True)
class Status:
    schema: str
    version: str
    available_version: str
    kind: str
    adoption: str | None
    pending: list[str]
    drift: dict[str, str]
    added_by_others: list[str]
    invalid_indexes: list[str]
    grants: Rows
    backlog: Rows
    feed_holders: Rows
    sizes: Rows
    problems: list[str]


def read_status(
    connection: psycopg.Connection[Any], plan: Plan, installed: Installed, max_lag: timedelta
) -> Status:
    """`max_lag` is the age at which a backlog or an open transaction counts as a problem."""
    problems = []
    drift = installed.drift

    def rows(sql: str, needs: str | None = None) -> Rows:
        if needs and (needs in drift or needs not in installed.catalog):
            return []
        with connection.cursor(row_factory=dict_row) as cursor:
            return cursor.execute(rename(sql, plan.schema)).fetchall()

    try:
        listed = Changes(installed, plan.release).listed()
        pending = [
            f"{c.action} {c.subject}" for c in listed if c.action not in ("repair", "refresh")
        ]
    except PywiError as refusal:
        pending = []
        problems.append(str(refusal))
    if pending:
        problems.append("changes are pending; `pywi install --dry-run` lists them")
    problems += [f"{key} is {what}" for key, what in drift.items()]
    problems += [f"index {name} is invalid" for name in installed.invalid_indexes]
    problems += [
        f"PUBLIC has rights on {row['object']}"
        for row in rows(_OPEN_TO_PUBLIC)
        if row["object"] in installed.manifest
    ]
    backlog = rows(_BACKLOG, "function backlog")
    holders = rows(_FEED_HOLDERS, "function feed_holders")
    problems += _lags(backlog, holders, max_lag.total_seconds())

    on_citus = citus.is_distributed(connection, plan.schema)
    prefix = "citus" if on_citus else "pg"
    sizes = rows(
        _SIZES.format(table_size=f"{prefix}_table_size", total_size=f"{prefix}_total_relation_size")
    )
    grants = "SELECT grantee::text AS role, read_only FROM wi._grantees() ORDER BY 1"
    adoption = rows("SELECT phase FROM wi.adoption", "table adoption")
    return Status(
        schema=plan.schema,
        version=installed.version,
        available_version=plan.release.version,
        kind="citus" if on_citus else "extension" if installed.is_extension else "plain",
        adoption=adoption[0]["phase"] if adoption else None,
        pending=pending,
        drift=drift,
        added_by_others=sorted(installed.catalog.keys() - installed.manifest.keys()),
        invalid_indexes=installed.invalid_indexes,
        grants=rows(grants, "function _grantees"),
        backlog=backlog,
        feed_holders=holders,
        sizes=sorted(
            sizes, key=lambda row: (-row["table_bytes"] - row["index_bytes"], row["table"])
        ),
        problems=problems,
    )


def _lags(backlog: Rows, holders: Rows, limit: float) -> Iterator[str]:
    for row in backlog:
        if row["seconds"] is not None and row["seconds"] >= limit:
            age = timedelta(seconds=row["seconds"])
            yield f"{row['work']} have waited {age} for maintain(); is it scheduled?"
    for row in holders:
        if row["seconds"] is not None and row["seconds"] >= limit:
            who = f"process {row['pid']}" if row["pid"] else "prepared"
            age = timedelta(seconds=row["seconds"])
            yield (
                f"transaction {row['transaction_id']} ({who}) has been open for {age}, "
                f"and holds back {row['holds_back']}"
            )
