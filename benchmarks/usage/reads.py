"""One aggregate's distinct users over the same events, as each design stores them at its best."""

import statistics
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

import click
from redis import Redis

from benchmarks.harness import Bench, medians, print_table, timed

DAYS = [date(2024, 3, 6) + timedelta(offset) for offset in range(28)]

# Some of a million users are far busier than others. All eight events, on five item types.
EVENTS = """
    CREATE TABLE events AS
    SELECT floor(%(users)s * random() ^ 2)::bigint AS user_id,
        %(first)s::date + (n::bigint * 28 / %(events)s)::integer AS day,
        names.events[1 + floor(8 * random() ^ 2)] AS event,
        (ARRAY['issue', 'task', 'epic', 'incident', 'requirement'])[1 + floor(5 * random() ^ 3)]
            AS type
    FROM (SELECT events FROM wi.usage_definitions() WHERE name = 'xmau_plan') names,
        generate_series(0, %(events)s - 1) n
"""
# The rows that wi.track would append, in one statement.
APPEND = """
    INSERT INTO wi.usage_events (user_id, root_id, day, event, type)
    SELECT user_id, 0, day, event, type FROM events
"""
PYWI = "SELECT wi.unique_users('xmau_plan', %s, %s)"
EXACT = [
    "SELECT count(DISTINCT user_id) FROM events WHERE day BETWEEN %s AND %s",
    "SELECT count(*) FROM (SELECT DISTINCT user_id FROM events WHERE day BETWEEN %s AND %s) u",
]
# 2^14 registers are as accurate as Redis, and 2^17 as pywi.
HLL_SIZES = (14, 17)

Run = Callable[..., Any]


def report_reads(bench: Bench, redis: Redis | None, hll: bool, scale: float) -> None:
    run = bench.owner.connection.execute
    events = round(5_000_000 * scale)
    run("SELECT setseed(0)")
    run(EVENTS, {"users": events // 5, "events": events, "first": DAYS[0]})
    run(APPEND)
    _fold(bench, events)
    _load_rivals(run, redis, hll)
    run("VACUUM ANALYZE")

    _compare(bench, redis, hll, DAYS, f"28 days, {events:,} events")
    _compare(bench, redis, hll, DAYS[-7:], "7 days")
    _compare(bench, redis, hll, DAYS[2:-2], "24 days, for which pywi must merge four spans")
    _report_storage(run, redis, hll)

    run(APPEND + " WHERE day = %s LIMIT 1000", [DAYS[-1]])
    read = _query(bench.app.connection.execute, PYWI, DAYS)
    unfolded = medians({"pywi": read}, rounds=200)["pywi"]
    click.echo(f"With 1,000 events not yet folded, pywi reads the 28 days in {unfolded:.3f} ms.\n")


def _fold(bench: Bench, events: int) -> None:
    more = [True]
    slices = []
    while more[-1]:
        slices.append(timed(lambda: more.append(bench.app.maintain())))
    click.echo(
        f"maintain() folded and rolled up {events / sum(slices) * 1000:,.0f} events a second, in "
        f"{len(slices)} slices (median {statistics.median(slices):.0f} ms, "
        f"longest {max(slices):.0f} ms).\n"
    )


def _load_rivals(run: Run, redis: Redis | None, hll: bool) -> None:
    """The sketches get one value a day for this very aggregate, which is the least to read."""
    run("CREATE INDEX ON events (user_id, day)")
    run("CREATE INDEX ON events (day, user_id)")
    if redis:
        for day, users in run(
            "SELECT day, array_agg(user_id) FROM events GROUP BY day", binary=True
        ):
            redis.pfadd(str(day), *users)
    for bits in HLL_SIZES if hll else ():
        run(f"CREATE TABLE hll_{bits} (day date PRIMARY KEY, users hll)")
        run(f"ALTER TABLE hll_{bits} ALTER users SET STORAGE EXTERNAL")
        run(
            f"INSERT INTO hll_{bits} SELECT day,"
            f" hll_add_agg(hll_hash_bigint(user_id), {bits}, 5) FROM events GROUP BY day"
        )


def _query(run: Run, query: str, days: list[date]) -> Callable[[], float]:
    return lambda: run(query, [days[0], days[-1]], prepare=True).fetchone()[0]


def _compare(bench: Bench, redis: Redis | None, hll: bool, days: list[date], title: str) -> None:
    run = bench.owner.connection.execute
    reads = {"pywi": _query(bench.app.connection.execute, PYWI, days)}
    if redis:
        keys = [str(day) for day in days]
        reads["Redis PFCOUNT"] = lambda: redis.pfcount(*keys)
        # pywi merges spans ahead of time, and an application could do so in Redis too.
        merged = f"{keys[0]}..{keys[-1]}"
        redis.pfmerge(merged, *keys)
        reads["Redis, this range merged beforehand"] = lambda: redis.pfcount(merged)
    for bits in HLL_SIZES if hll else ():
        union = f"SELECT hll_cardinality(hll_union_agg(users)) FROM hll_{bits}"
        reads[f"hll, 2^{bits} registers"] = _query(
            run, f"{union} WHERE day BETWEEN %s AND %s", days
        )
    times = medians(reads, rounds=300, warm_up=20)

    # Timed apart, since a scan of every event would empty the others' processor caches.
    exact = {query: _query(run, query, days) for query in EXACT}
    times["COUNT(DISTINCT)"] = min(medians(exact, rounds=3, warm_up=1).values())
    counts = {name: round(read()) for name, read in reads.items()}
    truth = counts["COUNT(DISTINCT)"] = exact[EXACT[0]]()
    print_table(
        ["Design", "Users", "Error", "ms", "Times pywi's"],
        [
            [
                name,
                users,
                f"{users / truth - 1:+.2%}",
                f"{times[name]:.3f}",
                f"{times[name] / times['pywi']:,.1f}",
            ]
            for name, users in counts.items()
        ],
        f"{title}: median time at the client",
    )
    click.echo()


def _report_storage(run: Run, redis: Redis | None, hll: bool) -> None:
    def value(query: str) -> int:
        return int(run(query).fetchone()[0])

    def sketches(condition: str) -> int:
        return value(
            "SELECT coalesce(sum(pg_column_size(s.tokens) + (SELECT coalesce(sum("
            " pg_column_size(p.bits)), 0) FROM wi.usage_planes p WHERE p.sketch_id = s.id)), 0)"
            f" FROM wi.usage_sketches s WHERE {condition}"
        )

    sizes = {
        "pywi: the aggregate's day": sketches("name = 'xmau_plan' AND days = 1"),
        "pywi: with its 7-day and 28-day spans": sketches("name = 'xmau_plan'"),
        "pywi: 8 events by 5 types, for any future aggregate": sketches("NOT is_rollup"),
        "pywi: all 13 counters, tables and indexes on disk": value(
            "SELECT pg_total_relation_size('wi.usage_sketches')"
            " + pg_total_relation_size('wi.usage_planes')"
        ),
    }
    if redis:
        sizes["Redis: the aggregate's day"] = sum(redis.strlen(str(day)) for day in DAYS)
    for bits in HLL_SIZES if hll else ():
        sizes[f"hll, 2^{bits} registers: the aggregate's day"] = value(
            f"SELECT sum(pg_column_size(users)) FROM hll_{bits}"
        )
    sizes["Every event, without indexes"] = value("SELECT pg_table_size('events')")
    rows = [[name, size // len(DAYS)] for name, size in sizes.items()]
    print_table(["What", "Bytes per day"], rows, "Storage")
    click.echo()
