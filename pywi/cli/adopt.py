import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import click

from pywi.adoption import DEFAULT_MAPPING, Adoption, read_mapping
from pywi.cli.database import Database, database_options
from pywi.cli.output import print_json, print_table, safe

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

mapping_option: Decorator = click.option(
    "--mapping", default=DEFAULT_MAPPING, show_default=True, help="A shipped mapping, or a file."
)
from_option: Decorator = click.option(
    "--from", "legacy_schema", default="public", show_default=True, help="The legacy schema."
)
patience_option: Decorator = click.option(
    "--patience",
    type=click.FloatRange(min=0),
    default=300,
    show_default=True,
    help="Seconds for which to keep trying for a busy lock.",
)
examples_option: Decorator = click.option(
    "--examples",
    type=click.IntRange(1, 10**8),
    default=3,
    show_default=True,
    help="Dirty rows to show for each rule.",
)
json_option: Decorator = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option: Decorator = click.option("--yes", is_flag=True, help="Do not ask.")


@click.group("adopt")
def command() -> None:
    """Take over a live legacy tracker in the same database, with no downtime.

    The steps are plan, start, backfill, verify, cutover and finish. Each can be run again.
    """


@command.command()
@mapping_option
@from_option
@examples_option
@click.option(
    "--in-place",
    is_flag=True,
    help="Rehearse in the database itself, in a transaction that is undone, and copy no data.",
)
@json_option
@database_options
def plan(
    database: Database,
    mapping: str,
    legacy_schema: str,
    examples: int,
    in_place: bool,
    as_json: bool,
) -> None:
    """Show sizes, locks and dirty rows. Only reads; it rehearses on a temporary local copy."""
    with _adoption(database) as adoption:
        report = adoption.plan(read_mapping(mapping), legacy_schema, examples, in_place)
    if as_json:
        return print_json(report)
    sizes = [(table["name"], f"{table['bytes'] / 2**20:,.1f} MiB") for table in report["tables"]]
    print_table(["table", "size"], sizes, "Legacy tables")
    print_table(["step", "rows"], [(s["step"], s["total"]) for s in report["steps"]], "To copy")
    click.echo("Locks (a try that cannot get them within 250 ms gives way):")
    for step, mode, tables in report["locks"]:
        click.echo(safe(f"- {step}: {mode} on {', '.join(tables)}"))
    _print_problems(report)
    for title, key in [("After the cutover", "limits"), ("In the cutover's way", "obstacles")]:
        if report[key]:
            click.echo(f"{title}:" + "".join(f"\n- {safe(line)}" for line in report[key]))


@command.command()
@mapping_option
@from_option
@patience_option
@database_options
def start(database: Database, mapping: str, legacy_schema: str, patience: float) -> None:
    """Begin dual writes, and copy users, namespaces, members, labels and timeboxes."""
    with _adoption(database, patience) as adoption:
        adoption.start(read_mapping(mapping), legacy_schema)
        _print_phase(adoption.status())


@command.command()
@click.option(
    "--budget",
    type=click.IntRange(1, 60_000),
    default=100,
    show_default=True,
    help="Milliseconds that a batch should take. A legacy write waits for one batch at most.",
)
@click.option(
    "--throttle",
    type=click.FloatRange(0, 1000),
    default=0,
    show_default=True,
    help="Rest after each batch, as a multiple of its time.",
)
@patience_option
@database_options
def backfill(database: Database, budget: int, throttle: float, patience: float) -> None:
    """Copy the existing rows. It can be interrupted, and goes on where it was."""
    with _adoption(database, patience, "copied", throttle) as adoption:
        adoption.backfill(timedelta(milliseconds=budget), throttle)
        report = adoption.status()
    _print_problems(report)
    _print_phase(report)


@command.command()
@patience_option
@database_options
def verify(database: Database, patience: float) -> None:
    """Compare every column while writes go on. The cutover needs a clean run."""
    with _adoption(database, patience, "compared") as adoption:
        different = adoption.verify()
        report = adoption.status()
    compared = sum(step["compared"] for step in report["steps"])
    _print_differences(report)
    click.echo(f"Compared {compared:,} rows: {different:,} different.")
    if different:
        raise click.ClickException("those rows have been copied again; run verify once more")
    _print_phase(report)


@command.command()
@yes_option
@patience_option
@database_options
def cutover(database: Database, yes: bool, patience: float) -> None:
    """Make pywi the writer, and put views in place of the tables of items."""
    with _adoption(database, patience) as adoption:
        if not yes and adoption.status()["phase"] == "verified":
            click.confirm("After the cutover there is no abort. Cut over?", abort=True)
        for warning in adoption.cutover():
            click.echo(safe(f"Warning: {warning}."), err=True)
        _print_phase(adoption.status())


@command.command()
@yes_option
@patience_option
@database_options
def finish(database: Database, yes: bool, patience: float) -> None:
    """Drop the retired tables. The views stay."""
    with _adoption(database, patience) as adoption:
        if not yes and adoption.status()["phase"] == "cut_over":
            click.confirm("Drop the retired tables for good?", abort=True)
        adoption.finish()
        _print_phase(adoption.status())


@command.command()
@patience_option
@database_options
def abort(database: Database, patience: float) -> None:
    """Before the cutover: remove the triggers, and empty the install."""
    with _adoption(database, patience) as adoption:
        adoption.abort()
        _print_phase(adoption.status())


@command.command()
@examples_option
@json_option
@database_options
def status(database: Database, examples: int, as_json: bool) -> None:
    """Show the phase, the progress and the dirty rows."""
    with _adoption(database) as adoption:
        report = adoption.status(examples)
    if as_json:
        return print_json(report)
    if report["steps"]:
        steps = [(s["step"], s["total"], s["copied"], s["compared"]) for s in report["steps"]]
        print_table(["step", "rows", "copied", "compared"], steps)
    if report["phase"] == "backfilling":
        click.echo(_progress(report, "copied"))
    _print_problems(report)
    _print_differences(report)
    _print_phase(report)


@contextmanager
def _adoption(
    database: Database, patience: float = 0, counted: str = "copied", throttle: float = 0
) -> Iterator[Adoption]:
    shown = time.monotonic()

    def show_progress() -> None:
        nonlocal shown
        if time.monotonic() - shown >= 5:
            click.echo(_progress(adoption.status(0), counted, throttle), err=True)
            shown = time.monotonic()

    with database.client() as wi:
        adoption = Adoption(wi, patience, show_progress)
        yield adoption


def _progress(report: dict[str, Any], counted: str, throttle: float = 0) -> str:
    done, total, seconds = (
        sum(step[key] or 0 for step in report["steps"])
        for key in (counted, "total", "seconds_left")
    )
    left = f", about {timedelta(seconds=round(seconds * (1 + throttle)))} left" if seconds else ""
    return f"{done:,} of {total:,} rows {counted}{left}"


def _short(value: object) -> object:
    return value if len(str(value)) <= 120 else f"{value!s:.117}..."


def _print_problems(report: dict[str, Any]) -> None:
    columns = ["kind", "source", "rule", "alike", "id", "detail", "action"]
    if report["problems"]:
        rows = [[_short(problem[column]) for column in columns] for problem in report["problems"]]
        title = f"Dirty rows: {report['problem_count']:,}"
        print_table([*columns[:3], "rows", *columns[4:]], rows, title)


def _print_differences(report: dict[str, Any]) -> None:
    columns = ["kind", "source", "id", "name", "legacy", "pywi"]
    if report["differences"]:
        rows = [[_short(row[column]) for column in columns] for row in report["differences"]]
        print_table([*columns[:3], "column", *columns[4:]], rows, "Differences")


def _print_phase(report: dict[str, Any]) -> None:
    if report["queued"]:
        reason = f" ({report['queued_reason']})" if report["queued_reason"] else ""
        click.echo(safe(f'{report["queued"]:,} legacy changes wait for "pywi maintain"{reason}.'))
    following = f" Next: {report['next']}" if report["next"] else ""
    click.echo(f"Phase: {report['phase'].replace('_', ' ')}.{following}")
