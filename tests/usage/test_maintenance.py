import threading
from datetime import date, timedelta

import psycopg
import pytest

from pywi import errors
from tests.support import blocked, together

DAY = date(2024, 3, 4)
NOON = "2024-03-04 12:00Z"


def test_writers_wait_neither_for_each_other_nor_for_a_fold(usage, connect, isolation):
    usage.track("login", range(100), DAY)
    folder, *writers = (connect(isolation) for _ in range(3))
    folder.maintain()
    for user, writer in enumerate(writers, 100):
        writer.sql("SET lock_timeout = '1s'")
        writer.track("login", 7, NOON)
        writer.track("login", user, NOON)
    for session in (*writers, folder):
        session.commit()
    assert usage.count("active", DAY) == 102


def test_an_event_that_commits_after_a_later_one_was_folded_counts(usage, connect):
    slow, undone = connect("read committed"), connect("read committed")
    slow.track("login", 1, NOON)
    undone.track("login", 2, NOON)
    usage.track("login", [3], DAY)
    assert usage.count("login", DAY) == 1
    slow.commit()
    undone.rollback()
    assert usage.count("login", DAY) == 2


def test_a_reader_sees_one_count_before_during_and_after_a_fold(usage, wi, connect, isolation):
    usage.track("login", range(3000), DAY)
    reader, folder = connect(isolation), connect("read committed")
    counts = [reader.unique_users("active", DAY, DAY)]
    folder.maintain()
    counts += [session.unique_users("active", DAY, DAY) for session in (reader, folder)]
    folder.commit()
    counts += [session.unique_users("active", DAY, DAY) for session in (reader, wi)]
    assert counts == [pytest.approx(3000, rel=0.01)] + counts[:1] * 4


def test_counts_never_waver_while_two_sessions_fold(usage, wi, connect, isolation):
    for offset in range(10):
        usage.track("login", range(offset * 300, offset * 300 + 700), DAY + timedelta(offset))
    expected = wi.unique_users("active", DAY, DAY + timedelta(27))
    done = threading.Event()

    def fold(session):
        more = True
        while more:
            try:
                more = session.maintain()
                session.commit()
            except psycopg.errors.SerializationFailure:
                session.rollback()

    def fold_twice():
        try:
            together(lambda: fold(connect(isolation)), lambda: fold(connect(isolation)))
        finally:
            done.set()

    def read():
        seen = {expected}
        while not done.is_set():
            seen.add(wi.unique_users("active", DAY, DAY + timedelta(27)))
        return seen

    assert together(fold_twice, read)[1] == {expected}
    assert usage.count("active", DAY, DAY + timedelta(27)) == expected


@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_a_fold_from_an_old_snapshot_cannot_miss_a_new_aggregate(usage, wi, system, connect, level):
    usage.track("login", range(100), DAY)
    usage.fold()
    usage.track("login", [100], DAY)
    stale = connect(level)
    stale.system_actor()
    wi.define_usage_aggregate(system, "new", ["login"])
    with pytest.raises(psycopg.errors.SerializationFailure):
        stale.maintain()
    stale.rollback()
    assert usage.count("new", DAY) == 101


def test_a_definition_waits_for_a_fold_and_then_covers_it(usage, system, connect):
    usage.track("login", range(100), DAY)
    folder, definer = connect("read committed"), connect()
    folder.maintain()
    defined = blocked(definer, definer.define_usage_aggregate, system, "active", ["search"])
    folder.commit()
    defined.result()
    assert usage.count("active", DAY) == 0


def test_maintenance_catches_up_on_three_months_and_ten_year_old_history(usage, wi, today):
    old = today - timedelta(3650)
    wi.sql(
        "SELECT count(wi.track('login', d * 7 % 300 + u, now() - d * interval '24 hours'))"
        " FROM generate_series(0, 89) d, generate_series(0, 69) u"
    )
    wi.sql(
        "SELECT count(wi.track('search', 1000 + d / 12, %s::date + d + time '12:00'))"
        " FROM generate_series(0, 1199) d",
        [old],
    )
    recent = {d * 7 % 300 + u for d in range(90) for u in range(70)}
    assert usage.count("active", old, today + timedelta(1)) == len(recent) + 100
    assert wi.value("SELECT count(*) FROM wi.usage_events") == 0


def test_a_steady_flood_of_events_starves_neither_folding_nor_roll_ups(usage, wi):
    usage.track("search", range(100), DAY)
    wi.sql(
        "INSERT INTO wi.usage_events (user_id, root_id, day, event, type)"
        " SELECT 1, 0, %s, 'login', 'type ' || n FROM generate_series(1, 30000) n",
        [DAY],
    )
    assert wi.maintain()
    assert wi.column("SELECT DISTINCT event FROM wi.usage_events") == ["login"]
    assert wi.value("SELECT count(*) FROM wi.usage_sketches WHERE is_rollup") > 0


def test_days_are_kept_for_good_unless_a_retention_is_set(usage, wi, system, today):
    for back in range(0, 30, 5):
        usage.track("login", range(back * 14, back * 14 + 70), today - timedelta(back))
    assert usage.count("active", "-infinity", today) == 420
    wi.set_usage_retention(system, 13)
    usage.fold()
    usage.track("login", [9000], today - timedelta(20))
    assert usage.count("active", "-infinity", today) == 210
    assert wi.value("SELECT min(first_day) FROM wi.usage_sketches") >= today - timedelta(12)
    assert [row.users for row in wi.usage_trend(system, "active", today, None, 7, 2)] == [None, 140]
    assert wi.sql("SELECT * FROM wi.usage_28_days") == []

    wi.set_usage_retention(system, None)
    assert usage.count("active", today - timedelta(27), today) == 210
    usage.track("login", [9000], today - timedelta(20))
    assert usage.count("active", today - timedelta(27), today) == 211


def test_a_longer_retention_does_not_pass_expired_days_off_as_quiet_ones(usage, wi, system, today):
    usage.track("login", range(50), today - timedelta(10))
    usage.track("login", [50], today)
    wi.set_usage_retention(system, 7)
    usage.fold()
    wi.set_usage_retention(system, None)
    usage.fold()
    assert [row.users for row in wi.usage_trend(system, "active", today, None, 7, 2)] == [None, 1]
    assert wi.sql("SELECT * FROM wi.usage_28_days") == []


def test_a_retention_that_expired_nothing_leaves_no_gap_once_lifted(usage, wi, system, today):
    usage.track("login", [1], today)
    wi.set_usage_retention(system, 7)
    usage.fold()
    wi.set_usage_retention(system, None)
    assert [row.users for row in wi.usage_trend(system, "active", today, None, 7, 2)] == [0, 1]


@pytest.mark.parametrize("days", [0, -1, 36_501])
def test_an_impossible_retention_is_refused(wi, system, days):
    with pytest.raises(errors.InvalidArgument, match="from 1 to 36500"):
        wi.set_usage_retention(system, days)


def test_a_deleted_root_loses_its_figures_and_the_install_keeps_them(usage, wi, system, connect):
    gone, kept = (wi.create_namespace(system, path) for path in ("gone", "kept"))
    usage.track("login", range(100), DAY, gone)
    usage.track("login", range(100, 200), DAY, kept)
    usage.fold()
    usage.track("login", [200], DAY, gone)
    in_flight = connect("read committed")
    in_flight.track("login", 201, NOON, gone)
    wi.sql("DELETE FROM wi.namespaces WHERE id = %s", [gone])
    in_flight.commit()
    assert [usage.count("active", DAY, root=root) for root in (kept, None)] == [100, 202]
    assert set(wi.column("SELECT root_id FROM wi.usage_sketches")) == {0, kept}


def test_deleting_a_user_removes_the_rows_that_name_them(usage, wi, system):
    ann, bob = (wi.create_user(system, name) for name in ("ann", "bob"))
    usage.track("login", [ann, bob], DAY)
    wi.delete_user(system, ann)
    assert wi.column("SELECT user_id FROM wi.usage_events") == [bob]


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM wi.usage_sketches WHERE is_rollup AND days = 7",
        "UPDATE wi.usage_sketches SET tokens = tokens[2:] WHERE NOT is_rollup",
    ],
)
def test_a_damaged_roll_up_is_reported_and_can_be_rebuilt(usage, wi, damage):
    usage.track("login", range(100), DAY)
    usage.fold()
    wi.sql(damage)
    assert "usage_rollup" in {row[0] for row in wi.verify()}
    wi.call("_repair_usage")
    usage.fold()
    assert wi.verify() == []
