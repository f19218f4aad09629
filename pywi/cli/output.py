"""Printing. Text that users wrote must not be able to steer the terminal."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal

import click

from pywi import PywiError

# Control characters, line separators, and the marks that reorder text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(value: object, multiline: bool = False) -> str:
    """The value as text, with control characters written as escapes. None is empty."""
    text = "" if value is None else str(value)
    kept = "\n\t" if multiline else ""
    return _UNSAFE.sub(
        lambda found: found[0] if found[0] in kept else ascii(found[0])[1:-1],
        text.replace("\r\n", "\n"),
    )


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None
) -> None:
    """Cells are shown as plain text, never as markup. Columns of numbers go to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(headers):
        numeric = all(isinstance(row[index], int | float | Decimal | None) for row in rows)
        table.add_column(
            Text(safe(header)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(safe(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        # A pipe or a file gets each row on one line.
        console.width = 10_000
    if title:
        console.print(Text(safe(title), style="bold"))
    console.print(table)


def safe_json(text: str) -> str:
    """The same JSON, with the control characters that it may hold raw written as escapes."""
    return _UNSAFE.sub(lambda c: c[0] if c[0] == "\n" else f"\\u{ord(c[0]):04x}", text)


def print_json(value: object) -> None:
    click.echo(safe_json(json.dumps(value, indent=2, ensure_ascii=False, default=_plain)))


def _plain(value: object) -> object:
    if isinstance(value, Decimal):
        return float(value)
    return value.isoformat() if isinstance(value, date) else str(value)


def describe_error(error: Exception) -> str | None:
    """One line for a failure that a user can cause; None for anything else."""
    import psycopg

    if isinstance(error, psycopg.Error):
        parts = [error.diag.message_primary or str(error), error.diag.message_hint]
    elif isinstance(error, PywiError | OSError | UnicodeError):
        if isinstance(error, BrokenPipeError):
            return None
        parts = [str(error)]
    else:
        return None
    message, *hints = (" ".join(part.split()) for part in parts if part)
    notes = "".join(f" ({note})" for note in getattr(error, "__notes__", []))
    return safe(". ".join([message + notes, *hints]))
