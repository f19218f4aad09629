"""Installs on a Citus cluster, for tests."""

import secrets

import psycopg
from psycopg.conninfo import make_conninfo

from pywi.deploy.install import install
from pywi.deploy.plan import Plan
from pywi.pytest_plugin import Install

SHARDS = """
    SELECT s.shard_name, s.nodename, s.nodeport
    FROM citus_shards s JOIN pg_class c ON c.oid = s.table_name AND c.relkind = 'r'
    WHERE c.relnamespace = %s::regnamespace"""
# Any DDL or grant in the schema leaves a new version of one of these rows.
SHAPE = """
    SELECT {0}._catalog(), n.xmin::text,
        (SELECT sum(xmin::text::bigint) FROM pg_proc WHERE pronamespace = n.oid)
    FROM pg_namespace n WHERE n.nspname = '{0}'"""


class ReusedInstall:
    """Citus databases cannot be copied and an install takes seconds, so tests share one. Its rows
    are put back before each test, and it is made anew if a test has changed its objects."""

    def __init__(self, dsn):
        self.dsn = dsn
        self.schema = f"org_{secrets.token_hex(4)}"
        self.coordinator = psycopg.connect(dsn, autocommit=True)
        self.shape = None

    def fresh(self):
        if self.shape is None or self.shape != self._shape():
            self._install()
        with self.worker.transaction(), self.worker.cursor() as cursor:
            cursor.execute("SET LOCAL session_replication_role = replica")
            cursor.execute("SET LOCAL citus.enable_manual_changes_to_shards = on")
            cursor.execute(";".join(f"DELETE FROM {shard}" for shard in self.rows))
            for shard, rows in self.rows.items():
                if rows:
                    with cursor.copy(f"COPY {shard} FROM STDIN") as copy:
                        copy.write(rows)
        return Install(self.dsn, self.schema, self.dsn)

    def drop(self):
        self.coordinator.execute(f"DROP SCHEMA IF EXISTS {self.schema} CASCADE")

    def _shape(self):
        return self.coordinator.execute(SHAPE.format(self.schema)).fetchone()

    def _install(self):
        self.drop()
        install(self.coordinator, Plan(self.schema), on_citus=True)
        self.shape = self._shape()
        shards = self.coordinator.execute(SHARDS, [self.schema]).fetchall()
        _, host, port = shards[0]
        self.worker = psycopg.connect(
            make_conninfo(self.dsn, host=host, port=port), autocommit=True
        )
        self.rows = {}
        for shard, _, _ in shards:
            with self.worker.cursor().copy(f"COPY {shard} TO STDOUT") as copy:
                self.rows[shard] = b"".join(copy)
