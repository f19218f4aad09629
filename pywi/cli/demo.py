"""Builds a small organisation with plain SQL calls, and shows each call with its result."""

from typing import Any

import click
import psycopg
from rich.console import Console
from rich.syntax import Syntax
from rich.text import Text
from rich.tree import Tree

from pywi.cli.database import Database, database_options
from pywi.cli.output import print_table, safe
from pywi.deploy.names import rename
from pywi.deploy.state import query

EXISTS = "SELECT FROM wi.namespaces WHERE path = 'demo'"

BUILD = """\
SELECT wi.create_user(wi.system_actor(), name) FROM unnest('{demo-ada, demo-bo}'::text[]) name;

SELECT wi.create_namespace(wi.system_actor(), path, kind)
FROM (VALUES ('demo', 'group'), ('demo/platform', 'group'), ('demo/platform/api', 'project'),
             ('demo/platform/web', 'project'), ('demo/mobile', 'project')) n (path, kind);

SELECT wi.set_member(system, wi.namespace_id(system, path), wi.user_id(system, name), role)
FROM wi.system_actor() system,
     (VALUES ('demo', 'demo-ada', 'owner'),
             ('demo/platform/web', 'demo-bo', 'guest')) m (path, name, role);

SELECT wi.create_item(ada, wi.namespace_id(ada, path), type, title, fields::jsonb)
FROM wi.user_id(wi.system_actor(), 'demo-ada') ada, (VALUES
    ('demo/platform', 'epic', 'Single sign-on', '{"labels": ["roadmap"]}'),
    ('demo/platform/api', 'issue', 'Rotate signing keys', '{"labels": ["auth"]}'),
    ('demo/platform/api', 'incident', 'Logins time out', '{"state": "closed"}'),
    ('demo/platform/web', 'issue', 'Add a login page', '{"labels": ["auth", "ui"]}'),
    ('demo/platform/web', 'issue', 'Token leaks in logs', '{"confidential": true}'),
    ('demo/mobile', 'task', 'Update the store listing', '{}')
) i (path, type, title, fields);"""

TREE = """
    SELECT n.id, n.parent_id, n.slug, n.kind::text,
        (SELECT count(*) FROM wi.work_items i WHERE i.namespace_id = n.id)
    FROM wi.namespaces n
    WHERE n.root_id = (SELECT r.id FROM wi.namespaces r WHERE r.path = 'demo')
    ORDER BY n.path"""

LIST = """\
SELECT reference, type, title, state, array_to_string(labels, ', ')
FROM wi.list_items(wi.user_id(wi.system_actor(), '{user}'),
                   wi.namespace_id(wi.system_actor(), 'demo'));"""


@click.command("demo")
@database_options
def command(database: Database) -> None:
    """Build a small organisation under the path "demo", and list its items."""
    console = Console(highlight=False)

    def show(heading: str, sql: str) -> None:
        console.print(f"\n[bold]{heading}")
        console.print(
            Syntax(rename(sql, database.schema), "postgresql", theme="ansi_dark"), soft_wrap=True
        )
        console.print()

    with database.client() as wi:
        connection = wi.connection
        if query(connection, wi.schema, EXISTS):
            show("The organisation is there from an earlier run, made by:", BUILD)
        else:
            show("Users, a tree of namespaces, members and items:", BUILD)
            with connection.transaction():
                connection.execute(rename(BUILD, wi.schema))
        console.print(_tree(connection, wi.schema))
        for user, heading in [
            ("demo-ada", "The whole group, as its owner sees it:"),
            ("demo-bo", "The same call by a guest of one project:"),
        ]:
            show(heading, LIST.format(user=user))
            rows = query(connection, wi.schema, LIST.format(user=user))
            print_table(["Reference", "Type", "Title", "State", "Labels"], rows)
    console.print("\nTry your own calls in `pywi psql`.")
    if database.is_embedded:
        console.print("`pywi server stop` stops the server and keeps its data.")


def _tree(connection: psycopg.Connection[Any], schema: str) -> Tree:
    nodes: dict[int | None, Tree] = {None: Tree("", hide_root=True)}
    for id_, parent_id, slug, kind, items in query(connection, schema, TREE):
        summary = f"  {kind}, {items} item{'' if items == 1 else 's'}"
        nodes[id_] = nodes[parent_id].add(Text.assemble(safe(slug), (summary, "dim")))
    return nodes[None]
