"""Stored roll-ups against a recursive query, and what a leaf's update costs as its tree grows."""

import itertools
import random
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from typing import Any

import click

from benchmarks.harness import Bench, Server, medians, print_table, server_options
from pywi.client import Client

SYSTEM = -1
PROJECTS = 50

# The rival reads only this index. It checks no access and ignores milestones, both in its favour.
RIVAL_INDEX = """
    CREATE INDEX rival ON wi.work_items (parent_id)
    INCLUDE (id, type, state, health_status, weight, start_date, due_date)
    WHERE parent_id IS NOT NULL
"""
# An item's own weight counts unless a child's replaces it. In these trees only issues have weighted
# children, which lets the rival decide that with one anti-join instead of working bottom up.
RIVAL = """
    WITH RECURSIVE below AS (
        SELECT id, parent_id, type, state, health_status, weight, start_date, due_date,
            state = 'closed' AS done
        FROM wi.work_items WHERE parent_id = %s
        UNION ALL
        SELECT i.id, i.parent_id, i.type, i.state, i.health_status, i.weight, i.start_date,
            i.due_date, below.done OR i.state = 'closed'
        FROM below JOIN wi.work_items i ON i.parent_id = below.id
        WHERE below.type <> 'task'
    )
    SELECT type, state::text, health_status::text, count(*),
        sum(weight) FILTER (WHERE counts), sum(weight) FILTER (WHERE counts AND done),
        min(start_date), max(due_date)
    FROM (
        SELECT *, id NOT IN (SELECT parent_id FROM below WHERE weight IS NOT NULL) AS counts
        FROM below) weighed
    GROUP BY 1, 2, 3
"""


class Forest:
    """Builds trees in one root, through the public functions."""

    def __init__(self, wi: Client) -> None:
        self.wi = wi
        self.chance = random.Random(0)
        self.root = wi.create_namespace(SYSTEM, "acme")
        self.projects = [
            wi.create_namespace(SYSTEM, f"acme/p{n}", "project") for n in range(PROJECTS)
        ]

    def member(self, role: str) -> int:
        user: int = self.wi.create_user(SYSTEM, role)
        self.wi.set_member(SYSTEM, self.root, user, role)
        return user

    def add(self, type_: str, parents: list[Any], count: int) -> list[int]:
        requests = [self._request(type_, parents[n % len(parents)]) for n in range(count)]
        ids: list[int] = self.wi.create_items(SYSTEM, requests)
        return ids

    def _request(self, type_: str, parent: int | None) -> dict[str, Any]:
        request = {"namespace_id": self.root, "type": type_, "title": "Work", "parent_id": parent}
        if type_ == "epic":
            return request
        request |= {
            "namespace_id": self.chance.choice(self.projects),
            "state": self.chance.choice(["opened", "closed"]),
            "weight": self.chance.randrange(1, 9),
        }
        if type_ == "task":
            return request
        start = date(2030, 1, 1) + timedelta(self.chance.randrange(365))
        health = self.chance.choice([None, "on_track", "needs_attention", "at_risk"])
        due = start + timedelta(14)
        return request | {"start_date": start, "due_date": due, "health_status": health}

    def epic(self, descendants: int) -> tuple[int, int]:
        """An epic over epics, issues and tasks, and one of the tasks."""
        top = self.add("epic", [None], 1)
        epics = self.add("epic", top, max(1, descendants // 250))
        issues = self.add("issue", epics, descendants // 5)
        return top[0], self.add("task", issues, descendants - len(epics) - len(issues))[0]

    def leaf(self, depth: int, siblings: int) -> int:
        """An issue with that many epics above it, among that many children of the lowest."""
        parents: list[Any] = [None]
        for _ in range(depth):
            parents = self.add("epic", parents, 1)
        return self.add("issue", parents, siblings)[0]


def _check_agreement(stored: dict[str, Any], groups: list[Any]) -> None:
    computed = {
        "rolled_up_weight": sum(group[4] or 0 for group in groups),
        "rolled_up_completed_weight": sum(group[5] or 0 for group in groups),
        "start_date": str(min(group[6] for group in groups if group[6])),
        "due_date": str(max(group[7] for group in groups if group[7])),
    }
    counted = sum(counts["all"] for counts in stored["rolled_up_counts"].values())
    if not computed.items() <= stored.items() or counted != sum(group[3] for group in groups):
        raise click.ClickException(f"pywi gives {stored}, and the rival {computed}")


def _reads(bench: Bench, epic: int, reporter: int, guest: int, rounds: int) -> None:
    def rival() -> list[Any]:
        return bench.owner.connection.execute(RIVAL, [epic], prepare=True).fetchall()

    _check_agreement(bench.app.get_rollups(reporter, epic), rival())
    times = medians(
        {
            "recursive query": rival,
            "get_rollups": partial(bench.app.get_rollups, reporter, epic),
            "get_item": partial(bench.app.get_item, reporter, epic),
            "get_rollups, one item hidden": partial(bench.app.get_rollups, guest, epic),
            "get_tree": partial(bench.app.get_tree, reporter, epic),
        },
        rounds,
    )
    rows = [
        (name, round(ms, 2), round(times["recursive query"] / ms, 1)) for name, ms in times.items()
    ]
    print_table(["Read", "ms", "Times faster"], rows, "The roll-ups of one epic")


def _updater(wi: Client, actor: int, leaf: int) -> Callable[[], object]:
    """Each call changes the leaf's state, weight and due date, and with them every ancestor's."""
    changes = itertools.cycle(
        [
            {"state": "closed", "weight": 20, "due_date": "2040-01-01"},
            {"state": "opened", "weight": 30, "due_date": "2039-01-01"},
        ]
    )
    return lambda: wi.update_item(actor, leaf, next(changes))


@click.command(help=__doc__)
@click.option("--descendants", default=5000, show_default=True, type=click.IntRange(50, 100_000))
@click.option("--others", default=100_000, show_default=True, help="Items in other trees.")
@click.option("--rounds", default=30, show_default=True)
@server_options
def main(server: Server, descendants: int, others: int, rounds: int) -> None:
    with server.bench(jit="off") as bench:
        forest = Forest(bench.owner)
        reporter, guest = forest.member("reporter"), forest.member("guest")
        for _ in range(others // 1000):
            forest.epic(1000)
        epic, task = forest.epic(descendants)
        bench.owner.update_item(SYSTEM, task, {"confidential": True})
        wide = min(descendants, 5000)
        shapes = [(0, 1), (1, 10), (1, wide), (3, 10), (9, 10), (9, wide)]
        leaves = {shape: forest.leaf(*shape) for shape in shapes}
        bench.owner.connection.execute(RIVAL_INDEX)
        bench.owner.connection.execute("VACUUM ANALYZE")

        click.echo(f"{bench.hardware()}\n{descendants:,} descendants in {PROJECTS} projects")
        _reads(bench, epic, reporter, guest, rounds)
        bench.owner.connection.execute("DROP INDEX wi.rival")
        times = medians(
            {str(shape): _updater(bench.app, reporter, leaves[shape]) for shape in shapes}, rounds
        )
        rows = [(*shape, round(times[str(shape)], 2)) for shape in shapes]
        print_table(["Ancestors", "Siblings", "ms"], rows, "Updating a leaf")
