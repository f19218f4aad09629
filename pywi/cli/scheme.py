import json
import sys
from importlib.resources import files
from pathlib import Path
from typing import Any

import click
from psycopg.types.json import Jsonb

from pywi import PywiError
from pywi.cli.database import Database, database_options
from pywi.cli.output import print_json, print_table

_SHIPPED = {name: files("pywi") / "schemes" / f"{name}.json" for name in ("scrum", "safe")}
# jsonb keeps no order of keys. This is the one that reads best; other keys follow it.
_KEY_ORDER = [
    *["version", "name", "kind", "parent_type", "child_type", "source_type", "link_type"],
    *["target_type", "types", "statuses", "custom_fields", "hierarchy", "links"],
]


@click.group("scheme")
def command() -> None:
    """A root's types, statuses, fields and restrictions as one JSON document."""


@command.command()
@click.argument("root")
@database_options
def export(database: Database, root: str) -> None:
    """Print the scheme of the root namespace ROOT."""
    with database.client() as wi:
        actor = wi.system_actor()
        print_json(_ordered(wi.export_scheme(actor, wi.namespace_id(actor, root))))


@command.command()
@click.argument("root")
@click.argument("scheme")
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@click.option("--merge", is_flag=True, help="Keep what the scheme does not mention.")
@database_options
def apply(database: Database, root: str, scheme: str, dry_run: bool, merge: bool) -> None:
    """Make the configuration of ROOT what SCHEME says.

    SCHEME is scrum, safe, the path of a JSON file, or - for standard input. Nothing changes if
    items would break it.
    """
    document = _read(scheme)
    with database.client() as wi:
        actor = wi.system_actor()
        changes = wi.apply_scheme(actor, wi.namespace_id(actor, root), document, dry_run, merge)
    if not changes:
        click.echo("Nothing to change.")
        return
    print_table(
        ["Action", "Section", "Name", "Change"],
        [(c.action, c.section, c.name, _difference(c.before, c.after)) for c in changes],
    )
    count = f"{len(changes)} change{'s' if len(changes) > 1 else ''}"
    click.echo(f"Dry run: {count} not made." if dry_run else f"Made {count}.")


def _read(scheme: str) -> Jsonb:
    if scheme == "-":
        content = sys.stdin.buffer.read()
    else:
        content = _SHIPPED.get(scheme.lower(), Path(scheme)).read_bytes()
    try:
        return Jsonb(json.loads(content))
    except (ValueError, RecursionError) as error:
        raise PywiError(f"{scheme} is not JSON: {error}") from error


def _ordered(value: Any) -> Any:
    if isinstance(value, list):
        return [_ordered(element) for element in value]
    if isinstance(value, dict):
        keys = [key for key in _KEY_ORDER if key in value] + sorted(value.keys() - _KEY_ORDER)
        return {key: _ordered(value[key]) for key in keys}
    return value


def _difference(before: dict[str, Any] | None, after: dict[str, Any] | None) -> str:
    if before is None or after is None:
        return ""
    return "; ".join(
        f"{key}: {_step(before[key], after[key])}" for key in after if before[key] != after[key]
    )


def _step(old: Any, new: Any) -> str:
    if isinstance(old, list) and isinstance(new, list) and set(old) != set(new):
        added = [f"+{name}" for name in new if name not in old]
        return " ".join(added + [f"-{name}" for name in old if name not in new])
    return " -> ".join(json.dumps(value, ensure_ascii=False) for value in (old, new))
