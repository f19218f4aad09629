"""Users as the command line names and shows them."""

from collections.abc import Callable
from functools import cache

import click

from pywi.client import Client

as_option = click.option(
    "--as",
    "username",
    metavar="USER",
    help='See what this user sees; "anonymous" for nobody. Default: everything.',
)


def actor_for(wi: Client, username: str | None) -> int | None:
    system: int = wi.system_actor()
    if username is None:
        return system
    return None if username == "anonymous" else int(wi.user_id(system, username))


def usernames(wi: Client) -> Callable[[int | None], str | None]:
    """Looks each user's name up once."""
    system = wi.system_actor()

    @cache
    def username(user_id: int | None) -> str | None:
        return None if user_id in (None, system) else wi.get_user(system, user_id)["username"]

    return username
