import click

from pywi.server import embedded


@click.group("server")
def command() -> None:
    """Manage the embedded PostgreSQL. Its data persists, in PYWI_HOME if that is set."""


@command.command()
@click.option("--postgres", type=int, metavar="MAJOR", help="Version, for the first start.")
def start(postgres: int | None) -> None:
    """Start the server, creating it the first time."""
    cluster = embedded(postgres)
    cluster.start()
    click.echo(f"The server is running: {cluster.dsn}")


@command.command()
def stop() -> None:
    """Stop the server, keeping its data."""
    embedded().stop()
    click.echo("The server is stopped.")


@command.command()
def dsn() -> None:
    """Print the connection string, starting the server if need be."""
    cluster = embedded()
    cluster.start()
    click.echo(cluster.dsn)
