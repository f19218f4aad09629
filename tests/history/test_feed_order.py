import random

import psycopg
import pytest

from pywi.errors import InvalidCursor, LimitExceeded
from tests.support import blocked
from tests.support.feed import Follower
from tests.support.moves import fill


def weights(rows):
    return [(row.item_id, row.data["weight"]["to"]) for row in rows]


def test_a_late_commit_is_not_skipped_and_holds_nothing_back(wi, org, connect, isolation):
    first, second = fill(wi, org.api, 2)
    feed = Follower(wi, org.guest, org.acme)
    slow = connect(isolation)
    slow.update_item(org.owner, first, {"weight": 1})
    wi.update_item(org.owner, second, {"weight": 2})
    assert weights(feed.poll()) == [(second, 2)]
    slow.commit()
    assert weights(feed.poll()) == [(first, 1)]
    assert feed.poll() == []


@pytest.mark.not_on_citus("the holder is a session on the worker")
def test_an_overtaken_writer_is_named_as_a_holder(wi, org, connect):
    slow = connect("read committed")
    fill(slow, org.api, 1)
    fill(wi, org.web, 1)
    assert slow.connection.info.backend_pid in [holder.pid for holder in wi.feed_holders()]


@pytest.mark.parametrize("polls_between", [False, True])
def test_an_older_transaction_that_edits_later_comes_later(wi, org, connect, polls_between):
    item, other = fill(wi, org.api, 2)
    feed = Follower(wi, org.guest, org.api, page_size=1)
    older, younger = connect("read committed"), connect("read committed")
    older.value("SELECT pg_current_xact_id()")
    younger.update_item(org.owner, item, {"weight": 1})
    waiting = blocked(older, older.update_item, org.owner, item, {"weight": 2})
    wi.update_item(org.owner, other, {"weight": 9})
    rows = feed.poll() if polls_between else []
    younger.commit()
    waiting.result()
    older.commit()
    rows += feed.poll()
    assert [weight for id, weight in weights(rows) if id == item] == [1, 2]
    assert len(rows) == 3


@pytest.mark.parametrize("strict", ["repeatable read", "serializable"])
def test_a_writer_with_an_old_snapshot_cannot_misorder_an_item(wi, org, connect, strict):
    [item] = fill(wi, org.api, 1)
    older, younger = connect(strict), connect(strict)
    older.value("SELECT pg_current_xact_id()")
    younger.create_note(org.owner, item, "First")
    waiting = blocked(older, older.update_item, org.owner, item, {"weight": 2})
    younger.commit()
    with pytest.raises(psycopg.errors.SerializationFailure):
        waiting.result()


def test_a_reader_is_not_given_its_own_writes_until_they_commit(wi, org, connect, isolation):
    mine, theirs = fill(wi, org.api, 2)
    session = connect(isolation)
    feed = Follower(session, org.guest, org.acme)
    session.update_item(org.owner, mine, {"weight": 1})
    wi.update_item(org.owner, theirs, {"weight": 2})
    rows = feed.poll()
    assert mine not in [row.item_id for row in rows]
    session.update_item(org.owner, mine, {"weight": 3})
    session.commit()
    assert sorted(weights(rows + feed.poll())) == [(mine, 1), (mine, 3), (theirs, 2)]


def test_a_snapshot_older_than_the_cursor_gives_nothing(wi, org, connect):
    first, second, third = fill(wi, org.api, 3)
    slow, reader = connect("read committed"), connect("repeatable read")
    slow.update_item(org.owner, first, {"weight": 1})
    wi.update_item(org.owner, second, {"weight": 2})
    reader.value("SELECT 1")
    slow.commit()
    feed = Follower(wi, org.guest, org.acme)
    assert reader.changes(org.guest, org.acme, feed.cursor) == []
    wi.update_item(org.owner, third, {"weight": 3})
    assert weights(feed.poll()) == [(third, 3)]
    assert reader.changes(org.guest, org.acme, feed.cursor) == []


@pytest.mark.parametrize("seed", range(3))
def test_interleaved_transactions_arrive_once_each_and_in_order(wi, org, connect, seed):
    rng = random.Random(seed)
    projects = [wi.create_namespace(org.system, f"acme/p{n}", "project") for n in range(20)]
    items = [fill(wi, project, 1)[0] for project in [org.api, org.api, org.web, *projects[:4]]]
    feeds = [Follower(wi, org.guest, org.acme, size) for size in (1, 3)]
    feeds += [Follower(wi, org.system, None, 2), Follower(wi, org.guest, org.platform, 2)]
    seen = [[] for _ in feeds]
    sessions = [(connect("read committed"), []) for _ in range(4)]
    committed = []

    for step in range(160):
        session, written = rng.choice(sessions)
        held = {item for other, edits in sessions if other is not session for item, _ in edits}
        roll = rng.random()
        if roll < 0.15:
            session.value("SELECT pg_current_xact_id()")
        elif roll < 0.6 and (free := [item for item in items if item not in held]):
            written.append((rng.choice(free), step))
            session.update_item(org.owner, written[-1][0], {"weight": step})
        elif roll < 0.8:
            committed += written if roll < 0.77 else []
            session.commit() if roll < 0.77 else session.rollback()
            written.clear()
        else:
            for feed, rows in zip(feeds, seen, strict=True):
                rows += feed.page()
    for session, written in sessions:
        session.commit()
        committed += written

    for feed, rows in zip(feeds, seen, strict=True):
        scope = items[:3] if feed.namespace == org.platform else items
        by_item = sorted(weights(rows + feed.poll()), key=lambda edit: edit[0])
        assert by_item == sorted(edit for edit in committed if edit[0] in scope)


def test_a_large_late_transaction_pages_like_any_other(wi, org, connect):
    feed = Follower(wi, org.guest, org.acme, page_size=220)
    slow = connect("read committed")
    late = fill(slow, org.api, 250)
    early = fill(wi, org.web, 1)
    assert [row.item_id for row in feed.poll()] == early
    slow.commit()
    later = fill(wi, org.web, 1)
    assert [[row.item_id for row in feed.page()] for _ in "ab"] == [late[:220], late[220:] + later]


def test_an_empty_install_has_a_cursor(wi):
    feed = Follower(wi, -1, None)
    assert feed.poll() == []
    [item] = fill(wi, wi.create_namespace(-1, "acme"), 1)
    assert feed.actions() == [(item, "created")]


def test_bad_cursors_and_page_sizes_are_refused(wi, org):
    cursor = wi.feed_cursor(org.guest, org.api)
    for bad in "", "nonsense", cursor[:-3], cursor + "1", wi.feed_cursor(org.guest, org.web):
        with pytest.raises(InvalidCursor):
            wi.changes(org.guest, org.api, bad)
    with pytest.raises(LimitExceeded):
        wi.changes(org.guest, org.api, cursor, 1001)
