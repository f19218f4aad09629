import sys
from dataclasses import asdict
from datetime import timedelta

import click
from rich.filesize import decimal

from pywi.cli.database import Database, database_options
from pywi.cli.output import print_json, print_table, safe
from pywi.deploy.install import fitted
from pywi.deploy.plan import Plan
from pywi.deploy.state import require_installed
from pywi.deploy.status import Status, read_status

LARGEST = 8


@click.command("status")
@click.option("--json", "as_json", is_flag=True, help="Print everything as JSON.")
@click.option(
    "--max-lag",
    type=click.IntRange(0, 10**9),
    default=3600,
    show_default=True,
    metavar="SECONDS",
    help="Age at which a backlog or an open transaction is a problem.",
)
@database_options
def command(database: Database, as_json: bool, max_lag: int) -> None:
    """Report on an install's health, and exit with 1 if there is a problem."""
    with database.connect() as connection:
        installed = require_installed(connection, database.schema)
        plan = fitted(connection, Plan(database.schema))
        status = read_status(connection, plan, installed, timedelta(seconds=max_lag))
    if as_json:
        print_json(asdict(status))
    else:
        _print(status)
    sys.exit(1 if status.problems else 0)


def _print(status: Status) -> None:
    click.echo(f'pywi {status.version} in schema "{status.schema}" ({status.kind} install)')
    roles = [g["role"] + (" (read-only)" if g["read_only"] else "") for g in status.grants]
    click.echo(safe(f"Granted to: {', '.join(roles) or 'no role'}"))
    if status.adoption:
        click.echo(f"Adoption: {status.adoption.replace('_', ' ')}")
    if status.added_by_others:
        click.echo(safe(f"Added by others: {', '.join(status.added_by_others)}"))
    total = sum(row["table_bytes"] + row["index_bytes"] for row in status.sizes)
    sizes = [
        (row["table"], row["rows"], decimal(row["table_bytes"]), decimal(row["index_bytes"]))
        for row in status.sizes[:LARGEST]
    ]
    for title, headers, rows in [
        ("Backlog", ["Work", "Amount", "Age (s)"], [(*r.values(),) for r in status.backlog]),
        (
            "Open transactions",
            ["Transaction", "Process", "Age (s)", "Holds back"],
            [(*row.values(),) for row in status.feed_holders],
        ),
        (
            f"Largest tables, of {decimal(total)}",
            ["Table", "Rows (est.)", "Data", "Indexes"],
            sizes,
        ),
    ]:
        if rows:
            click.echo()
            print_table(headers, rows, title)
    click.echo()
    for problem in status.problems:
        click.echo(safe(f"Problem: {problem}"))
    if not status.problems:
        click.echo("No problems.")
