"""Eight pgbench clients, as the application's role, on a mix of reads and committed writes."""

import subprocess
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.everything.data import Names
from benchmarks.harness import Bench, print_table
from pywi.server import binaries

CLIENTS = 8
# The first 50 users are developers in the root. Three ids in four fall on the newest 1% of items.
DRAW = r"""
\set actor random(:user, :user + 49)
\set span CASE WHEN random(1, 4) = 1 THEN :items ELSE :items / 100 END
\set item :first + :items - random(1, :span)
\set other :item - CASE WHEN :item > :first THEN 1 ELSE -1 END
\set place random(:first_project, :project)
\set n random(1, 200)
"""
MIX = {
    "get_item(:actor, :item)": 30,
    "list_notes(:actor, :item)": 5,
    "item_history(:actor, :item)": 5,
    """list_items(:actor, :place, '{"state": "opened"}', 'updated_desc')""": 15,
    "list_items(:actor, :root, jsonb_build_object('labels', 'label' || :n))": 5,
    "list_items(:actor, :root, jsonb_build_object('search', 'word' || :n))": 3,
    "count_items(:actor, :root)": 2,
    """create_item(:actor, :place, 'issue', 'New', '{"labels": ["label1"]}')""": 8,
    "update_item(:actor, :item, jsonb_build_object('title', 'Title ' || :n))": 8,
    "update_item(:actor, :item, jsonb_build_object('weight', :n::integer))": 4,
    "update_item(:actor, :item, jsonb_build_object('status', "
    "CASE WHEN :n > 100 THEN 'Done' ELSE 'To do' END))": 5,
    "create_note(:actor, :item, 'Note')": 8,
    "rank_item(:actor, :item, :other)": 2,
}


def run(bench: Bench, names: Names, seconds: int, seed: int) -> None:
    """Prints the rate and the latencies. Any error but 40001 or a deadlock fails the run."""
    pgbench = binaries.find(bench.owner.connection.info.server_version // 10000) / "pgbench"
    options = [f"-c{CLIENTS}", f"-T{seconds}", f"--random-seed={seed}", "-nl", "-Mprepared"]
    options += [f"-D{name}={value}" for name, value in names.items() if isinstance(value, int)]
    calls = list(MIX)
    with TemporaryDirectory() as folder:
        for index, call in enumerate(calls):
            Path(folder, f"{index}.sql").write_text(f"{DRAW}SELECT * FROM wi.{call};")
            options.append(f"-f{index}.sql@{MIX[call]}")
        command = [pgbench, *options, bench.app_dsn]
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        (log,) = Path(folder).glob("pgbench_log.*")
        outcomes = defaultdict(list)
        for line in log.read_text().splitlines():
            _, _, microseconds, script, *_ = line.split()
            for name in (calls[int(script)], "all"):
                outcomes[name].append(microseconds)

    rows = []
    for name in [*calls, "all"]:
        ms = sorted(int(each) / 1000 for each in outcomes[name] if each != "failed")
        quantiles = [round(ms[int(len(ms) * q)], 1) if ms else None for q in (0.5, 0.95, 0.99)]
        rows.append([name, round(len(ms) / seconds), *quantiles, outcomes[name].count("failed")])
    headers = ["call", "a second", "median ms", "p95", "p99", "failed"]
    print_table(headers, rows, f"{CLIENTS} clients for {seconds} s")
