import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import click

from pywi.cli.database import Database, database_options
from pywi.cli.output import safe_json
from pywi.exporting import export_lines, summary
from pywi.importing.source import MAX_EXPORTED_BYTES, too_large


@click.command("export")
@click.argument("path")
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="-",
    help="File to write, readable by you alone.  [default: standard output]",
)
@database_options
def command(database: Database, path: str, output: Path) -> None:
    """Write PATH and all below it as JSON Lines, which `pywi import` reads back."""
    line = ""
    with database.client() as wi, _replacing(output) as file:
        for line in export_lines(wi, path):
            file.write(_importable(safe_json(line).encode()))
    click.echo(summary(line), err=True)


def _importable(line: bytes) -> bytes:
    if len(line) > MAX_EXPORTED_BYTES:
        record = json.loads(line)
        raise too_large(f"item {record.get('project', '')}#{record['key']}", MAX_EXPORTED_BYTES)
    return line


@contextmanager
def _replacing(output: Path) -> Iterator[BinaryIO]:
    """A failed export leaves the previous file as it was."""
    if str(output) == "-":
        yield sys.stdout.buffer
    elif output.exists() and not output.is_file():
        with output.open("wb") as device:
            yield device
    else:
        output = output.resolve()
        with TemporaryDirectory(dir=output.parent) as folder:
            draft = Path(folder, output.name)
            draft.touch(0o600)
            with draft.open("wb") as file:
                yield file
            draft.replace(output)
