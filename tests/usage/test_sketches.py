from datetime import date, timedelta

import psycopg
import pytest

from pywi import errors
from pywi.client import Client
from pywi.deploy.install import install
from pywi.deploy.plan import Plan

DAY = date(2024, 3, 4)
WORD = 2**32 - 1


def token(user):
    """Bob Jenkins's lookup3 as PostgreSQL seeds it, for the key 0 with the user as the seed."""

    def rotate(word, by):
        word &= WORD
        return (word << by | word >> (32 - by)) & WORD

    a = b = c = (0x9E3779B9 + 4 + 3923095) & WORD
    if user:
        a, b = a + (user >> 32 & WORD), b + (user & WORD)
        for by in (4, 6, 8, 16, 19, 4):
            a, b, c = b, c + b, (a - c) ^ rotate(c, by)
    for by in (14, 11, 25, 16, 4, 14, 24):
        a, b, c = b, (c ^ b) - rotate(b, by), a
    high, low = a & WORD, b & WORD
    rank = 32 - (low & 0x7FFFFFFF | 1).bit_length()
    return rank << 20 | high * 1_024_000 >> 32


def test_the_hash_is_the_same_on_every_version(usage, wi, system):
    users = [0, 1, -1, 42, 2**32, 2**63 - 1, -(2**63), *range(10**9, 10**9 + 200)]
    usage.track("login", users, DAY)
    assert wi.export_usage(system, "login", DAY, DAY) == {
        "version": 1,
        "tokens": sorted(map(token, users)),
    }


def test_exported_planes_hold_each_users_bit_and_no_other(usage, wi, system):
    usage.track("login", range(2000), DAY)
    usage.fold()
    planes = {}
    for user in range(2000):
        rank, bucket = token(user) >> 20, token(user) >> 4 & 0xFFFF
        planes[rank] = planes.get(rank, 0) | 1 << (63_999 - bucket)
    expected = [
        f"{planes[rank]:016000x}" if rank in planes else None for rank in range(1, max(planes) + 1)
    ]
    exported = wi.export_usage(system, "login", DAY, DAY)
    assert exported == {"version": 1, "floor": 0, "planes": expected}


@pytest.mark.parametrize(("here", "there"), [(0, 10), (300, 400), (10, 5000), (5000, 8000)])
def test_merged_sketches_equal_the_sketch_of_all_the_users(usage, wi, system, here, there):
    usage.track("login", range(here), DAY)
    usage.track("search", range(here // 2, here // 2 + there), DAY)
    sketches = [wi.export_usage(system, name, DAY, DAY) for name in ("login", "search")]
    merged = wi.merge_sketches(sketches)
    assert wi.sketch_users(merged) == usage.count("active", DAY)
    assert merged == wi.export_usage(system, "active", DAY, DAY)


def test_another_install_can_import_a_sketch_any_number_of_times(usage, wi, system, empty_dsn):
    usage.track("login", range(3000), DAY)
    usage.track("search", range(2000, 4000), DAY)
    with psycopg.connect(empty_dsn, autocommit=True) as connection:
        install(connection, Plan())
        other = Client(connection)
        root = other.create_namespace(system, "acme")
        event = "users_creating_work_items"
        for name in ("login", "search", "login"):
            sketch = wi.export_usage(system, name, DAY, DAY)
            other.import_usage(system, event, DAY, sketch, root, "epic")
            other.maintain()
        counts = {other.unique_users("xmau_product_planning", DAY, DAY, r) for r in (root, None)}
        assert counts == {usage.count("active", DAY)}
        assert other.verify() == []


def test_a_billion_users_are_estimated_from_their_expected_planes(wi):
    planes = []
    for rank in range(12, 32):
        ones = round(64_000 * (1 - (1 - 2**-rank / 64_000) ** 10**9))
        planes.append(f"{2**ones - 1:016000x}")
    sketch = {"version": 1, "floor": 11, "planes": planes}
    assert wi.sketch_users(sketch) == pytest.approx(10**9, rel=1e-4)


def test_a_malformed_sketch_is_refused(wi):
    plane = "f" + "0" * 15_999
    for sketch in [
        None,
        [],
        {"tokens": []},
        {"version": 2, "tokens": []},
        {"version": 1},
        {"version": 1, "tokens": None},
        {"version": 1, "tokens": [5]},
        {"version": 1, "tokens": [None]},
        {"version": 1, "tokens": [2**21 - 1]},
        {"version": 1, "tokens": [2**20] * 513},
        {"version": 1, "tokens": [], "floor": 0},
        {"version": 1, "floor": 0, "planes": []},
        {"version": 1, "floor": 31, "planes": [plane]},
        {"version": 1, "floor": 30, "planes": [plane, plane]},
        {"version": 1, "floor": 0, "planes": ["ff"]},
        {"version": 1, "floor": 0, "planes": ["g" * 16_000]},
    ]:
        with pytest.raises((errors.InvalidArgument, errors.UnknownKey, errors.LimitExceeded)):
            wi.sketch_users(sketch)


def test_a_sketch_that_no_users_could_make_still_gets_an_answer(wi):
    full, nearly = "f" * 16_000, "f" * 15_800 + "0" * 200
    for floor, planes in [(0, [full] * 31), (0, [nearly] * 31), (0, [full]), (30, [nearly])]:
        assert wi.sketch_users({"version": 1, "floor": floor, "planes": planes}) >= 64_000


def test_folding_leaves_no_user_id_and_a_small_day_stays_small(usage, wi):
    user = 987_654_321_012
    for offset in range(30):
        usage.track("login", [user, user + 1, user + 2], DAY + timedelta(offset))
    usage.fold()
    assert wi.value("SELECT count(*) FROM wi.usage_events") == 0
    assert wi.value("SELECT count(*) FROM wi.usage_planes") == 0
    rows = wi.sql("SELECT s::text AS text, pg_column_size(s.*) AS size FROM wi.usage_sketches s")
    assert not any(str(user)[:-1] in row.text for row in rows)
    assert sum(row.size for row in rows) < 30 * 128
