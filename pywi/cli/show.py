from collections.abc import Callable, Iterator
from typing import Any

import click

from pywi.cli.database import Database, database_options
from pywi.cli.output import print_json, safe
from pywi.cli.people import actor_for, as_option, usernames
from pywi.client import Client, all_pages

_SHOWN = (
    *("type", "state", "status", "confidential", "author_id", "assignees", "labels", "milestone"),
    *("iteration", "start_date", "due_date", "weight", "health_status", "progress", "color"),
    *("time_estimate", "time_spent", "verification_status", "created_at", "updated_at"),
    *("closed_at", "parent_id", "moved_to_id", "duplicated_to_id", "promoted_to_epic_id"),
)


@click.command("show")
@click.argument("reference")
@as_option
@click.option("--json", "as_json", is_flag=True, help="Print what wi.get_item returns.")
@database_options
def command(database: Database, reference: str, username: str | None, as_json: bool) -> None:
    """Show one item, with its links and notes. REFERENCE is such as acme/api#12 or AB-12."""
    with database.client() as wi:
        actor = actor_for(wi, username)
        item = wi.get_item(actor, wi.item_id(actor, reference))
        if as_json:
            print_json(item)
            return
        name = usernames(wi)
        click.secho(safe(f"{item['reference']}  {item['title']}"), bold=True)
        facts = list(_facts(wi, actor, item, name))
        width = max(len(label) for label, _ in facts)
        for label, value in facts:
            click.echo(safe(f"{label:<{width}}  {value}"))
        if item.get("description"):
            click.echo("\n" + safe(item["description"], multiline=True))
        if "notes" in item["widgets"]:
            for note in all_pages(wi.list_notes, actor, item["id"]):
                marks = " (internal)" * note.internal
                when = note.created_at.strftime("%Y-%m-%d %H:%M %Z")
                click.secho("\n" + safe(f"{name(note.author_id) or '?'}, {when}{marks}"), bold=True)
                click.echo(safe(note.body, multiline=True))


def _facts(
    wi: Client, actor: int | None, item: dict[str, Any], name: Callable[[int | None], str | None]
) -> Iterator[tuple[str, object]]:
    for key in _SHOWN:
        value: Any = item.get(key)
        if not value and (key, value) != ("weight", 0):
            continue
        if key in ("author_id", "assignees"):
            value = list(map(name, value)) if isinstance(value, list) else name(value)
        elif key.endswith("_id"):
            other = wi.get_item(actor, value)
            value = f"{other['reference']}  {other['title']}"
        elif key.startswith("time_"):
            value = f"{value / 3600:g} h"
        yield key.removesuffix("_id").replace("_", " "), _text(value)
    for field, value in (item.get("custom") or {}).items():
        if value not in (None, []):
            yield field, _text(value)
    if "linked_items" in item["widgets"]:
        for link in wi.list_links(actor, item["id"]):
            yield link.link_type.replace("_", " "), f"{link.reference}  {link.title}"


def _text(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list) else value
