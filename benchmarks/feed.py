"""What a page of the feed costs, and what history adds to creating an item."""

import random

import click

from benchmarks.harness import Bench, Server, medians, print_table, server_options

SYSTEM = -1
BATCH = 5000


def tenant(bench: Bench, root: str, projects: int) -> tuple[int, int, list[int]]:
    """A root, a reporter of it, and its projects."""
    top = bench.owner.create_namespace(SYSTEM, root)
    reader = bench.owner.create_user(SYSTEM, root)
    bench.owner.set_member(SYSTEM, top, reader, "reporter")
    made = bench.owner.connection.execute(
        "SELECT wi.create_namespace(-1, %s || '/p' || n, 'project') FROM generate_series(1, %s) n",
        [root, projects],
    )
    return top, reader, [project for (project,) in made]


def write(bench: Bench, projects: list[int], count: int) -> None:
    rng = random.Random(count)
    for first in range(0, count, BATCH):
        places = sorted(rng.choices(projects, k=min(BATCH, count - first)))
        items = [{"namespace_id": place, "type": "issue", "title": "Item"} for place in places]
        bench.owner.create_items(SYSTEM, items)


def pages(bench: Bench, events: int, projects: int) -> None:
    wi = bench.app
    huge, huge_reader, huge_projects = tenant(bench, "huge", projects)
    quiet, quiet_reader, _ = tenant(bench, "quiet", projects)
    small, small_reader, small_projects = tenant(bench, "small", 3)
    start = {top: wi.feed_cursor(SYSTEM, top) for top in (huge, quiet, small)}
    for _ in range(10):
        write(bench, huge_projects, events // 10)
        write(bench, small_projects, 10)
    bench.owner.connection.execute("VACUUM ANALYZE")
    present = wi.feed_cursor(huge_reader, huge)

    cases = {
        "Busy root, start of the backlog": (huge_reader, huge, start[huge]),
        "Busy root, nothing new": (huge_reader, huge, present),
        "One of its projects": (huge_reader, huge_projects[0], None),
        "Small root beside it": (small_reader, small, start[small]),
        "Idle root with as many projects": (quiet_reader, quiet, start[quiet]),
    }
    times = medians({name: lambda case=case: wi.changes(*case) for name, case in cases.items()})
    rows = [(name, len(wi.changes(*case)), f"{times[name]:.2f}") for name, case in cases.items()]
    title = f"wi.changes, page size 100: {events:,} events, {projects:,} projects a root"
    print_table(["Feed", "Rows", "ms"], rows, title)


def creates(recorded: Bench, unrecorded: Bench) -> None:
    unrecorded.owner.connection.execute(
        """CREATE OR REPLACE FUNCTION wi._record_created(items wi.work_items[]) RETURNS void
           LANGUAGE plpgsql AS 'BEGIN END'"""
    )
    calls = {}
    for name, bench in ("With history", recorded), ("Without", unrecorded):
        _, author, [project] = tenant(bench, "creates", 1)
        calls[name] = lambda bench=bench, arguments=(author, project): bench.app.connection.execute(
            "SELECT wi.create_item(%s, %s, 'issue', 'Item') FROM generate_series(1, 20)", arguments
        )
    rows = [(name, f"{ms / 20:.3f}") for name, ms in medians(calls, rounds=100).items()]
    print_table(["create_item", "ms"], rows, "The cost of history")


@click.command()
@server_options
@click.option("--events", default=1_000_000, show_default=True)
@click.option("--projects", default=10_000, show_default=True)
def main(server: Server, events: int, projects: int) -> None:
    """Time pages of the feed, and history's share of a create."""
    with server.bench() as bench, server.bench() as unrecorded:
        click.echo(bench.hardware())
        creates(bench, unrecorded)
        pages(bench, events, projects)
