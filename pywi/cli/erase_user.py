import click

from pywi.cli.database import Database, database_options
from pywi.cli.output import safe


@click.command("erase-user")
@click.argument("username")
@click.option("--delete-notes", is_flag=True, help="Delete their notes too.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@database_options
def command(database: Database, username: str, delete_notes: bool, yes: bool) -> None:
    """Delete a user for good, and take them out of history. What they wrote stays, unsigned."""
    with database.client() as wi:
        system = wi.system_actor()
        user_id = wi.user_id(system, username)
        if not yes:
            click.confirm(safe(f'Erase "{username}" for good?'), abort=True)
        wi.erase_user(system, user_id, delete_notes)
    click.echo(safe(f'Erased "{username}".'))
