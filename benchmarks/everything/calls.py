"""Times the SQL functions. Each call is rolled back, so all of them meet the same data."""

import json
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

import psycopg
from psycopg.pq.abc import PGresult

from benchmarks.everything.cases import CASES, FLOORS, Case
from benchmarks.everything.data import Names, filled
from benchmarks.harness import Bench, timed
from benchmarks.listing.timing import prepare

# A call is repeated this often, or for this long. One that takes longer is made only once.
ROUNDS = 15
PATIENCE_MS = 500
PUBLIC = """
    SELECT proname::text FROM pg_proc
    WHERE pronamespace = 'wi'::regnamespace AND NOT starts_with(proname, '_')
"""


class Cost(NamedTuple):
    ms: float
    # Pages of tables and indexes that it touched. A busy machine does not change this.
    buffers: int


def without_a_case(bench: Bench) -> set[str]:
    public = {name for (name,) in bench.owner.connection.execute(PUBLIC)}
    return public - {case.function for case in CASES}


def _cost(connection: psycopg.Connection, statement: str, before: str | None = None) -> Cost:
    plain = prepare(connection, statement)
    explained = prepare(connection, f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {statement}")
    # Past psycopg, which drops every prepared statement when it sees a rollback.
    begin, rollback = prepare(connection, "BEGIN"), prepare(connection, "ROLLBACK")
    answers = []

    def once(call: Callable[..., PGresult]) -> float:
        begin()
        it = connection.execute(before).fetchall()[0][:1] if before else ()
        ms = timed(lambda: answers.append(call(*it[: statement.count("$1")])))
        rollback()
        return ms

    def counted() -> Cost:
        ms = once(explained)
        plan = json.loads(answers[-1].get_value(0, 0) or b"")[0]["Plan"]
        return Cost(ms, plan["Shared Hit Blocks"] + plan["Shared Read Blocks"])

    first = counted()
    if first.ms > PATIENCE_MS:
        return first
    times = [once(plain)]
    while len(times) < ROUNDS and sum(times) < PATIENCE_MS:
        times.append(once(plain))
    # The lesser of two, since every 251st event also reads the catalogue.
    return Cost(median(times), min(counted().buffers for _ in range(2)))


def cost(bench: Bench, names: Names, case: Case) -> Cost:
    """As the application's role."""
    statement = filled(bench, names, f"SELECT * FROM wi.{case.call}")
    before = case.before and filled(bench, names, f"SELECT it FROM wi.{case.before}")
    return _cost(bench.app.connection, statement, before)


def floors(bench: Bench, names: Names) -> dict[str, float]:
    bare = """SELECT set_config('session_replication_role', 'replica', true),
        set_config('plan_cache_mode', 'force_generic_plan', true)"""
    return {
        name: _cost(bench.owner.connection, filled(bench, names, statement), bare).ms
        for name, statement in FLOORS.items()
    }
