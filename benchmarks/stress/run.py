"""Runs the writers, movers, maintainers and readers at once, and does harm to them meanwhile."""

import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import psycopg

from benchmarks.stress import world
from benchmarks.stress.readers import CHECKS, Mirror, Reader, WrongRead
from benchmarks.stress.tally import Ledger, Tally
from benchmarks.stress.writers import WRITES, Writer
from pywi.client import Client
from pywi.deploy.install import install
from pywi.deploy.plan import Plan
from pywi.server import Cluster, throwaway

WRITERS, MOVERS, MAINTAINERS, READERS = 8, 2, 2, 2
# An immediate stop loses only the server's memory, so a commit need only have reached the kernel.
SETTINGS = {"synchronous_commit": "on", "shared_buffers": "512MB", "jit": "off"}
_WORKER = "pywi stress"
_LONGEST_CALL = "60s"

Step = Callable[[Client, random.Random], None]


@dataclass
class Run:
    cluster: Cluster
    operations: int
    seed: int
    items: int
    known: world.Known
    # Operations between two moves, and between two terminated connections.
    move_every: int
    terminate_every: int
    tally: Tally = field(default_factory=Tally)
    ledger: Ledger = field(default_factory=Ledger)
    over: threading.Event = field(default_factory=threading.Event)

    def go(self) -> None:
        steps: list[Step] = [
            *[self._write] * WRITERS,
            *(partial(self._move, mover) for mover in range(MOVERS)),
            *[self._maintain] * MAINTAINERS,
            *[self._read] * READERS,
            partial(self._follow, Mirror()),
            self._look_around,
            self._verify,
            self._terminate,
        ]
        with ThreadPoolExecutor(len(steps)) as pool:
            workers = [pool.submit(self._work, step, n) for n, step in enumerate(steps)]
            try:
                if self._wait_for(self.operations // 2):
                    self.cluster.run("pg_ctl", "stop", "-m", "immediate", "-D", self.cluster.data)
                    self.cluster.start({"fsync": "off", **SETTINGS})
                    self.tally.note("immediate stops of the server")
                self._wait_for(self.operations - self.tally.operations)
            finally:
                self.over.set()
        for worker in workers:
            worker.result()

    def _wait_for(self, operations: int) -> bool:
        """Waits until that many more operations are done. False if the run ended first."""
        goal = self.tally.operations + operations
        while self.tally.operations < goal and not self.over.wait(0.02):
            pass
        return not self.over.is_set()

    def _work(self, step: Step, number: int) -> None:
        """Repeats the step, on a new connection whenever one is lost."""
        rng = random.Random(f"{self.seed} {number}")
        options = f"-c statement_timeout={_LONGEST_CALL}"
        try:
            while not self.over.is_set():
                try:
                    with psycopg.connect(
                        self.cluster.dsn, autocommit=True, application_name=_WORKER, options=options
                    ) as connection:
                        wi = Client(connection)
                        while not self.over.is_set():
                            step(wi, rng)
                except psycopg.OperationalError:
                    time.sleep(0.05)
        finally:
            self.over.set()

    def _attempt(self, wi: Client, name: str, call: Callable[[], object]) -> None:
        outcome = "done"
        try:
            call()
        except WrongRead as wrong:
            self.tally.fault("wrong reads", f"{name}: {wrong}")
        except psycopg.Error as error:
            if wi.connection.closed:
                self.tally.count(name, "cut off")
                raise psycopg.OperationalError from error
            outcome = "refused"
            if not (error.sqlstate or "").startswith("WI"):
                kind = "deadlocks" if error.sqlstate == "40P01" else "other errors"
                self.tally.fault(kind, f"{name}: {error}")
        self.tally.count(name, outcome, towards_total=name not in ("maintain", "verify"))

    def _write(self, wi: Client, rng: random.Random) -> None:
        [write] = rng.choices(list(WRITES), list(WRITES.values()))
        # The number of items stays about what it was, so a long run costs no more per operation.
        if write is Writer.delete_item and len(self.known.items) < self.items:
            write = Writer.create_item
        self._attempt(wi, write.__name__, lambda: write(Writer(wi, rng, self.known, self.ledger)))

    def _move(self, mover: int, wi: Client, rng: random.Random) -> None:
        if self._wait_for(rng.randint(0, 2 * MOVERS * self.move_every)):
            writer = Writer(wi, rng, self.known, self.ledger)
            self._attempt(wi, "move_namespace", lambda: writer.move_namespace(mover, MOVERS))

    def _maintain(self, wi: Client, rng: random.Random) -> None:
        """Slow enough that moves overlap, and that many reads find items behind."""
        if self._wait_for(rng.randint(0, 2 * MAINTAINERS * self.move_every)):
            self._attempt(wi, "maintain", wi.maintain)

    def _read(self, wi: Client, rng: random.Random) -> None:
        [check] = rng.choices(list(CHECKS), list(CHECKS.values()))
        self._check(wi, rng, check)

    def _follow(self, mirror: Mirror, wi: Client, rng: random.Random) -> None:
        if self._wait_for(50):
            self._check(wi, rng, mirror.check_feed)

    def _check(self, wi: Client, rng: random.Random, check: Callable[[Reader], None]) -> None:
        def in_one_snapshot() -> None:
            with wi.connection.transaction():
                query = "SELECT EXISTS (SELECT FROM wi.stale_namespaces)"
                [(is_behind,)] = wi.connection.execute(query)
                check(Reader(wi, rng, self.known))
            if is_behind:
                self.tally.note("reads checked while a move was behind")

        wi.connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        self._attempt(wi, check.__name__, in_one_snapshot)

    def _look_around(self, wi: Client, rng: random.Random) -> None:
        if self._wait_for(100):
            self.known = world.Known.read(wi)

    def _verify(self, wi: Client, rng: random.Random) -> None:
        if self._wait_for(self.operations // 10):
            self._attempt(wi, "verify", lambda: _check_invariants(wi, self.tally))

    def _terminate(self, wi: Client, rng: random.Random) -> None:
        if self._wait_for(rng.randint(0, 2 * self.terminate_every)):
            query = """
                SELECT pg_terminate_backend(victim.pid) FROM (
                    SELECT pid FROM pg_stat_activity
                    WHERE application_name = %s AND state <> 'idle' AND pid <> pg_backend_pid()
                    ORDER BY random() LIMIT 1) victim"""
            if wi.connection.execute(query, [_WORKER]).rowcount:
                self.tally.note("connections terminated")


def _check_invariants(wi: Client, tally: Tally) -> None:
    for violation in wi.verify():
        tally.fault("broken invariants", str(violation))


def stress(major: int | None, operations: int, items: int, seed: int) -> Tally:
    """A whole run, on a server of its own, since it stops that server and ends its sessions."""
    with throwaway(major, SETTINGS) as cluster:
        with psycopg.connect(cluster.dsn, autocommit=True) as connection:
            install(connection, Plan())
            world.build(Client(connection), random.Random(seed), items)
            known = world.Known.read(Client(connection))
        move_every, terminate_every = min(100, operations // 50), min(1000, operations // 10)
        run = Run(cluster, operations, seed, items, known, move_every, terminate_every)
        run.go()

        with psycopg.connect(cluster.dsn, autocommit=True) as connection:
            wi = Client(connection)
            _check_invariants(wi, run.tally)
            while wi.maintain():
                pass
            _check_invariants(wi, run.tally)
            for (path,) in connection.execute("SELECT path FROM wi.move_backlog"):
                run.tally.fault("broken invariants", f"{path} never caught up")
            run.tally.faults["lost writes"] += run.ledger.lost(wi)
        return run.tally
