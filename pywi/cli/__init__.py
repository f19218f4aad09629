"""The command line. Each command is `command` in the module of its name, loaded when it runs."""

from importlib import import_module
from typing import Any

import click

from pywi.cli.output import describe_error

# The summaries are kept here so that `pywi --help` imports nothing.
COMMANDS = {
    "demo": "Build a small organisation, and list its items.",
    "install": "Install pywi into a database, or upgrade it.",
    "bundle": "Write the install as a SQL script or an extension.",
    "grant": "Give an application's role the public functions.",
    "import": "Import from GitHub, GitLab, Jira, a spreadsheet or an export.",
    "export": "Write a group and all below it as JSON Lines.",
    "adopt": "Take over a live legacy tracker in the same database.",
    "list": "List, search or count a group's items.",
    "show": "Show one item.",
    "usage": "Show daily, weekly and monthly active users.",
    "status": "Report on an install's health.",
    "uninstall": "Remove an install and all its data.",
    "maintain": "Do the background work, once or for good.",
    "verify": "Check every derived value, and mend it if asked.",
    "tree": "Draw an item and all below it, with their roll-ups.",
    "types": "Show the types' widgets and hierarchy.",
    "scheme": "Export or apply a root's configuration.",
    "purge": "Delete a root for good.",
    "erase-user": "Delete a user, also from history.",
    "psql": "Open psql on the database.",
    "server": "Start, stop or locate the embedded PostgreSQL.",
}
_MODULES = {"erase-user": "erase_user", "import": "import_", "list": "list_"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{_MODULES.get(cmd_name, cmd_name)}")
        command: click.Command = module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if message := describe_error(error):
                raise click.ClickException(message) from error
            raise


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pywi-postgres")
def main() -> None:
    """A work-item engine inside PostgreSQL.

    The database comes from --dsn, else PYWI_DSN or the libpq variables, else the embedded server.
    """
