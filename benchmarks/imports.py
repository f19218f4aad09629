"""Imports beside wi.create_items of the same items: rate, growth with size, and memory."""

import csv
import json
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

import click
from psycopg.types.json import Jsonb

from benchmarks.harness import Bench, Server, print_table, server_options

USERS = 200
BATCH = 2000
# Few enough for either side's first batches to define them all.
LABELS = [f"area {number}" for number in range(40)]
WORDS = [f"{a}{b}{c}" for a in "bdgklmprst" for b in ("a", "ei", "o", "ur") for c in "dlmnrstx"]


def issues(count: int) -> Iterator[dict[str, Any]]:
    rng = random.Random(8)
    for number in range(1, count + 1):
        created = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
        yield {
            "number": number,
            "title": " ".join(rng.choices(WORDS, k=7)),
            "description": " ".join(rng.choices(WORDS, k=60)),
            "closed": rng.random() < 0.6,
            "author": rng.randrange(USERS),
            "assignees": rng.sample(range(USERS), rng.randrange(2)),
            "labels": rng.sample(LABELS, rng.randrange(3)),
            "created": created,
            "updated": created + timedelta(hours=rng.randrange(500)),
        }


def write_github(file: TextIO, count: int) -> None:
    for issue in issues(count):
        updated = f"{issue['updated']:%Y-%m-%dT%H:%M:%SZ}"
        record = {
            "html_url": f"https://github.com/octo/big/issues/{issue['number']}",
            "number": issue["number"],
            "title": issue["title"],
            "user": {"login": f"user{issue['author']}", "id": issue["author"]},
            "labels": [{"name": name, "color": "d73a4a"} for name in issue["labels"]],
            "state": "closed" if issue["closed"] else "open",
            "assignees": [{"login": f"user{user}", "id": user} for user in issue["assignees"]],
            "milestone": None,
            "comments": 0,
            "created_at": f"{issue['created']:%Y-%m-%dT%H:%M:%SZ}",
            "updated_at": updated,
            "closed_at": updated if issue["closed"] else None,
            "body": issue["description"],
        }
        file.write(("[" if issue["number"] == 1 else ",\n") + json.dumps(record))
    file.write("]")


def write_jira(file: TextIO, count: int) -> None:
    writer = csv.writer(file)
    header = "Summary,Issue key,Issue id,Issue Type,Reporter,Assignee,Created,Updated,Resolved"
    writer.writerow([*header.split(","), "Description", "Labels", "Labels"])
    for issue in issues(count):
        created, updated = (f"{issue[key]:%d/%b/%y %I:%M %p}" for key in ("created", "updated"))
        identity = [issue["title"], f"BIG-{issue['number']}", 10_000 + issue["number"], "Task"]
        people = [f"User {issue['author']}", "".join(f"User {n}" for n in issue["assignees"])]
        times = [created, updated, updated if issue["closed"] else ""]
        labels = [*issue["labels"], "", ""][:2]
        writer.writerow([*identity, *people, *times, issue["description"], *labels])


WRITERS = {"github": write_github, "jira": write_jira}


def create_items_seconds(bench: Bench, count: int) -> float:
    """Only the calls are timed: the JSON is made, and the users and labels exist, beforehand."""
    wi = bench.owner
    system = wi.system_actor()
    users = [wi.create_user(system, f"user{number}") for number in range(USERS)]
    project = wi.create_namespace(system, "big")
    for label in LABELS:
        wi.create_label(system, project, label)
    requests = (
        {
            "namespace_id": project,
            "type": "issue",
            "iid": issue["number"],
            "state": "closed" if issue["closed"] else "opened",
            "author_id": users[issue["author"]],
            "assignees": [users[number] for number in issue["assignees"]],
            "created_at": issue["created"].isoformat(),
            "updated_at": issue["updated"].isoformat(),
        }
        | {key: issue[key] for key in ("title", "description", "labels")}
        for issue in issues(count)
    )
    seconds = 0.0
    while batch := list(islice(requests, BATCH)):
        items = Jsonb(json.dumps(batch), dumps=str)
        start = time.perf_counter()
        wi.create_items(system, items)
        seconds += time.perf_counter() - start
    return seconds


def server_megabytes(bench: Bench) -> float:
    """The importing backend's private memory, if the server is on this machine."""
    query = "SELECT pid FROM pg_stat_activity WHERE application_name = 'pywi'"
    for (pid,) in bench.owner.connection.execute(query).fetchall():
        try:
            status = Path(f"/proc/{pid}/status").read_text()
        except OSError:
            continue
        if found := re.search(r"Name:\s+postgres.*RssAnon:\s+(\d+)", status, re.DOTALL):
            return int(found[1]) / 1024
    return 0.0


def run_import(bench: Bench, path: Path, outcome: str, count: int) -> tuple[float, float, float]:
    """The whole command's seconds, and the peak megabytes of the client and of the server."""
    command = ["-m", "pywi", "import", path, "--into", "big", "--json", "--dsn", bench.app_dsn]
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE) as process:
        server_peak = 0.0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            server_peak = max(server_peak, server_megabytes(bench))
            time.sleep(0.1)
        seconds = time.perf_counter() - start
        if ended[1] or not process.stdout or json.load(process.stdout)[outcome] != count:
            raise click.ClickException(f"the import did not leave {count} items {outcome}")
    return seconds, ended[2].ru_maxrss / 1024, server_peak


@click.command()
@click.option(
    "--records",
    multiple=True,
    type=click.IntRange(1),
    default=(100_000, 1_000_000),
    show_default=True,
    help="Repeatable.",
)
@click.option("--format", "formats", multiple=True, type=click.Choice(list(WRITERS)))
@server_options
def main(server: Server, records: tuple[int, ...], formats: tuple[str, ...]) -> None:
    """Each figure is of a fresh install. An import is timed as a whole command, file included."""
    rows = []
    for count in records:
        with server.bench() as bench:
            floor = create_items_seconds(bench, count)
            hardware = bench.hardware()
        rows.append([count, "wi.create_items", round(count / floor), None, None, None, None])
        for name in formats or WRITERS:
            with TemporaryDirectory() as folder, server.bench() as bench:
                path = Path(folder, name)
                with path.open("w", newline="") as file:
                    WRITERS[name](file, count)
                seconds, client, backend = run_import(bench, path, "created", count)
                again, _, _ = run_import(bench, path, "unchanged", count)
            rates = [round(count / seconds), round(floor / seconds, 2), round(count / again)]
            rows.append([count, name, *rates, round(client), round(backend) or None])
    headers = ["Records", "By", "Per second", "Of create_items", "Rerun per second"]
    print_table([*headers, "Client MB", "Server MB"], rows, hardware)
