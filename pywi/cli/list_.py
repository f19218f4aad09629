import codecs
import csv
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import click

from pywi.cli.database import Database, database_options
from pywi.cli.output import print_json, print_table, safe
from pywi.cli.people import actor_for, as_option, usernames
from pywi.client import MAX_PAGE_SIZE, Client, all_pages
from pywi.importing.cells import guarded

_DEFAULT_LIMIT = 20
_CSV_COLUMNS = (
    *("reference", "type", "title", "state", "status", "confidential", "author", "assignees"),
    *("labels", "milestone", "iteration", "weight", "health_status", "start_date", "due_date"),
    *("created_at", "updated_at", "closed_at"),
)


def _json_object(_: click.Context, __: click.Parameter, text: str | None) -> dict[str, Any]:
    try:
        value = json.loads(text or "{}")
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"it is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise click.BadParameter('it must be a JSON object, such as {"weight": "any"}')
    return value


@click.command("list")
@click.argument("path", required=False)
@click.option("--state", type=click.Choice(["opened", "open", "closed", "all"], False))
@click.option("--type", "types", multiple=True, help="Any of these types.")
@click.option("--status", multiple=True, help="Any of these statuses.")
@click.option("--label", "labels", multiple=True, help="All of these labels; also scope::*.")
@click.option("--assignee", "assignees", multiple=True, metavar="USER", help="All of these users.")
@click.option("--author", "author_id", multiple=True, metavar="USER", help="Any of these users.")
@click.option("--milestone", multiple=True, help="Any of these milestones.")
@click.option("--iteration", multiple=True, help="Any of these iterations.")
@click.option("--parent", "parent_id", multiple=True, metavar="REF", help="Children of this item.")
@click.option("--search", help='Words, "a phrase", -excluded or prefix*.')
@click.option("--substring", help="Text that occurs anywhere, also inside a word.")
@click.option("--filter", "extra", metavar="JSON", callback=_json_object, help="Any other filter.")
@click.option("--sort", default="created_desc", show_default=True, help="Or due_date_asc, rank ...")
@click.option("--limit", type=click.IntRange(1), help="[default: 20; all for --json and --csv]")
@click.option("--all", "everything", is_flag=True, help="No limit.")
@as_option
@click.option("--count", is_flag=True, help="Print only how many there are.")
@click.option("--count-by", metavar="FIELD", help="Count by state, type, label, assignee ...")
@click.option("--explain", is_flag=True, help="Print the plans that the first page takes.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for spreadsheets.")
@database_options
def command(
    database: Database,
    path: str | None,
    extra: dict[str, Any],
    sort: str,
    limit: int | None,
    everything: bool,
    username: str | None,
    count: bool,
    count_by: str | None,
    explain: bool,
    as_json: bool,
    as_csv: bool,
    **conditions: Any,
) -> None:
    """List the items in PATH and below it, or without PATH in every namespace.

    An option that takes a name can be repeated.
    """
    _at_most_one(limit=limit, all=everything)
    _at_most_one(count=count, count_by=count_by, explain=explain, csv=as_csv)
    _at_most_one(json=as_json, csv=as_csv)
    with database.client() as wi:
        actor = actor_for(wi, username)
        namespace = None if path is None else wi.namespace_id(actor, path)
        wanted = _filter(wi, actor, conditions, extra)
        query = (actor, namespace, wanted, sort)
        if count:
            click.echo(wi.count_items(actor, namespace, wanted))
        elif count_by:
            _print_counts(
                wi, wi.count_items_by(actor, namespace, count_by, wanted), count_by, as_json
            )
        elif explain:
            size = MAX_PAGE_SIZE if everything else min(limit or _DEFAULT_LIMIT, MAX_PAGE_SIZE)
            _print_plans(wi.explain_list(*query, size), as_json)
        else:
            _print_items(
                wi, query, limit, everything, "json" if as_json else "csv" if as_csv else None
            )


def _at_most_one(**options: object) -> None:
    given = [f"--{name.replace('_', '-')}" for name, value in options.items() if value]
    if len(given) > 1:
        raise click.UsageError(f"{given[0]} and {given[1]} do not go together")


def _filter(
    wi: Client, actor: int | None, conditions: dict[str, Any], extra: dict[str, Any]
) -> dict[str, Any]:
    """The options are named after the filter's keys. In a list, "none" is just a name."""
    conditions["state"] = {"open": "opened", "all": None}.get(
        conditions["state"], conditions["state"]
    )
    wanted = {key: value for key, value in conditions.items() if value not in (None, ())}
    for key in wanted.keys() & {"assignees", "author_id"}:
        wanted[key] = [wi.user_id(wi.system_actor(), name) for name in wanted[key]]
    if "parent_id" in wanted:
        wanted["parent_id"] = [wi.item_id(actor, reference) for reference in wanted["parent_id"]]
    for key in wanted.keys() & extra.keys():
        raise click.UsageError(f'"{key}" is given by an option and again in --filter')
    return wanted | extra


def _print_counts(wi: Client, counts: list[Any], field: str, as_json: bool) -> None:
    if as_json:
        print_json([row._asdict() for row in counts])
        return
    name = usernames(wi)
    rows = [
        (name(int(value)) if value and field.lower() == "assignee" else value or "(none)", total)
        for value, total in counts
    ]
    print_table([field.replace("_", " ").capitalize(), "Items"], rows)


def _print_plans(steps: list[Any], as_json: bool) -> None:
    if as_json:
        print_json([step._asdict() for step in steps])
        return
    for step in steps:
        facts = step._asdict()
        query = facts.pop("statement")
        described = (f"{key} {value}" for key, value in facts.items() if value is not None)
        click.secho(safe(", ".join(described)), bold=True)
        if query:
            click.echo(safe(query, multiline=True) + "\n")


def _print_items(
    wi: Client, query: tuple[Any, ...], limit: int | None, everything: bool, output: str | None
) -> None:
    if output is None and not (limit or everything):
        limit = _DEFAULT_LIMIT
    # One more than the limit tells whether any are left.
    size = min(limit + 1, MAX_PAGE_SIZE) if limit else MAX_PAGE_SIZE
    rows = all_pages(wi.list_items, *query, page_size=size)
    shown = islice(rows, limit and min(limit, sys.maxsize))
    if output == "json":
        print_json([row._asdict() for row in shown])
    elif output == "csv":
        _print_csv(shown, usernames(wi))
    else:
        _print_table(list(shown), usernames(wi))
        if next(rows, None):
            click.echo(f"These are the first {limit}; see --limit and --all.", err=True)


def _print_table(rows: list[Any], name: Callable[[int | None], str | None]) -> None:
    if not rows:
        click.echo("No items.", err=True)
        return
    columns = {
        "Reference": [row.reference for row in rows],
        "Type": [row.type for row in rows],
        "State": [row.status or row.state for row in rows],
        "Title": [row.title for row in rows],
        "Labels": [", ".join(row.labels or ()) for row in rows],
        "Assignees": [", ".join(filter(None, map(name, row.assignees or ()))) for row in rows],
        "Created": [row.created_at.astimezone(UTC).date() for row in rows],
    }
    columns = {header: cells for header, cells in columns.items() if any(cells)}
    print_table(list(columns), zip(*columns.values(), strict=True))


def _print_csv(rows: Iterable[Any], name: Callable[[int | None], str | None]) -> None:
    def cells(row: Any) -> Iterator[object]:
        people = {"author": name(row.author_id), "assignees": list(map(name, row.assignees or ()))}
        values = row._asdict() | people
        return (_cell(values[column]) for column in _CSV_COLUMNS)

    # Without a BOM, Excel reads the file in the system's legacy code page.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(sys.stdout.buffer), lineterminator="\n")
    writer.writerow(_CSV_COLUMNS)
    writer.writerows(map(cells, rows))


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat()
    if isinstance(value, list):
        value = ", ".join(value)
    if not isinstance(value, str):
        return value
    return guarded(safe(value, multiline=True))
