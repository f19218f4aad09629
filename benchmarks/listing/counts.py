"""Counts on the large root beside count(*), and whether writers wait for one another on them."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg

from benchmarks.harness import Bench, print_table
from benchmarks.listing.data import GUEST, OWNER, ROOT
from benchmarks.listing.rivals import Case, Scope, access, path_condition
from benchmarks.listing.timing import best_rival, prepared, race
from pywi.client import Client

TASKS: dict[str, object] = {"state": "opened", "types": "task"}
# "IS TRUE" keeps the rival off its index of types, and so on the path index.
FILTERS: dict[str, tuple[dict[str, object], str]] = {
    "open": ({"state": "opened"}, "i.state = 'opened'"),
    "closed": ({"state": "closed"}, "i.state = 'closed'"),
    "open tasks": (TASKS, "i.state = 'opened' AND (i.type = 'task') IS TRUE"),
    "open tasks, by an index of types": (TASKS, "i.state = 'opened' AND i.type = 'task'"),
    "open bugs": (
        {"state": "opened", "labels": "bug"},
        "i.state = 'opened' AND i.labels @> '{bug}'",
    ),
}
WRITERS = 8


def run(bench: Bench) -> None:
    table = []
    for path, actor in ((ROOT, OWNER), (ROOT, GUEST), (f"{ROOT}/busy/1000", OWNER)):
        case = Case(Scope.at(bench, path), actor)
        for name, (filter, condition) in FILTERS.items():
            call = "SELECT wi.count_items($1, $2, $3)"
            ours = prepared(bench.app.connection, call, actor, case.scope.id, filter)
            where = f"{path_condition(case)} AND {condition} AND {access(case)}"
            times = race(
                bench, ours, {"count": f"SELECT count(*) FROM wi.work_items i WHERE {where}"}
            )
            rival, who = best_rival(times), "owner" if actor == OWNER else "guest"
            figures = [f"{rival:.2f}", f"{times['pywi']:.2f}", f"{rival / times['pywi']:.1f}x"]
            table.append([path, who, name, *figures])
    print_table(["scope", "actor", "filter", "count(*)", "pywi", "ratio"], table, "Counts (ms)")
    _writers(bench)


def _writers(bench: Bench) -> None:
    """Writers in different projects of one root hold their transactions open, then roll back."""
    run = bench.owner.connection.execute
    query = "SELECT id FROM wi.namespaces WHERE root_id = 1 AND kind = 'project' LIMIT %s"
    projects = [id for (id,) in run(query, [WRITERS])]

    def write(project: int) -> None:
        with psycopg.connect(bench.app_dsn) as connection:
            wi = Client(connection)
            for _ in range(50):
                item = wi.create_item(OWNER, project, "issue", "Counted")
                wi.update_item(OWNER, item, {"state": "closed"})
                time.sleep(random.random() / 50)
                connection.rollback()

    samples = waits = 0
    with ThreadPoolExecutor(WRITERS) as pool:
        writers = [pool.submit(write, project) for project in projects]
        while not all(writer.done() for writer in writers):
            waiting = "SELECT FROM pg_locks WHERE NOT granted AND locktype <> 'extend'"
            waits += len(run(waiting).fetchall())
            samples += 1
        for writer in writers:
            writer.result()
    print(f"{WRITERS} writers in one root: {waits} lock waits in {samples} samples of pg_locks")
