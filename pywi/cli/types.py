import re
from collections.abc import Sequence
from typing import Any

import click

from pywi.cli.database import Database, database_options
from pywi.cli.output import print_json, print_table

_TYPES_PER_TABLE = 5


@click.command("types")
@click.argument("namespace", required=False)
@click.option("--all", "everything", is_flag=True, help="Also unreleased and archived types.")
@click.option("--mermaid", is_flag=True, help="Print the hierarchy as a Mermaid flowchart.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@database_options
def command(
    database: Database, namespace: str | None, everything: bool, mermaid: bool, as_json: bool
) -> None:
    """Show which widgets each type has, and which types may be parent and child.

    With NAMESPACE, as they stand in its root; otherwise as they are built in.
    """
    if mermaid and as_json:
        raise click.UsageError("--mermaid and --json exclude each other")
    with database.client() as wi:
        actor = wi.system_actor()
        namespace_id = None if namespace is None else wi.namespace_id(actor, namespace)
        types = wi.list_types(actor, namespace_id, everything)
        restrictions = wi.list_hierarchy_restrictions(actor, namespace_id)
    nesting = {type_.name for type_ in types if "hierarchy" in type_.widgets}
    pairs = [pair for pair in restrictions if {pair.parent_type, pair.child_type} <= nesting]

    if as_json:
        print_json(
            {"types": [t._asdict() for t in types], "hierarchy": [p._asdict() for p in pairs]}
        )
    elif mermaid:
        click.echo(_flowchart(types, pairs))
    else:
        _print_matrix(types)
        click.echo()
        print_table(
            ["Parent", "Child", "Longest chain", "Across namespaces"],
            [(*pair[:3], "yes" if pair.cross_hierarchy_enabled else "no") for pair in pairs],
        )


def _print_matrix(types: Sequence[Any]) -> None:
    """Each widget that only some types have gets a row. Many types take several tables, so that
    the names stay whole on a terminal."""
    widgets = sorted({widget for type_ in types for widget in type_.widgets})
    common = [w for w in widgets if {_mark(type_, w) for type_ in types} == {"x"}]
    own = [widget for widget in widgets if widget not in common]
    for start in range(0, len(types), _TYPES_PER_TABLE):
        some = types[start : start + _TYPES_PER_TABLE]
        print_table(
            ["Widget", *map(_title, some)],
            [[widget, *(_mark(type_, widget) for type_ in some)] for widget in own],
        )
        click.echo()
    click.echo(f"Every type has: {', '.join(common)}.")
    click.echo("^ is rolled up from the children.")


def _mark(type_: Any, widget: str) -> str:
    return "^" if widget in type_.rolled_up else "x" if widget in type_.widgets else ""


def _title(type_: Any) -> str:
    note = "" if type_.availability == "available" else f" ({type_.availability})"
    return f"{type_.name}{note}"


def _flowchart(types: Sequence[Any], pairs: Sequence[Any]) -> str:
    nodes = {type_.name: f"t{index}" for index, type_ in enumerate(types)}
    lines = [f'{nodes[type_.name]}["{_escaped(_title(type_))}"]' for type_ in types]
    for pair in pairs:
        arrow = "-->" if pair.cross_hierarchy_enabled else "-.->"
        label = f"|up to {pair.maximum_depth}|" if pair.maximum_depth else ""
        lines.append(f"{nodes[pair.parent_type]} {arrow}{label} {nodes[pair.child_type]}")
    return "\n    ".join(["flowchart TD", *lines])


def _escaped(text: str) -> str:
    """Entity codes keep a name from being read as Mermaid, Markdown or HTML."""
    return re.sub(r"[^\w ]|\b_|_\b", lambda found: f"#{ord(found[0])};", text)
