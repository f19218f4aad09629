import click
from psycopg import sql

from pywi.cli.database import Database, database_options
from pywi.cli.output import safe


@click.command("grant")
@click.argument("role")
@click.option("--read-only", is_flag=True, help="Only the functions that read.")
@database_options
def command(database: Database, role: str, read_only: bool) -> None:
    """Give ROLE the public functions, and take away its other rights in the schema.

    Upgrades extend the grant to new functions.
    """
    with database.client() as wi:
        wi.call("_grant", sql.Identifier(role).as_string(), read_only)
    functions = "the functions that read" if read_only else "the public functions"
    click.echo(safe(f'Role "{role}" may call {functions} in schema "{database.schema}".'))
