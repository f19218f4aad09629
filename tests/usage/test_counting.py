import random
from datetime import UTC, date, datetime, timedelta

import pytest

from pywi import errors

DAY = date(2024, 3, 4)


def day(offset):
    return DAY + timedelta(offset)


def test_no_users_and_one_user_are_exact(usage):
    assert usage.count("login", DAY) == 0
    usage.track("login", [7, 7, 7], DAY)
    usage.track("search", [7], day(1))
    assert usage.count("active", DAY, day(1)) == 1


def test_every_count_up_to_a_hundred_is_right(usage, wi):
    users = random.Random(1).sample(range(10**12), 100)
    for number, user in enumerate(users):
        usage.track("login", [user], day(number))
    usage.fold()
    assert [wi.unique_users("login", DAY, day(n)) for n in range(100)] == list(range(1, 101))


def test_any_bigint_is_a_user_of_its_own(usage):
    swapped_halves = [1 << 32 | 2, 2 << 32 | 1, 3, 3 << 32]
    usage.track("login", [0, -1, 2**63 - 1, -(2**63), *swapped_halves], DAY)
    assert usage.count("login", DAY) == 8


@pytest.mark.parametrize("users", [512, 513, 1000, 10_000])
def test_large_counts_are_within_one_percent(usage, users):
    usage.track("login", range(users), DAY)
    usage.track("search", range(users // 2), day(1))
    assert usage.count("active", DAY, day(1)) == pytest.approx(users, rel=0.01)


def test_a_count_stays_the_same_when_planes_fill_up_and_are_dropped(usage, wi, system):
    # Made inside the server, since tracking this many users would take most of a minute.
    evens, odds = wi.column(
        "SELECT wi._sketch_to_json(wi._sketch_union(ARRAY[wi._sketch_of(ARRAY("
        " SELECT wi._usage_token(generate_series(start, 640000, 2))))]))"
        " FROM generate_series(0, 1) start"
    )
    wi.import_usage(system, "login", DAY, evens)
    for sketch_day in (day(1), DAY):
        wi.import_usage(system, "login", sketch_day, odds)
        assert usage.count("login", DAY, day(3)) == pytest.approx(640_000, rel=0.01)
    assert (evens["floor"], wi.export_usage(system, "login", DAY, DAY)["floor"]) == (0, 1)
    usage.track("login", range(640_000, 645_000), day(3))
    assert usage.count("login", DAY, day(3)) == pytest.approx(645_000, rel=0.01)


def test_days_are_utc_whatever_the_time_zone(usage, wi):
    wi.sql("SET TimeZone = 'Pacific/Kiritimati'")
    wi.track("login", 1, datetime(2024, 3, 4, 23, 59, 59, tzinfo=UTC))
    wi.track("login", 2, datetime(2024, 3, 5, tzinfo=UTC))
    wi.track("login", 3, "2024-03-05 01:00+02")
    assert [usage.count("login", day(n)) for n in (-1, 0, 1)] == [0, 2, 1]


def test_an_event_happens_now_unless_it_says_otherwise(usage, wi, today):
    wi.track("login", 1)
    wi.track("LOGIN", 2, None)
    assert usage.count("Login", today, today + timedelta(1)) == 2


def test_a_late_event_counts_in_a_day_that_was_folded(usage):
    usage.track("login", range(100), DAY)
    usage.track("login", range(100), day(40))
    usage.fold()
    usage.track("login", [5, 1000], day(3))
    assert usage.count("active", DAY, day(27)) == 101
    assert usage.count("active", day(1), day(28)) == 2


def test_a_range_may_be_unbounded(usage):
    usage.track("login", range(70), date(1, 1, 1))
    usage.track("login", range(60, 140), date(9999, 12, 31))
    assert usage.count("active", "-infinity", "infinity") == 140
    assert usage.count("active", "infinity") == usage.count("active", "-infinity") == 0


def test_an_event_counts_for_its_root_and_for_the_install(usage, wi, system):
    acme, other = (wi.create_namespace(system, path) for path in ("acme", "other"))
    api = wi.create_namespace(system, "acme/api", "project")
    usage.track("login", [1, 2], DAY, api)
    usage.track("login", [2, 3, 4], DAY, other)
    usage.track("login", [5], DAY)
    assert [wi.unique_users("login", DAY, DAY, root) for root in (acme, other, None)] == [2, 3, 5]
    assert [usage.count("login", DAY, root=root) for root in (acme, other, None)] == [2, 3, 5]


@pytest.mark.parametrize("seed", range(3))
def test_random_ranges_equal_a_set_model_at_every_stage(usage, wi, system, today, seed):
    """Under 513 users nothing is estimated. The days straddle today, and arrive in any order."""
    rng = random.Random(seed)
    roots = [wi.create_namespace(system, path) for path in ("a", "b")]
    wi.define_usage_aggregate(system, "narrow", ["search", {"name": "login", "types": ["epic"]}])
    counts_for = {
        "login": lambda event, type: event == "login",
        "active": lambda event, type: True,
        "narrow": lambda event, type: event == "search" or type == "epic",
    }
    log = []
    for _ in range(25):
        event, type = rng.choice(["login", "search"]), rng.choice(["epic", "task", None])
        when, root = today + timedelta(rng.randint(-60, 8)), rng.choice([*roots, None])
        users = rng.sample(range(480), rng.choice([1, 5, 70]))
        usage.track(event, users, when, root, type)
        log.append((event, type, when, root, users))
        if rng.random() < 0.5:
            wi.maintain()
        for _ in range(12):
            name, scope = rng.choice(list(counts_for)), rng.choice([*roots, None])
            first = today + timedelta(rng.randint(-70, 8))
            last = first + timedelta(rng.choice([0, 2, 5, 6, 7, 15, 26, 27, 28, 60]))
            expected = {
                user
                for event, type, when, root, users in log
                if counts_for[name](event, type) and first <= when <= last and scope in (None, root)
                for user in users
            }
            assert wi.unique_users(name, first, last, scope) == len(expected)


def test_users_in_both_are_exact_for_small_sets(usage, wi):
    usage.track("login", range(30), DAY)
    usage.track("search", range(20, 60), DAY)
    usage.track("login", range(25, 100), day(7))
    assert wi.users_in_both("login", "search", DAY, DAY) == (10, 0)
    assert wi.users_in_both("login", "login", DAY, DAY, None, day(7), day(7)) == (5, 0)


@pytest.mark.parametrize("shared", [0, 1200, 3000])
def test_users_in_both_lie_within_the_stated_error(usage, wi, shared):
    usage.track("login", range(3000), DAY)
    usage.track("search", range(3000 - shared, 6000 - shared), DAY)
    usage.fold()
    users, error = wi.users_in_both("login", "search", DAY, DAY)
    assert 0 < error < 20
    assert users >= 0
    assert abs(users - shared) <= 2 * error


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("nope", DAY, DAY), errors.NotFound, 'event or aggregate named "nope"'),
        ((None, DAY, DAY), errors.NotFound, "named null"),
        (("login", day(1), DAY), errors.InvalidArgument, "2024-03-05 to 2024-03-04 is reversed"),
        (("login", None, DAY), errors.InvalidArgument, "null to 2024-03-04 lacks a day"),
        (("login", DAY, DAY, 0), errors.NotFound, "namespace 0 not found"),
    ],
)
def test_a_bad_read_is_a_clear_error(usage, wi, arguments, error, message):
    wi.sql("SET DateStyle = 'German'")
    with pytest.raises(error, match=message):
        wi.unique_users(*arguments)


def test_a_subgroup_is_refused_rather_than_counted_as_empty(usage, wi, system):
    wi.create_namespace(system, "acme")
    with pytest.raises(errors.InvalidArgument, match="not a root"):
        wi.unique_users("login", DAY, DAY, wi.create_namespace(system, "acme/sub"))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("nope", 1), errors.NotFound, 'event named "nope"'),
        (("active", 1), errors.InvalidArgument, "is an aggregate, not an event"),
        (("login", None), errors.InvalidArgument, "user_id must not be null"),
        (("login", 1, "infinity"), errors.InvalidArgument, "years 1 to 9999"),
        (("login", 1, "10000-01-01Z"), errors.InvalidArgument, "years 1 to 9999"),
        (("login", 1, None, 404), errors.NotFound, "namespace 404"),
        (("login", 1, None, None, " "), errors.InvalidArgument, "type must be a name"),
        (("login", 1, None, None, "x" * 256), errors.LimitExceeded, "the limit is 255"),
    ],
)
def test_a_bad_event_is_a_clear_error(usage, wi, arguments, error, message):
    with pytest.raises(error, match=message):
        wi.track(*arguments)
