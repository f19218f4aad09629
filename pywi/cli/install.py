from typing import Any

import click
import psycopg

from pywi import PywiError
from pywi.cli.database import Database, database_options, language_option
from pywi.cli.output import describe_error, print_table, safe
from pywi.deploy import locks, upgrade
from pywi.deploy.changes import Change
from pywi.deploy.install import fitted, install, preview
from pywi.deploy.plan import Plan
from pywi.deploy.state import installed_schemas


@click.command("install")
@database_options
@language_option
@click.option("--dry-run", is_flag=True, help="Show each change and its lock; change nothing.")
@click.option("--all", "every", is_flag=True, help="Upgrade every install in the database.")
@click.option("--citus", is_flag=True, help="Place a new install on a Citus worker.")
@click.option(
    "--wait",
    type=click.FloatRange(0, 86400),
    default=upgrade.PATIENCE,
    show_default=True,
    metavar="SECONDS",
    help="How long to go on trying for locks.",
)
def command(
    database: Database, language: str, dry_run: bool, every: bool, citus: bool, wait: float
) -> None:
    """Install pywi into a database, upgrade it, or repair its code."""
    with database.connect() as connection:
        schemas = installed_schemas(connection) if every else [database.schema]
        if not schemas:
            raise PywiError("the database holds no install")
        failed = []
        for schema in schemas:
            try:
                plan = Plan(schema, language)
                if dry_run:
                    _show(connection, fitted(connection, plan, citus))
                else:
                    _apply(connection, plan, wait, citus)
            except (PywiError, psycopg.Error) as error:
                # One organization's trouble does not hold the others back.
                if not every or connection.closed:
                    raise
                failed.append(schema)
                click.echo(f'Schema "{safe(schema)}": {describe_error(error)}', err=True)
        if failed:
            raise PywiError(f"{len(failed)} of {len(schemas)} failed: {', '.join(failed)}")


def _apply(connection: psycopg.Connection[Any], plan: Plan, wait: float, citus: bool) -> None:
    outcome = install(connection, plan, wait, citus)
    where, version = f'schema "{plan.schema}"', plan.release.version
    if outcome.previous is None:
        click.echo(f"Installed pywi {version} in {where}.")
    elif outcome.changes or outcome.previous != version:
        _print_changes(outcome.changes)
        click.echo(f"Brought {where} {_span(outcome.previous, version)}.")
    else:
        click.echo(f"pywi {version} in {where} is up to date.")
    for key in outcome.kept:
        click.echo(f"Kept obsolete {key}: a transaction or an object of yours still uses it.")


def _show(connection: psycopg.Connection[Any], plan: Plan) -> None:
    changes = preview(connection, plan)
    where, release = f'schema "{plan.schema}"', plan.release
    if changes is None:
        click.echo(
            f"Would install pywi {release.version} in {where}: {len(release.migrations)} "
            f"migrations and {len(release.code)} functions, views and triggers. "
            "Nothing that exists would be locked."
        )
    elif (listed := changes.listed()) or changes.installed.version != release.version:
        _print_changes(listed)
        click.echo(
            f"Would bring {where} {_span(changes.installed.version, release.version)}. "
            + (
                "Calls would wait for its transaction."
                if changes.locks()
                else "No call would wait."
            )
        )
    else:
        click.echo(f"pywi {release.version} in {where} is up to date.")


def _span(old: str, new: str) -> str:
    return f"in line with pywi {new}" if old == new else f"from pywi {old} to {new}"


def _print_changes(changes: list[Change]) -> None:
    if changes:
        print_table(["Change", "Lock"], [(f"{c.action} {c.subject}", _lock(c)) for c in changes])


def _lock(change: Change) -> str:
    if change.after_commit:
        online = change.action == "apply"
        return f"after commit; {'SHARE UPDATE EXCLUSIVE at most' if online else 'none on tables'}"
    needed = dict(change.locks)
    if needed:
        locks.merge(needed, {locks.GATE: locks.EXCLUSIVE})
    return ", ".join(f"{mode} on {table}" for table, mode in needed.items()) or "none"
