import click

from pywi.cli.database import Database, database_options
from pywi.cli.output import safe


@click.command("purge")
@click.argument("root")
@click.option("--yes", is_flag=True, help="Do not ask.")
@database_options
def command(database: Database, root: str, yes: bool) -> None:
    """Delete ROOT for good, with its items, configuration, history and imported users."""
    with database.client() as wi:
        system = wi.system_actor()
        root_id = wi.namespace_id(system, root)
        # A former path also finds it, so the question names the present one.
        path = wi.get_namespace(system, root_id)["path"]
        if not yes:
            items = wi.count_items(system, root_id, {"hidden_types": True})
            click.confirm(safe(f"Delete {path}, with its {items:,} items?"), abort=True)
        gone = wi.purge_root(system, root_id)
    counts = ", ".join(f"{what} {gone[what]}" for what in ("namespaces", "items", "users"))
    click.echo(safe(f"Purged {path}: {counts}."))
