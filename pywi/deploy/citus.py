"""Installs on Citus: one schema, placed on one worker by schema-based sharding."""

import re
from dataclasses import replace
from typing import Any

import psycopg

from pywi import PywiError
from pywi.deploy.plan import Plan, Step
from pywi.deploy.shards import SHARD, beside_shards

# The values that a setting may have; an error suggests the first.
_REQUIRED = {
    "citus.enable_unsafe_triggers": ["on"],
    "wal_level": ["logical"],
    # A move between workers copies the WAL as far as it is written, and would drop later commits.
    "synchronous_commit": ["on", "local", "remote_write", "remote_apply"],
}

_DISTRIBUTE = """DO $$
DECLARE
    v_table regclass;
BEGIN
    -- A move between workers is logical replication, which takes no unlogged table.
    FOR v_table IN
        SELECT oid FROM pg_class
        WHERE relnamespace = 'wi'::regnamespace AND relkind = 'r' AND relpersistence = 'u'
    LOOP
        EXECUTE format('ALTER TABLE %s SET LOGGED', v_table);
    END LOOP;
    PERFORM citus_schema_distribute('wi'::regnamespace);
END
$$"""

_DELEGATE = """DO $$
BEGIN
    PERFORM create_distributed_function(
        e.oid::regprocedure, colocate_with => 'wi.schema_versions'::regclass::text)
    FROM wi._entry_points() e
    JOIN pg_proc p ON p.oid = e.oid AND p.prosecdef AND p.prokind = 'f'
    JOIN pg_dist_object o ON o.classid = 'pg_proc'::regclass AND o.objid = p.oid
    WHERE coalesce(o.colocationid, 0) = 0
      -- A delegated call leaves before the forwarder can pin DateStyle, so under another style the
      -- worker would take the day for the month.
      AND NOT EXISTS (SELECT FROM pg_type t
                      WHERE t.oid = ANY (p.proargtypes) AND t.typcategory IN ('D', 'T'));
END
$$"""


def citus_plan(plan: Plan) -> Plan:
    return replace(
        plan,
        release=beside_shards(plan.release),
        first=(
            "SET LOCAL citus.multi_shard_modify_mode = sequential",
            # SQL-language bodies name shards, which the coordinator does not have.
            "SET LOCAL check_function_bodies = off",
        ),
        new_tables=(_DISTRIBUTE,),
        last=(_DELEGATE,),
    )


def is_distributed(connection: psycopg.Connection[Any], schema: str) -> bool:
    query = (
        "SELECT FROM pg_dist_schema s JOIN pg_namespace n ON n.oid = s.schemaid AND nspname = %s"
    )
    return _has_citus(connection) and connection.execute(query, [schema]).rowcount > 0


def check(connection: psycopg.Connection[Any], schema: str) -> None:
    """Name everything that the cluster lacks."""
    if not _has_citus(connection):
        raise PywiError("--citus needs the citus extension in this database")
    # Citus leaves the schema unquoted when it passes a grant on a function to its workers.
    if connection.execute("SELECT quote_ident(%s)", [schema]).fetchone() != (schema,):
        raise PywiError(f'on Citus a schema name must need no quotes, and "{schema}" does')
    # Citus records new objects as that role, which cannot see another's uncommitted ones.
    query = """SELECT pg_get_userbyid(extowner), current_user FROM pg_extension
               WHERE extname = 'citus'"""
    [(owner, user)] = connection.execute(query)
    if user != owner:
        raise PywiError(f'--citus needs the role that owns the citus extension, "{owner}"')
    missing = []
    if connection.execute("SELECT FROM citus_get_active_worker_nodes()").rowcount == 0:
        missing.append("a worker (citus_add_node)")
    for name, values in _REQUIRED.items():
        nodes = connection.execute(
            """SELECT 'the coordinator' WHERE current_setting(%(name)s) <> ALL (%(values)s)
               UNION ALL
               SELECT nodename || ':' || nodeport FROM run_command_on_workers('SHOW ' || %(name)s)
               WHERE result <> ALL (%(values)s)""",
            {"name": name, "values": values},
        ).fetchall()
        if nodes:
            missing.append(f"{name} = {values[0]} on {', '.join(node for (node,) in nodes)}")
    if missing:
        raise PywiError(f"the Citus cluster needs {'; '.join(missing)}")


class ShardNames:
    """Fills in the names of shards, looking each up when it is first needed."""

    def __init__(self, connection: psycopg.Connection[Any], schema: str) -> None:
        self._connection = connection
        self._schema = schema
        self._names: dict[str, str] = {}

    def __call__(self, step: Step) -> Step:
        return replace(step, sql=SHARD.sub(self._name, step.sql))

    def _name(self, table: re.Match[str]) -> str:
        if table[1] not in self._names:
            [(qualified,)] = self._connection.execute(
                """SELECT shard_name(logicalrelid, shardid) FROM pg_dist_shard
                   WHERE logicalrelid = format('%%I.%%I', %s::text, %s::text)::regclass""",
                [self._schema, table[1]],
            )
            self._names[table[1]] = qualified.rpartition(".")[2]
        return self._names[table[1]]


def _has_citus(connection: psycopg.Connection[Any]) -> bool:
    return connection.execute("SELECT FROM pg_extension WHERE extname = 'citus'").rowcount > 0
