import click

from pywi.cli.database import Database, database_options
from pywi.deploy.state import query, require_installed
from pywi.deploy.uninstall import check_removable, uninstall


@click.command("uninstall")
@click.option("--yes", is_flag=True, help="Do not ask.")
@database_options
def command(database: Database, yes: bool) -> None:
    """Remove an install and all its data. It stops if anything of yours depends on it."""
    with database.connect() as connection:
        installed = require_installed(connection, database.schema)
        check_removable(connection, installed)
        if not yes:
            [(items,)] = query(connection, database.schema, "SELECT count(*) FROM wi.work_items")
            where = f'schema "{database.schema}" of database "{connection.info.dbname}"'
            click.confirm(f"Delete {where}, with its {items:,} items?", abort=True)
        uninstall(connection, installed)
    click.echo(f'Schema "{database.schema}" is removed.')
