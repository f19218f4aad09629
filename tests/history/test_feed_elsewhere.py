"""The feed on a standby, after a failover, and after a restore into another cluster."""

import time
from contextlib import ExitStack, closing
from types import SimpleNamespace

import psycopg
import pytest

from pywi import DEFAULT_SCHEMA
from pywi.deploy.install import install
from pywi.deploy.plan import Plan
from pywi.errors import InvalidCursor
from pywi.server import account
from pywi.server.cluster import NOT_DURABLE, scratch, throwaway
from tests.support import Session
from tests.support.feed import Follower
from tests.support.moves import fill
from tests.support.organisation import SYSTEM


@pytest.fixture(scope="module")
def major(pytestconfig):
    chosen = pytestconfig.getoption("pywi_postgres")
    return int(chosen) if chosen else None


@pytest.fixture(scope="module")
def primary(major):
    with throwaway(major, {"synchronous_commit": "on"}) as cluster:
        with psycopg.connect(cluster.dsn, autocommit=True) as connection:
            install(connection, Plan(DEFAULT_SCHEMA))
        yield cluster


@pytest.fixture
def session():
    with ExitStack() as stack:

        def open_session(cluster, autocommit=True):
            connection = psycopg.connect(cluster.dsn, autocommit=autocommit)
            place = SimpleNamespace(schema=DEFAULT_SCHEMA, dsn=cluster.dsn, admin_dsn=cluster.dsn)
            return Session(stack.enter_context(closing(connection)), place)

        yield open_session


@pytest.fixture
def standby(primary, major):
    with scratch(major) as cluster:
        cluster.folder.mkdir(mode=0o700)
        account.hand_over(cluster.folder)
        primary.run("pg_basebackup", "-d", primary.dsn, "-D", cluster.data, "-RN", "-c", "fast")
        cluster.start(NOT_DURABLE)
        yield cluster


def replay(wi, replica):
    written = wi.value("SELECT pg_current_wal_flush_lsn()")
    deadline = time.monotonic() + 60
    while not replica.value("SELECT pg_last_wal_replay_lsn() >= %s", [written]):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_standby_skips_nothing_and_a_failover_that_lost_commits_is_loud(
    primary, standby, session
):
    wi, replica, slow = session(primary), session(standby), session(primary, autocommit=False)
    top = wi.create_namespace(SYSTEM, "replicated")
    first, second = fill(wi, top, 2)
    slow.update_item(SYSTEM, first, {"weight": 1})
    wi.update_item(SYSTEM, second, {"weight": 2})
    replay(wi, replica)
    feed = Follower(replica, SYSTEM, top, from_start=True)
    assert feed.actions() == [(first, "created"), (second, "created")]
    assert [row.holds_back for row in replica.feed_holders()] == ["the feed on this standby"]

    roaming = Follower(wi, SYSTEM, top)
    roaming.wi = replica
    assert roaming.poll() == []
    slow.commit()
    replay(wi, replica)
    assert feed.actions() == [(first, "updated"), (second, "updated")]
    assert roaming.actions() == [(first, "updated")]

    replica.value("SELECT pg_promote()")
    fill(wi, top, 1)
    lost = wi.feed_cursor(SYSTEM, top)
    for _ in range(3):
        with pytest.raises(InvalidCursor):
            replica.changes(SYSTEM, top, lost)
        [item] = fill(replica, top, 1)
        assert feed.actions() == [(item, "created")]


def test_a_restore_refuses_old_cursors_and_keeps_every_entry_in_order(primary, major, session):
    wi = session(primary)
    top = wi.create_namespace(SYSTEM, "dumped")
    [item] = fill(wi, top, 1)
    # Leaves the stored transaction ids well ahead of the new cluster's.
    wi.sql(
        "DO $$ BEGIN FOR n IN 1..5000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$"
    )
    wi.update_item(SYSTEM, item, {"weight": 1})
    before = wi.changes(SYSTEM, top)
    dump = primary.folder / "dump"
    primary.run("pg_dump", "-d", primary.dsn, "-Fc", "-f", dump)

    with throwaway(major) as cluster:
        cluster.run("pg_restore", "-d", cluster.dsn, "--no-owner", dump)
        restored = session(cluster)
        with pytest.raises(InvalidCursor, match="restore"):
            restored.changes(SYSTEM, top, before[-1].cursor)
        present = Follower(restored, SYSTEM, top)
        restored.update_item(SYSTEM, item, {"weight": 2})

        rows = Follower(restored, SYSTEM, top, page_size=1, from_start=True).poll()
        assert [row[:5] for row in rows[:2]] == [row[:5] for row in before]
        assert [row.data for row in rows[2:]] == [{"weight": {"from": 1, "to": 2}}]
        assert present.actions() == [(item, "updated")]
        assert [row[:5] for row in restored.item_history(SYSTEM, item)] == [r[:5] for r in rows]
