"""Every public function and command, on a small install and on large ones of three shapes."""

import re
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import click

from benchmarks.everything import calls, commands, data, mixed
from benchmarks.everything.cases import CASES
from benchmarks.harness import Bench, Server, print_table, server_options


class Result(NamedTuple):
    install: str
    call: str
    ms: float
    floor_ms: float
    # None for a command.
    buffers: int | None = None
    # Whether it has to read every item, so that growth says nothing.
    scans: bool = False


def _functions(bench: Bench, names: data.Names, install: str, only: str) -> Iterator[Result]:
    floors = calls.floors(bench, names)
    print(f"{install}: floors in ms:", *(f"{name} {ms:.3f}" for name, ms in floors.items()))
    for case in CASES:
        if re.search(only, case.call):
            ms, buffers = calls.cost(bench, names, case)
            floor = floors[case.floor] * case.times
            yield Result(install, str(case), ms, floor, buffers, case.floor == "scan")


def _measure(
    server: Server, name: str, shape: data.Shape, seed: int, seconds: int, only: str
) -> Iterator[Result]:
    with server.bench(autovacuum="off") as bench:
        if missing := calls.without_a_case(bench) | commands.without_a_case():
            raise click.ClickException(f"there is no case for {', '.join(sorted(missing))}")
        start = time.monotonic()
        names = data.load(bench, shape, seed)
        data.furnish(bench, names)
        print(f"\n{name}: {shape}, loaded in {time.monotonic() - start:.0f} s; {bench.hardware()}")
        if name != "small":
            yield from _functions(bench, names, f"{name}, stale", only)
        bench.owner.connection.execute("VACUUM (ANALYZE)")
        yield from _functions(bench, names, name, only)
        if only:
            return
        mixed.run(bench, names, seconds, seed)
        # `pywi verify` is among them, and fails the run if the load or the clients broke anything.
        for command in commands.times(bench, names, commands.ON_DATA):
            yield Result(name, *command)
        if name == "small":
            commands.add_legacy_tracker(bench)
            for command in commands.times(bench, names, commands.ON_THEIR_OWN):
                yield Result("empty", *command)


def _rank(title: str, results: list[Result], ratio: Callable[[Result], float], top: int) -> None:
    """Each call once, on the install where it does worst."""
    worst: dict[str, Result] = {}
    for result in sorted(results, key=ratio, reverse=True):
        worst.setdefault(result.call, result)
    rows = [
        (round(ratio(r), 1), round(r.ms, 2), r.buffers, r.install, r.call) for r in worst.values()
    ]
    print()
    print_table(["ratio", "ms", "buffers", "install", "call"], rows[:top], title)


def _report(results: list[Result], top: int) -> None:
    small = {r.call: r for r in results if r.install == "small"}
    functions = [r for r in results if r.buffers is not None]
    large = [r for r in results if r.install not in ("small", "empty") and not r.scans]
    _rank("Functions: time over the floor", functions, lambda r: r.ms / r.floor_ms, top)
    cli = [r for r in results if r.buffers is None]
    _rank("Commands: time over the floor", cli, lambda r: r.ms / r.floor_ms, top)
    _rank("Time over the small install's", large, lambda r: r.ms / small[r.call].ms, top)
    _rank(
        "Buffers over the small install's",
        [r for r in large if small[r.call].buffers],
        lambda r: (r.buffers or 0) / (small[r.call].buffers or 1),
        top,
    )


@click.command()
@server_options
@click.option("--scale", default=1.0, show_default=True, help="Sizes the large installs.")
@click.option("--shape", "shapes", multiple=True, type=click.Choice(list(data.LARGE)))
@click.option("--only", default="", metavar="REGEX", help="Time only these SQL calls.")
@click.option("--seconds", default=15, show_default=True, help="Of pgbench, on each install.")
@click.option("--top", default=20, show_default=True, help="Rows in each ranking.")
@click.option("--seed", default=77, show_default=True, type=click.IntRange(0))
def main(
    server: Server, scale: float, shapes: list[str], only: str, seconds: int, top: int, seed: int
) -> None:
    """Every function and command, ranked by distance from a floor and by growth."""
    large = {name: data.LARGE[name].scaled(scale) for name in shapes or data.LARGE}
    results = []
    for name, shape in {"small": data.SMALL, **large}.items():
        for result in _measure(server, name, shape, seed, seconds, only):
            buffers = "" if result.buffers is None else f"{result.buffers:,} buffers"
            click.echo(f"{result.install:15}{result.ms:10.2f} ms{buffers:>20}  {result.call}")
            results.append(result)
    _report(results, top)
