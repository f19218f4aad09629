"""Races that are forced by real lock waits, not by sleeping."""

import threading
import time
from concurrent.futures import Future, wait

import psycopg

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
