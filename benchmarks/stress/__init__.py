"""Every kind of write at once, with moves, killed sessions and a crash, and every read checked."""

import time
from collections import Counter

import click

from benchmarks.harness import print_table
from benchmarks.stress.run import stress

_OUTCOMES = ["done", "refused", "cut off"]


@click.command()
@click.option("--operations", type=click.IntRange(100), default=100_000, show_default=True)
@click.option(
    "--items", type=click.IntRange(100), default=1500, show_default=True, help="Kept steady."
)
@click.option("--seed", default=1, show_default=True, help="Fixes the choices, not the timing.")
@click.option("--postgres", default=18, show_default=True, help="Throw-away server's version.")
def main(operations: int, items: int, seed: int, postgres: int) -> None:
    """Look for wrong reads, lost writes and deadlocks. Exits with 1 if it finds any."""
    start = time.monotonic()
    tally = stress(postgres, operations, items, seed)
    outcomes = {
        **dict(sorted(tally.outcomes.items())),
        "all": sum(tally.outcomes.values(), Counter()),
    }
    print_table(
        ["call", *_OUTCOMES],
        [(name, *(counts[outcome] for outcome in _OUTCOMES)) for name, counts in outcomes.items()],
    )
    click.echo()
    print_table(
        ["what", "count"],
        [*sorted(tally.events.items()), *((kind, len(f)) for kind, f in tally.faults.items())],
        f"{tally.operations:,} operations in {time.monotonic() - start:.0f} s",
    )
    for details in tally.faults.values():
        for detail in details[:10]:
            click.echo(f"\n{detail}", err=True)
    if any(tally.faults.values()):
        raise click.exceptions.Exit(1)
