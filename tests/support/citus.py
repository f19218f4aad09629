"""Installs on a Citus cluster, for tests."""

import secrets

import psycopg
from psycopg.conninfo import make_conninfo

from pywi.client import Client
from pywi.deploy.install import install
from pywi.deploy.plan import Plan
from pywi.pytest_plugin import Install

INTERNAL = "it calls an internal function, and those run only on the worker"
BUFFERS = "it counts the buffers that the coordinator reads"
# By the name of a test, or of its folder.
NOT_ON_CITUS = {
    "adoption": "legacy tables are not on the worker",
    "test_a_pages_sql_runs_in_order_and_prints_what_the_page_shows[docs/tutorial.md]": (
        "the page shows small ids"
    ),
    "test_random_writers_neither_deadlock_nor_break_an_invariant[serializable]": (
        "Citus reports a serialization failure at commit as XX000"
    ),
    "test_a_root_decides_which_types_roll_up": INTERNAL,
    "test_a_count_stays_the_same_when_planes_fill_up_and_are_dropped": INTERNAL,
    "test_seeding_again_keeps_a_redefined_built_in_aggregate": INTERNAL,
    "test_a_damaged_roll_up_is_reported_and_can_be_rebuilt": INTERNAL,
    "test_a_fold_from_an_old_snapshot_cannot_miss_a_new_aggregate": (
        "the worker takes its snapshot at the first call, not at the test's first statement"
    ),
    "test_a_steady_flood_of_events_starves_neither_folding_nor_roll_ups": (
        "its plain INSERT takes ids from the coordinator's range, which sorts first"
    ),
    "test_a_read_only_role_reads_figures_and_views_in_a_read_only_transaction": (
        "Citus asks a view's reader for rights on its tables"
    ),
    "test_a_leafs_update_reads_as_much_among_many_siblings_as_alone": BUFFERS,
    "test_a_small_root_beside_a_large_one_reads_few_buffers": BUFFERS,
    "test_a_move_respects_the_callers_lock_timeout": "a session's settings stay on the coordinator",
}
SHARDS = """
    SELECT s.shard_name, s.nodename, s.nodeport
    FROM citus_shards s JOIN pg_class c ON c.oid = s.table_name AND c.relkind = 'r'
    WHERE c.relnamespace = %s::regnamespace"""
# Any DDL in the schema leaves a new version of one of these rows.
STAMP = """
    SELECT sum(v::text::bigint) FROM (
        SELECT xmin FROM pg_proc WHERE pronamespace = %(schema)s::regnamespace
        UNION ALL
        SELECT x.xmin FROM pg_class c LEFT JOIN pg_trigger t ON t.tgrelid = c.oid,
            LATERAL (VALUES (c.xmin), (t.xmin)) x (xmin)
        WHERE c.relnamespace = %(schema)s::regnamespace) s (v)"""


class ReusedInstall:
    """Citus databases cannot be copied and an install takes seconds, so tests share one. Its rows
    are put back before each test, and it is made anew if a test has changed its objects."""

    def __init__(self, dsn):
        self.dsn = dsn
        self.schema = f"org_{secrets.token_hex(4)}"
        self.coordinator = psycopg.connect(dsn, autocommit=True)
        self.client = Client(self.coordinator, self.schema)
        self.shape = self.stamp = None

    def fresh(self):
        if self.shape is None or (self.stamp != self._stamp() and self.shape != self._shape()):
            self._install()
        self.stamp = self._stamp()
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
        return self.coordinator.execute(f"SELECT {self.schema}._catalog()").fetchone()

    def _stamp(self):
        return self.coordinator.execute(STAMP, {"schema": self.schema}).fetchone()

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
