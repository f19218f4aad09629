"""What a call costs through a Citus coordinator, and what an item takes on disk."""

import random
import secrets
from collections.abc import Callable
from functools import partial

import click
import psycopg

from benchmarks.harness import Server, medians, print_table
from pywi.client import Client
from pywi.deploy.install import install
from pywi.deploy.plan import Plan
from pywi.deploy.state import query

PROJECTS = 50
BATCH = 1000
SIZE = """
    SELECT sum(pg_table_size(oid))::bigint, sum(pg_indexes_size(oid))::bigint
    FROM pg_class WHERE relnamespace = 'wi'::regnamespace AND relkind = 'r'"""


def load(wi: Client, items: int) -> dict[str, Callable[[], object]]:
    """Fill an install, and return the calls to time on it."""
    rng, system = random.Random(0), wi.system_actor()
    words = ["".join(rng.choices("etaoinshrdlucmfwyp", k=rng.randint(3, 9))) for _ in range(20_000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    prose = iter(rng.choices(words, weights, k=items * 108))

    def text(length: int) -> str:
        return " ".join(next(prose) for _ in range(length))

    user, group = wi.create_user(system, "ada"), wi.create_namespace(system, "acme")
    wi.set_member(system, group, user, "owner")
    projects = [wi.create_namespace(user, f"acme/p{n}", "project") for n in range(PROJECTS)]
    for start in range(0, items, BATCH):
        batch = [
            {
                "namespace_id": rng.choice(projects),
                "type": "issue",
                "title": text(8),
                "description": text(100),
                "labels": rng.sample(words[:30], 2),
                "assignees": [user],
            }
            for _ in range(min(BATCH, items - start))
        ]
        item = wi.create_items(user, batch)[0]

    def select(function: str, *arguments: object) -> object:
        # Citus delegates only this form, with the call as the whole select list.
        slots = ", ".join(["%s"] * len(arguments))
        return wi.connection.execute(f"SELECT {wi.schema}.{function}({slots})", arguments)

    return {
        "get_item": partial(select, "get_item", user, item),
        "list_items, 20 rows": partial(wi.list_items, user, group),
        "count_items": partial(select, "count_items", user, group),
        "create_item": partial(select, "create_item", user, projects[0], "issue", "Title"),
        "create_item, not delegated": partial(wi.create_item, user, projects[0], "issue", "Title"),
        "update_item": lambda: select("update_item", user, item, f'{{"title": "{rng.random()}"}}'),
    }


@click.command()
@click.option("--citus", "dsn", required=True, help="A Citus coordinator, as a superuser.")
@click.option("--items", default=200_000, show_default=True, type=click.IntRange(1))
def main(dsn: str, items: int) -> None:
    """Time calls on a Citus install beside a plain one on the coordinator's own server."""
    schema = f"bench_{secrets.token_hex(4)}"
    with Server(dsn).bench() as bench, psycopg.connect(dsn, autocommit=True) as coordinator:
        [empty] = query(bench.owner.connection, "wi", SIZE)
        plain = load(bench.owner, items)
        bench.owner.connection.execute("VACUUM ANALYZE")
        [full] = query(bench.owner.connection, "wi", SIZE)
        install(coordinator, Plan(schema), on_citus=True)
        try:
            citus = load(Client(coordinator, schema), items)
            coordinator.execute("VACUUM ANALYZE")
            rows = []
            for name in plain:
                ms = medians({"plain": plain[name], "citus": citus[name]}, rounds=200, warm_up=20)
                added = ms["citus"] - ms["plain"]
                rows.append((name, *(round(v, 2) for v in (ms["plain"], ms["citus"], added))))
        finally:
            coordinator.execute(f"DROP SCHEMA {schema} CASCADE")
        click.echo(bench.hardware())
    print_table(["Call", "Plain", "Citus", "Added"], rows, f"Median ms, {items:,} items")
    data, indexes = ((after - before) // items for before, after in zip(empty, full, strict=True))
    click.echo(f"Bytes per item: {data:,} of data and {indexes:,} of indexes")
