import click

from pywi.cli.database import Database, database_options, language_option
from pywi.deploy.install import install
from pywi.deploy.plan import Plan


@click.command("install")
@database_options
@language_option
def command(database: Database, language: str) -> None:
    """Install pywi into a database, or upgrade it."""
    plan = Plan(database.schema, language)
    with database.connect() as connection:
        install(connection, plan)
    click.echo(f'pywi {plan.release.version} is installed in schema "{plan.schema}".')
