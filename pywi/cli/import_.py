import codecs
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

import click
import psycopg

from pywi.cli.database import Database, database_options
from pywi.cli.output import print_json, safe
from pywi.importing.formats import FORMATS
from pywi.importing.load import Progress, import_file
from pywi.importing.source import Options, Record

_SECONDS_BETWEEN_LINES = 5
_EXAMPLES = 3


def _timezone(_: click.Context, __: click.Parameter, name: str | None) -> tzinfo:
    try:
        if name and name[0] in "+-":
            return datetime.strptime(name, "%z").tzinfo or UTC
        return ZoneInfo(name) if name else UTC
    except (KeyError, ValueError, OSError):
        raise click.BadParameter(f"{name!r} is not a zone such as Europe/Paris or +02:00") from None


def _encoding(_: click.Context, __: click.Parameter, name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise click.BadParameter(f"{name!r} is not an encoding such as cp1252 or utf-16") from None
    return codecs.lookup(name).name


def _pairs(_: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if not all(pair.rpartition("=")):
            raise click.BadParameter(f"{pair!r} is not {option.metavar}")
    return {left: right for left, _, right in (pair.rpartition("=") for pair in pairs)}


@click.command("import")
@click.argument("file", type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option("--into", required=True, metavar="PATH", help="Namespace, created as needed.")
@click.option("--format", "format_", type=click.Choice(FORMATS), help="Default: told by content.")
@click.option("--dry-run", is_flag=True, help="Report what would happen, and change nothing.")
@click.option(
    "--map",
    "columns",
    multiple=True,
    metavar="HEADER=FIELD",
    callback=_pairs,
    help="What a CSV column holds, as in Aufgabe=title. Repeatable.",
)
@click.option(
    "--user",
    "users",
    multiple=True,
    metavar="NAME=USERNAME",
    callback=_pairs,
    help="Someone in the file is this existing user. Repeatable.",
)
@click.option("--match-users", is_flag=True, help="Equal usernames are the same person.")
@click.option("--timezone", callback=_timezone, help="Of times without a zone.  [default: UTC]")
@click.option(
    "--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="Of dates such as 03/04/25."
)
@click.option("--encoding", default="utf-8", show_default=True, callback=_encoding)
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@database_options
def command(
    database: Database,
    file: Path,
    into: str,
    format_: str | None,
    dry_run: bool,
    columns: dict[str, str],
    users: dict[str, str],
    match_users: bool,
    timezone: tzinfo,
    date_order: str | None,
    encoding: str,
    as_json: bool,
) -> None:
    """Import FILE from GitHub, GitLab, Jira, a spreadsheet or `pywi export`.

    It all happens in one transaction. Importing into the same PATH again updates the items, and
    keeps what was edited here since. FILE may be - for standard input.
    """
    options = Options(format_, encoding, timezone, date_order, columns)
    with _seekable(file) as path, database.client() as wi, _progress() as progress:
        wi.connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        report = import_file(
            wi,
            path,
            into,
            options,
            users=users,
            match_users=match_users,
            dry_run=dry_run,
            progress=progress,
        )
    if as_json:
        print_json(report)
    else:
        for line in _lines(report):
            click.echo(safe(line))


@contextmanager
def _seekable(file: Path) -> Iterator[Path]:
    """Readers go over a file more than once, which a pipe does not allow."""
    if str(file) != "-" and (file.is_file() or file.is_dir()):
        yield file
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "input")
        with click.open_file(file, "rb") as pipe, copy.open("wb") as target:
            shutil.copyfileobj(pipe, target)
        yield copy


@contextmanager
def _progress() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere a line now and then."""
    if sys.stderr.isatty():
        from rich import progress
        from rich.console import Console

        columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
        with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("reading", total=None)
            yield lambda step, done, total: bar.update(
                task, description=step, completed=done, total=total
            )
        return

    last = time.monotonic()

    def line(step: str, done: int, total: int | None) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            click.echo(f"{step}: {done:,}" + (f" of {total:,}" if total else ""), err=True)

    yield line


def _lines(report: Record) -> Iterator[str]:
    outcomes = {name: report[name] for name in ("created", "updated", "unchanged", "skipped")}
    total = sum(outcomes.values())
    verb = "Would import" if report["dry_run"] else "Imported"
    counts = ", ".join(f"{count} {name}" for name, count in outcomes.items() if count)
    summary = f"{verb} {total} item{'s' * (total != 1)} ({report['format']}) into {report['path']}"
    yield f"{summary}: {counts}." if counts else f"{summary}."
    if report["added"]:
        yield "Added: " + ", ".join(f"{name} {n}" for name, n in sorted(report["added"].items()))
    for notice in report["notices"]:
        examples = list(dict.fromkeys(notice["examples"]))[:_EXAMPLES]
        yield f"{notice['count']:>6}  {notice['what']}: {'; '.join(examples)}"
    if report["dry_run"]:
        yield "This was a dry run; nothing was changed."
