"""Writes what wi.export_records returns as JSON Lines."""

import json
from collections.abc import Iterator

from psycopg import sql
from psycopg.rows import scalar_row

from pywi import errors
from pywi.client import Client


def export_lines(wi: Client, path: str) -> Iterator[str]:
    """One record a line, the last of which counts the items. Numbers keep all their digits."""
    system = wi.system_actor()
    arguments = [system, wi.namespace_id(system, path)]
    query = sql.SQL("SELECT r::text FROM {}(%s::bigint, %s::bigint) r").format(
        sql.Identifier(wi.schema, "export_records")
    )
    with errors.translated(), wi.connection.cursor(row_factory=scalar_row) as cursor:
        for line in cursor.stream(query, arguments):
            yield f"{line}\n"


def summary(last_line: str) -> str:
    end = json.loads(last_line)
    text = f"Exported {end['items']} item{'s' * (end['items'] != 1)}."
    if outside := end["relations_left_out"]:
        text += f" Left out {outside} parents, children and links that lie outside the path."
    return text
