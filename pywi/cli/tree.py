from collections.abc import Iterator, Sequence
from typing import Any

import click

from pywi.cli.database import Database, database_options
from pywi.cli.output import print_json, safe


@click.command("tree")
@click.argument("reference")
@click.option("--depth", type=click.IntRange(0, 2**31 - 1), help="Levels to show below the item.")
@click.option("--as", "username", metavar="USER", help="Show only what this user may see.")
@click.option("--json", "as_json", is_flag=True, help="Print the rows as JSON.")
@database_options
def command(
    database: Database, reference: str, depth: int | None, username: str | None, as_json: bool
) -> None:
    """Draw the item REFERENCE, such as acme#12, and all below it, with their roll-ups."""
    with database.client() as wi:
        actor = wi.system_actor()
        if username is not None:
            actor = wi.user_id(actor, username)
        rows = wi.get_tree(actor, wi.item_id(actor, reference), depth)
    if as_json:
        print_json([row._asdict() for row in rows])
    else:
        click.echo("\n".join(_drawn(rows)))


def _drawn(rows: Sequence[Any]) -> Iterator[str]:
    last_child = {row.parent_id: row.id for row in rows}
    indents: dict[int, str] = {}
    for row in rows:
        branch = indents[row.id] = ""
        if row.depth:
            last = last_child[row.parent_id] == row.id
            branch = indents[row.parent_id] + ("└── " if last else "├── ")
            indents[row.id] = indents[row.parent_id] + ("    " if last else "│   ")
        facts = ", ".join(_facts(row))
        yield branch + safe(f"{row.reference} [{row.type}] {row.title}  ({facts})")


def _facts(row: Any) -> Iterator[str]:
    yield "closed" if row.state == "closed" else "open"
    if row.confidential:
        yield "confidential"
    if below := row.opened_descendants + row.closed_descendants:
        yield f"{row.closed_descendants}/{below} below closed"
    if row.rolled_up_weight is not None:
        yield f"weight {row.rolled_up_completed_weight}/{row.rolled_up_weight}"
    elif row.weight is not None:
        yield f"weight {row.weight}"
    if row.progress is not None:
        yield f"{row.progress}%"
    if row.health_status:
        yield row.health_status.replace("_", " ")
    if row.start_date:
        yield f"from {row.start_date}"
    if row.due_date:
        yield f"due {row.due_date}"
