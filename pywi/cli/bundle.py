from pathlib import Path

import click

from pywi import PywiError
from pywi.cli.database import Database, database_options, language_option
from pywi.deploy import citus, scripts
from pywi.deploy.changes import Changes
from pywi.deploy.extension import extension_plan, write_package
from pywi.deploy.plan import Plan
from pywi.deploy.state import require_installed


@click.command("bundle")
@database_options
@language_option
@click.option("--upgrade", is_flag=True, help="Write the upgrade from what the database holds.")
@click.option(
    "--extension",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the files for CREATE EXTENSION pywi into DIR.",
)
@click.option("--no-transaction", is_flag=True, help="Leave BEGIN and COMMIT to your tool.")
def command(
    database: Database, language: str, upgrade: bool, extension: Path | None, no_transaction: bool
) -> None:
    """Print the install as one SQL script. Only --upgrade connects to a database."""
    plan = Plan(database.schema, language)
    if extension:
        plan = extension_plan(plan)
    changes = _changes(database, plan, bool(extension)) if upgrade else None
    if extension:
        for path in write_package(plan, extension, changes):
            click.echo(f"Wrote {path}")
    elif changes:
        click.echo(scripts.upgrade_script(plan, changes, not no_transaction).encode(), nl=False)
    else:
        click.echo(scripts.install_script(plan, not no_transaction).encode(), nl=False)


def _changes(database: Database, plan: Plan, for_extension: bool) -> Changes:
    with database.connect() as connection:
        installed = require_installed(connection, plan.schema)
        if citus.is_distributed(connection, plan.schema):
            raise PywiError("an install on Citus is upgraded only by `pywi install`")
    if installed.is_extension != for_extension:
        kind = "an extension; add" if installed.is_extension else "not an extension; leave out"
        raise PywiError(f'the install in schema "{plan.schema}" is {kind} --extension')
    return Changes(installed, plan.release)
