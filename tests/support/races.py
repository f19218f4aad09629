"""Races that are forced by real lock waits, not by sleeping."""

import threading
import time
from concurrent.futures import Future, wait

import psycopg
import pytest

ISOLATION_LEVELS = ["read committed", "repeatable read", "serializable"]
PATIENCE = 60


def in_thread(call, *args, **kwargs):
    """Starts the call, and returns its Future."""
    future = Future()

    def run():
        try:
            future.set_result(call(*args, **kwargs))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def blocked(session, call, *args, or_done=False, **kwargs):
    """Starts a call that uses `session`, and returns its Future once it waits for a lock.

    A call that ends without waiting fails the test, unless `or_done` allows that.
    """
    pid = session.connection.info.backend_pid
    future = in_thread(call, *args, **kwargs)
    deadline = time.monotonic() + PATIENCE
    with psycopg.connect(session.admin_dsn, autocommit=True) as observer:
        while not _is_waiting(observer, pid):
            if wait([future], timeout=0.005).done:
                assert or_done, f"the call never waited; it gave {future.result()!r}"
                break
            assert time.monotonic() < deadline, "the call neither waited for a lock nor ended"
    return future


def _is_waiting(observer, pid):
    query = "SELECT pg_blocking_pids(%(pid)s) <> '{}'"
    if observer.execute("SELECT FROM pg_extension WHERE extname = 'citus'").rowcount:
        query += """ OR EXISTS (
            SELECT FROM citus_internal_global_blocked_processes()
            WHERE citus_pid_for_gpid(waiting_global_pid) = %(pid)s)"""
    return observer.execute(query, {"pid": pid}).fetchone()[0]


def together(*calls):
    """Runs the calls at once, each in a thread, and returns their results in order."""
    barrier = threading.Barrier(len(calls))

    def run(call):
        barrier.wait()
        return call()

    futures = [in_thread(run, call) for call in calls]
    wait(futures)
    return [future.result() for future in futures]


@pytest.fixture
def race(connect, isolation):
    """`race(first, second)` runs `first` in one session, lets `second` wait for it in another, and
    commits. It returns or raises what `second` does in the end, which must be `sqlstate` if given.

    Above READ COMMITTED, `second` must first fail with 40001, unless `conflict` is off, and is
    then tried again. `winner_at` is for a `first` that needs an isolation level of its own. With
    `wait` off, `second` only takes its snapshot before the commit.
    """

    def run(first, second, sqlstate=None, winner_at=None, *, wait=True, conflict=True):
        winner, loser = connect(winner_at or isolation), connect(isolation)
        first(winner)
        outcome = blocked(loser, second, loser) if wait else loser.sql("SELECT FROM wi.users")
        winner.commit()
        outcome = outcome if wait else in_thread(second, loser)
        retry = isinstance(outcome.exception(), psycopg.errors.SerializationFailure)
        assert retry == (isolation != "read committed") or not (retry or conflict)
        if retry:
            loser.rollback()
            outcome = in_thread(second, loser)
        if outcome.exception():
            loser.rollback()
        else:
            loser.commit()
        if sqlstate:
            assert outcome.exception().sqlstate == sqlstate
            return None
        return outcome.result()

    return run
