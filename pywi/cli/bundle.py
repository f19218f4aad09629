import click

from pywi.cli.database import Database, database_options, language_option
from pywi.deploy import steps
from pywi.deploy.plan import Plan


@click.command("bundle")
@database_options
@language_option
def command(database: Database, language: str) -> None:
    """Write the install as a SQL script."""
    todo = steps.fresh_install(Plan(database.schema, language))
    click.echo(";\n\n".join(["BEGIN", *(step.sql for step in todo), "COMMIT;"]))
