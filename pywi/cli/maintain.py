import time

import click
import psycopg

from pywi.cli.database import Database, database_options
from pywi.cli.output import describe_error
from pywi.client import Client

_SECONDS_BETWEEN_REPORTS = 2


@click.command("maintain")
@click.option("--watch", is_flag=True, help="Keep running, and reconnect if the server goes away.")
@click.option(
    "--interval",
    type=click.FloatRange(0.01, 86400),
    default=5,
    show_default=True,
    help="Seconds that --watch sleeps when nothing is left.",
)
@database_options
def command(database: Database, watch: bool, interval: float) -> None:
    """Do the background work in short transactions, until none is left.

    It is safe to interrupt, and to run several at once. No answer depends on it.
    """
    if watch:
        _watch(database, interval)
        return
    with database.client() as wi:
        left = _listed(_drain(wi))
    click.echo(f"New, or held by other sessions: {left}." if left else "Nothing is left to do.")


def _watch(database: Database, interval: float) -> None:
    has_connected = False
    while True:
        try:
            with database.client() as wi:
                has_connected = True
                while True:
                    _drain(wi)
                    time.sleep(interval)
        except psycopg.OperationalError as error:
            if not has_connected:
                raise
            click.echo(f"{describe_error(error)}; trying again.", err=True)
            time.sleep(interval)


def _drain(wi: Client) -> dict[str, int]:
    """Calls maintain until it has no more to do, and returns the work that is left all the same."""
    # The server's default may be stricter, and would only add serialization failures.
    wi.connection.execute("SET default_transaction_isolation = 'read committed'")
    at_first = _backlog(wi)
    reported = time.monotonic()
    while wi.maintain():
        if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
            click.echo(f"To go: {_listed(_backlog(wi)) or 'tidying up'}.", err=True)
            reported = time.monotonic()
    left = _backlog(wi)
    done = {work: amount - left.get(work, 0) for work, amount in at_first.items()}
    if summary := _listed(done):
        click.echo(f"Done: {summary}.")
    return left


def _backlog(wi: Client) -> dict[str, int]:
    return {row.work: row.amount for row in wi.backlog()}


def _listed(amounts: dict[str, int]) -> str:
    return ", ".join(f"{work} {amount:,}" for work, amount in amounts.items() if amount > 0)
