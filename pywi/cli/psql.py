import os
import shutil

import click
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from pywi.cli.database import Database, database_options
from pywi.server import binaries, embedded


@click.command("psql", context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@database_options
def command(database: Database, arguments: tuple[str, ...]) -> None:
    """Open psql on the database. Other ARGUMENTS go to psql."""
    parameters = conninfo_to_dict(database.dsn())
    # Other users can read a process's arguments, but not its environment.
    if password := parameters.pop("password", None):
        os.environ["PGPASSWORD"] = str(password)
    if database.is_embedded:
        program = str(embedded().program("psql"))
    else:
        program = shutil.which("psql") or str(binaries.find() / "psql")
    os.execv(program, [program, "--dbname", make_conninfo("", **parameters), *arguments])
