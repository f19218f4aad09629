"""Root-mean-square error over independent trials, each a run of consecutive ids of its own."""

import math
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from redis import Redis

from benchmarks.harness import Bench, print_table

# Users, and how many trials grow that far. A trial is measured at every size that it passes.
TRIALS = {
    1: 200,
    100: 200,
    1_000: 200,
    10_000: 200,
    30_000: 100,
    100_000: 50,
    300_000: 30,
    1_000_000: 20,
    3_000_000: 12,
    10_000_000: 12,
}

# The product's own hash, union and estimator, without a row per user in between: the trials hold
# 135 million users. The read benchmark gives the error through tables and folding.
PYWI = """
    CREATE FUNCTION pywi_trial(base bigint, sizes bigint[]) RETURNS SETOF bigint
    LANGUAGE plpgsql AS $$
    DECLARE
        v_sketch wi._sketch := wi._sketch_of('{}');
        v_done bigint := 0;
        v_size bigint;
        v_next bigint;
    BEGIN
        FOREACH v_size IN ARRAY sizes LOOP
            WHILE v_done < v_size LOOP
                v_next := least(v_size, v_done + 500000);
                v_sketch := wi._sketch_flatten(wi._sketch_union(ARRAY[v_sketch, wi._sketch_of(ARRAY(
                    SELECT wi._usage_token(s.id)
                    FROM (SELECT generate_series(base + v_done, base + v_next - 1)) s (id)
                    WHERE wi._usage_token(s.id) >> 20 > coalesce(v_sketch.floor, 0)))]));
                v_done := v_next;
            END LOOP;
            RETURN NEXT wi._sketch_estimate(v_sketch);
        END LOOP;
    END $$
"""

# The ids are made in the server, since sending them would take most of the run.
REDIS = """
    local last = tonumber(ARGV[2])
    for start = tonumber(ARGV[1]), last, 1000 do
        local ids = {}
        for id = start, math.min(start + 999, last) do ids[id - start + 1] = id end
        redis.call('PFADD', KEYS[1], unpack(ids))
    end
"""

# 2^14 registers, as in Redis.
HLL = """
    SELECT hll_cardinality(hll_union_agg(part.users) OVER (ORDER BY step.high))
    FROM unnest(%(lows)s::bigint[], %(highs)s::bigint[]) step (low, high),
        LATERAL (SELECT hll_add_agg(hll_hash_bigint(s.id), 14, 5)
                 FROM (SELECT generate_series(step.low, step.high - 1)) s (id)) part (users)
    ORDER BY step.high
"""


def report_accuracy(bench: Bench, redis: Redis | None, hll: bool, scale: float) -> None:
    run = bench.owner.connection.execute
    run(PYWI)
    planned = {size: count for size, count in TRIALS.items() if size <= 10_000_000 * scale}
    errors: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))

    with ThreadPoolExecutor(1) as beside:
        for trial in range(max(planned.values())):
            sizes = [size for size, count in planned.items() if trial < count]
            base = trial * 10**8
            highs = [base + size for size in sizes]
            lows = [base, *highs[:-1]]
            in_redis = redis and beside.submit(_redis_trial, redis, lows, highs)
            found = run("SELECT pywi_trial(%s, %s::bigint[])", [base, sizes])
            estimates = {"pywi": [users for (users,) in found]}
            if hll:
                found = run(HLL, {"lows": lows, "highs": highs})
                estimates["hll"] = [users for (users,) in found]
            if in_redis:
                estimates["Redis"] = in_redis.result()
            for name, counts in estimates.items():
                for size, users in zip(sizes, counts, strict=True):
                    errors[name][size].append(users / size - 1)

    print_table(
        ["Users", "Trials", *errors, "pywi's bias", "pywi's worst"],
        [
            [
                size,
                count,
                *(f"{_rms(by_size[size]):.3%}" for by_size in errors.values()),
                f"{sum(ours) / count:+.3%}",
                f"{max(ours, key=abs):+.3%}",
            ]
            for (size, count), ours in zip(planned.items(), errors["pywi"].values(), strict=True)
        ],
        "Root-mean-square error (target for pywi: at most 0.4% from 1,000 users up)",
    )


def _redis_trial(redis: Redis, lows: list[int], highs: list[int]) -> list[int]:
    redis.delete("trial")
    counts = []
    for low, high in zip(lows, highs, strict=True):
        redis.eval(REDIS, 1, "trial", low, high - 1)
        counts.append(redis.pfcount("trial"))
    return counts


def _rms(values: list[float]) -> float:
    return math.sqrt(sum(value * value for value in values) / len(values))
