"""Times prepared statements through libpq, up to the last byte received and without decoding."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from statistics import median
from typing import Any

import psycopg
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult

from benchmarks.harness import Bench, timed
from benchmarks.listing.rivals import Case, statements

Call = Callable[[], PGresult]
_names = count()


def _checked(result: PGresult) -> PGresult:
    if result.status == ExecStatus.FATAL_ERROR:
        raise psycopg.errors.error_from_result(result)
    return result


def _encoded(value: object) -> bytes | None:
    if value is None or isinstance(value, bytes):
        return value
    return (json.dumps(value) if isinstance(value, dict) else str(value)).encode()


def prepare(connection: psycopg.Connection[Any], sql: str) -> Callable[..., PGresult]:
    name = f"statement_{next(_names)}".encode()
    _checked(connection.pgconn.prepare(name, sql.encode()))
    return lambda *values: _checked(connection.pgconn.exec_prepared(name, [*map(_encoded, values)]))


def prepared(connection: psycopg.Connection[Any], sql: str, *arguments: object) -> Call:
    return partial(prepare(connection, sql), *map(_encoded, arguments))


def full_filter(case: Case) -> dict[str, object]:
    return case.filter | ({"state": case.state} if case.state else {})


def list_items(bench: Bench, case: Case) -> Call:
    """As the application's role, with every argument a parameter."""
    return prepared(
        bench.app.connection,
        "SELECT * FROM wi.list_items($1, $2, $3, $4, $5, $6)",
        *(case.actor, case.scope.id, full_filter(case), case.sort, case.size, case.after),
    )


def rows(result: PGresult) -> list[list[bytes | None]]:
    """Every column but a list's last, the cursor, whose form is each design's own."""
    columns = range(result.nfields - 1 or 1)
    return [[result.get_value(row, column) for column in columns] for row in range(result.ntuples)]


def race(bench: Bench, ours: Call, rivals: Mapping[str, str], all: bool = True) -> dict[str, float]:
    """Median milliseconds of pywi and the rivals, after checking that all give the same rows.

    Unless `all` is set, a rival that takes five times as long as another is cut off and left out.
    """
    connection = bench.owner.connection
    expected = rows(ours())
    calls, trials = {"pywi": ours}, dict[str, float]()
    for name, sql in rivals.items():
        limit = 0 if all or not trials else int(5 * min(trials.values())) + 20
        connection.execute(f"SET statement_timeout = {limit}")
        try:
            call = prepared(connection, sql)
            if rows(call()) != expected:
                raise AssertionError(f"{name} and pywi give different rows for:\n{sql}")
            calls[name], trials[name] = call, timed(call)
        except psycopg.errors.QueryCanceled:
            continue
    connection.execute("RESET statement_timeout")

    best = min(trials.values())
    close = {name: call for name, call in calls.items() if trials.get(name, 0) <= 3 * best}
    # In runs, so that a short call is not timed in the caches that a long one has just emptied.
    runs = {name: 5 if trials.get(name, 0) < 5 else 1 for name in close}
    samples: dict[str, list[float]] = {name: [] for name in close}
    for _ in range(5):
        for name, call in close.items():
            samples[name] += [timed(call) for _ in range(runs[name])]
    times = trials | {name: median(found) for name, found in samples.items()}
    connection.execute("DEALLOCATE ALL")
    return times


def planned_each_time(bench: Bench, rivals: Mapping[str, str], times: Mapping[str, float]) -> float:
    """The best rival's median milliseconds without a prepared statement, as GitLab runs them."""
    execute = bench.owner.connection.pgconn.exec_
    limit = 1.5 * best_rival(times) + 3
    return min(
        median(timed(partial(execute, sql.encode())) for _ in range(5))
        for name, sql in rivals.items()
        if name in times and times[name] <= limit
    )


def race_list(bench: Bench, case: Case, all: bool = True) -> dict[str, float]:
    return race(bench, list_items(bench, case), statements(case), all)


def best_rival(times: Mapping[str, float]) -> float:
    return min(time for name, time in times.items() if name != "pywi")
