"""Lists, filters, counts and search beside the published designs, on one seeded organisation."""

import click

from benchmarks.harness import Server, server_options
from benchmarks.listing import counts, data, filters, growth, rivals, search, subgroups

PARTS = {"subgroups": subgroups, "filters": filters, "search": search, "counts": counts}


@click.command()
@server_options
@click.option("--items", default=1_000_000, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--only", multiple=True, type=click.Choice([*PARTS, "growth"]), help="Repeatable.")
def main(server: Server, items: int, seed: int, only: tuple[str, ...]) -> None:
    """Lists, filters, counts and search beside the three published designs."""
    wanted = set(only or [*PARTS, "growth"])
    with server.bench() as bench:
        print(bench.hardware())
        print(f"Loading {items:,} items, seed {seed}")
        data.load(bench, items, seed, text=bool(wanted & {"filters", "search"}))
        bench.owner.connection.execute(rivals.INDEXES)
        for name, part in PARTS.items():
            if name in wanted:
                part.run(bench)
        if "growth" in wanted:
            with server.bench() as tenth:
                data.load(tenth, items // 10, seed, text=False)
                growth.run(bench, tenth)
