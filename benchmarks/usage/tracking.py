"""What recording an event adds to create_item: the same install with and without that call."""

import re
from collections.abc import Callable

import click

from benchmarks.harness import Bench, medians
from pywi.client import Client
from pywi.deploy.install import install
from pywi.deploy.plan import Plan


def report_tracking(bench: Bench, scale: float) -> None:
    connection = bench.owner.connection
    for schema in ("tracked", "untracked"):
        install(connection, Plan(schema))
    [(source,)] = connection.execute(
        "SELECT pg_get_functiondef('untracked._create_items'::regproc)"
    )
    source, calls = re.subn(r"PERFORM \S+\._track_items\(.*\);", "", source)
    if calls != 1:
        raise RuntimeError("cannot find the one call that tracks creates")
    connection.execute(source)

    rounds = max(500, round(4000 * scale))
    creators = {schema: _creator(Client(connection, schema)) for schema in ("tracked", "untracked")}
    times = medians(creators, rounds=rounds, warm_up=50)
    click.echo(
        f"\ncreate_item takes {times['tracked']:.3f} ms with tracking and {times['untracked']:.3f} "
        f"ms without: {times['tracked'] / times['untracked'] - 1:+.1%} (target: at most 5%; "
        f"medians of {rounds:,} interleaved calls).\n"
    )
    connection.execute("DROP SCHEMA tracked, untracked CASCADE")


def _creator(wi: Client) -> Callable[[], object]:
    user = wi.create_user(wi.system_actor(), "ann")
    wi.create_namespace(user, "acme")
    project = wi.create_namespace(user, "acme/api", "project")
    query = f"SELECT {wi.schema}.create_item(%s, %s, 'issue', 'Log in fails on Safari')"
    return lambda: wi.connection.execute(query, [user, project], prepare=True)
