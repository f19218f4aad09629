"""Rehearses an adoption on a throw-away server, so that the legacy database is only read."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.pq import TransactionStatus
from psycopg.types.json import Jsonb

from pywi.client import Client
from pywi.deploy.install import install
from pywi.deploy.plan import Plan
from pywi.server import throwaway

# The PG variables and the service file describe the legacy database. Left to fill these in, they
# would refuse the scratch server, or with PGHOSTADDR send the rehearsal to the real one.
_LOCAL = {
    "hostaddr": "",
    "options": "",
    "channel_binding": "disable",
    "gssencmode": "disable",
    "require_auth": "",
    "target_session_attrs": "any",
}


def rehearse(wi: Client, mapping: str, legacy_schema: str, examples: int) -> Any:
    """The findings. The legacy tables are let go before the rehearsal itself begins."""
    sketch = wi.call("_adopt_sketch", legacy_schema)
    with (
        throwaway() as server,
        psycopg.connect(make_conninfo(server.dsn, **_LOCAL), autocommit=True) as connection,
    ):
        install(connection, Plan(wi.schema))
        scratch = Client(connection, wi.schema)
        for statement in sketch:
            connection.execute(statement)
        needed = scratch.call("_adopt_needed_columns", mapping, legacy_schema)
        with _one_snapshot(wi.connection):
            tables = wi.call("_adopt_copy_statements", legacy_schema, Jsonb(needed))
            for table in tables:
                with (
                    wi.connection.cursor().copy(table.reading) as reading,
                    connection.cursor().copy(table.loading) as loading,
                ):
                    for block in reading:
                        loading.write(block)
        for table in tables:
            connection.execute(table.indexing)
        return scratch.call("_adopt_rehearsal", mapping, legacy_schema, examples)


@contextmanager
def _one_snapshot(connection: psycopg.Connection[Any]) -> Iterator[None]:
    """Rows copied at different moments would look like orphans. A caller's transaction holds."""
    idle = connection.info.transaction_status == TransactionStatus.IDLE
    with connection.transaction():
        if idle:
            connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield
