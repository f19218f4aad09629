"""A namespace move beside rewriting its items, what writers feel of it, and lists while behind."""

import math
import random
import re
import statistics
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

import click
import psycopg

from benchmarks.harness import Bench, Server, print_table, server_options, timed
from benchmarks.listing import data
from benchmarks.listing.rivals import DESIGNS, Case, Scope, statement
from benchmarks.listing.timing import best_rival, list_items, race
from pywi.client import Client

SYSTEM = -1
# A tree of this scale has 500 namespaces in big/busy.
TREE_SCALE = 0.103
# The path design goes by the copies on the items, so it is wrong until they are rewritten.
RIGHT_RIVALS = ["IN list", "keyset merge"]

# The least that an eager design must do: no trigger runs, and no count is adjusted.
REWRITE = """
    SET LOCAL session_replication_role = replica;
    UPDATE wi.work_item_descriptions d SET root_namespace_id = n.root_id
    FROM wi.work_items i JOIN wi.namespaces n ON n.id = i.namespace_id
    WHERE {0} = ANY (n.traversal_ids) AND i.root_namespace_id <> n.root_id
        AND d.work_item_id = i.id AND d.root_namespace_id = i.root_namespace_id;
    UPDATE wi.work_items i
    SET root_namespace_id = n.root_id, traversal_ids = n.traversal_ids,
        traversal_key = n.traversal_key
    FROM wi.namespaces n WHERE {0} = ANY (n.traversal_ids) AND i.namespace_id = n.id
"""
ITEMS_IN = """
    SELECT i.id FROM wi.work_items i JOIN wi.namespaces n ON n.id = i.namespace_id
    WHERE %s = ANY (n.traversal_ids) ORDER BY i.id
"""


@dataclass
class Editor:
    """Edits random items, one call after another."""

    ids: list[int]
    may_wait: bool
    times: list[float] = field(default_factory=list)
    waits: int = 0

    def run(self, dsn: str, ready: threading.Barrier, over: threading.Event) -> None:
        rng = random.Random(0)
        with psycopg.connect(dsn, autocommit=True) as connection:
            wi = Client(connection)

            def edit() -> None:
                wi.update_item(SYSTEM, rng.choice(self.ids), {"title": f"Edit {rng.random()}"})

            edit()
            connection.execute(f"SET lock_timeout = {0 if self.may_wait else 1}")
            ready.wait()
            while not over.wait(0.002):
                try:
                    self.times.append(timed(edit))
                # A timeout that fires just as its lock is granted can be reported as a cancel.
                except (psycopg.errors.LockNotAvailable, psycopg.errors.QueryCanceled) as error:
                    # Any two writers can meet on the lock that extends a file.
                    self.waits += bool(re.search("tuple|advisory", error.diag.context or ""))


@contextmanager
def editing(bench: Bench, inside: list[int], outside: list[int]) -> Iterator[list[Editor]]:
    editors = [Editor(inside, may_wait=True), Editor(outside, may_wait=False)]
    ready, over = threading.Barrier(len(editors) + 1, timeout=60), threading.Event()
    with ThreadPoolExecutor() as pool:
        running = [pool.submit(editor.run, bench.app_dsn, ready, over) for editor in editors]
        try:
            ready.wait()
            yield editors
        finally:
            over.set()
    for future in running:
        future.result()


@dataclass
class Trial:
    bench: Bench
    group: int
    inside: list[int]
    outside: list[int]
    moves: list[list[object]] = field(default_factory=list)
    writers: list[list[object]] = field(default_factory=list)
    lists: list[list[object]] = field(default_factory=list)

    def compare(self, name: str, parent: int) -> None:
        """Times the move and the rewrite, and takes both back."""
        owner = self.bench.owner
        samples = []
        for _ in range(7):
            with owner.connection.transaction(force_rollback=True):
                samples.append(timed(lambda: owner.move_namespace(SYSTEM, self.group, parent)))
        with owner.connection.transaction(force_rollback=True):
            owner.move_namespace(SYSTEM, self.group, parent)
            rewrite = timed(lambda: owner.connection.execute(REWRITE.format(self.group)))
        owner.connection.execute("VACUUM (ANALYZE)")
        move = statistics.median(samples)
        self.moves.append([name, f"{move:.0f}", f"{rewrite:.0f}", f"{rewrite / move:.0f}x"])

    def live_through(self, name: str, parent: int, scopes: dict[str, int]) -> None:
        """Moves for real among writers, lists while behind, and catches up among writers."""
        owner = self.bench.owner
        with editing(self.bench, self.inside, self.outside) as editors:
            move = timed(lambda: owner.move_namespace(SYSTEM, self.group, parent))
        self._felt(f"{name}: the move", [move], editors)

        for scope, id in scopes.items():
            case = Case(Scope.at(self.bench, owner.get_namespace(SYSTEM, id)["path"]))
            rivals = {rival: statement(DESIGNS[rival], case) for rival in RIGHT_RIVALS}
            times = race(self.bench, list_items(self.bench, case), rivals)
            figures = [f"{times[design]:.2f}" for design in (*RIGHT_RIVALS, "pywi")]
            ratio = best_rival(times) / times["pywi"]
            self.lists.append([name, scope, case.scope.namespaces, *figures, f"{ratio:.1f}x"])

        more, batches = [True], list[float]()
        with editing(self.bench, self.inside, self.outside) as editors:
            while more[-1]:
                batches.append(timed(lambda: more.append(owner.maintain())))
        self._felt(f"{name}: catch-up", batches, editors)
        while owner.maintain():
            pass
        owner.connection.execute("VACUUM (ANALYZE)")

    def _felt(self, name: str, transactions: list[float], editors: list[Editor]) -> None:
        inside, outside = editors
        figures = [sum(transactions), max(transactions), max(inside.times, default=0)]
        waited = f"{outside.waits} of {outside.waits + len(outside.times)}"
        self.writers.append([name, len(transactions), *(f"{ms:.0f}" for ms in figures), waited])


def load(bench: Bench, items: int, seed: int) -> None:
    """Loads the listing benchmark's organisation, sized so that big/busy holds about `items`."""
    large = data.Tree(random.Random(seed), TREE_SCALE).large
    busy = next(n.id for n in large if n.slug == "busy")
    share = sum(n.weight for n in large if busy in n.above) / sum(n.weight for n in large)
    data.load(bench, math.ceil(1.01 * items / share / 0.8), seed, TREE_SCALE)


@click.command()
@server_options
@click.option("--items", default=100_000, show_default=True, help="In the group that moves.")
@click.option("--seed", default=0, show_default=True)
def main(server: Server, items: int, seed: int) -> None:
    """A move of 500 namespaces beside rewriting their items."""
    with server.bench() as bench:
        print(bench.hardware())
        load(bench, items, seed)
        owner = bench.owner
        big, group, part, dormant, small, configured = (
            owner.namespace_id(SYSTEM, path)
            for path in ("big", "big/busy", "big/busy/1000", "big/dormant", "small1", "small2")
        )
        owner.set_member(SYSTEM, small, data.REPORTER, "reporter")
        owner.create_type(SYSTEM, configured, "Story")
        inside, outside = (
            [id for (id,) in owner.connection.execute(ITEMS_IN, [top])] for top in (group, dormant)
        )
        print(f"Moving {Scope.at(bench, 'big/busy').namespaces} namespaces, {len(inside):,} items")

        trial = Trial(bench, group, inside, outside)
        trial.compare("within the root", dormant)
        trial.compare("to another root", small)
        trial.compare("to a root with its own types", configured)
        scopes = {"moved group": group, "group inside it": part, "old root": big}
        trial.live_through("within the root", dormant, scopes | {"new parent": dormant})
        trial.live_through("to another root", small, scopes | {"new root": small})

        print_table(["move", "pywi", "rewrite", "rewrite / pywi"], trial.moves, "Moving (ms)")
        print_table(
            [
                "step",
                "transactions",
                "total",
                "longest",
                "longest edit inside",
                "row waits outside",
            ],
            trial.writers,
            "Among writers (ms)",
        )
        print_table(
            ["move", "scope", "namespaces", *RIGHT_RIVALS, "pywi", "best rival / pywi"],
            trial.lists,
            "The newest 20 open items, while behind (ms)",
        )
