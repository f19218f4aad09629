"""What every benchmark needs: a server, an install, fair timing and a report."""

import os
import platform
import random
import re
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import click
import psycopg
from psycopg.conninfo import make_conninfo

from pywi.cli.output import print_table
from pywi.client import Client
from pywi.databases import temporary_database, temporary_role
from pywi.deploy.install import install
from pywi.deploy.plan import Plan
from pywi.server import throwaway

__all__ = ["Bench", "Server", "geometric_mean", "medians", "print_table", "server_options", "timed"]

SETTINGS = {
    "shared_buffers": "4GB",
    "effective_cache_size": "12GB",
    "work_mem": "64MB",
    "maintenance_work_mem": "1GB",
    "max_wal_size": "8GB",
    "checkpoint_timeout": "1h",
    "random_page_cost": "1.1",
}


@dataclass(frozen=True)
class Bench:
    """A database with pywi in schema wi. `owner` may do anything; `app` holds only the grant."""

    dsn: str
    app_dsn: str
    owner: Client
    app: Client

    def hardware(self) -> str:
        """One line to print beside the figures."""
        cpuinfo = Path("/proc/cpuinfo")
        model = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
        version, buffers, fsync = (
            self.owner.connection.execute(f"SHOW {name}").fetchall()[0][0]
            for name in ("server_version", "shared_buffers", "fsync")
        )
        return (
            f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
            f"{memory:.0f} GiB; PostgreSQL {version.split()[0]}, shared_buffers {buffers}, "
            f"fsync {fsync}"
        )


@dataclass(frozen=True)
class Server:
    """A given server, or else a throw-away one."""

    dsn: str | None = None
    major: int | None = None

    @contextmanager
    def bench(self, **settings: str) -> Iterator[Bench]:
        """A fresh install in a database of its own. `settings` apply to a throw-away server."""
        with ExitStack() as stack:
            enter = stack.enter_context
            server = self.dsn or enter(throwaway(self.major, SETTINGS | settings)).dsn
            login = enter(temporary_role(server))
            dsn = enter(temporary_database(server))
            app_dsn = make_conninfo(dsn, **login)
            owner = Client(enter(psycopg.connect(dsn, autocommit=True)))
            install(owner.connection, Plan())
            owner.call("_grant", login["user"], False)
            yield Bench(
                dsn, app_dsn, owner, Client(enter(psycopg.connect(app_dsn, autocommit=True)))
            )


def server_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --dsn and --postgres, and passes them to the command as `server`."""

    @click.option("--dsn", help="Make a database on this server, not on a throw-away one.")
    @click.option("--postgres", default=18, show_default=True, help="Throw-away server's version.")
    @wraps(command)
    def with_server(*args: Any, dsn: str | None, postgres: int, **kwargs: Any) -> Any:
        return command(*args, server=Server(dsn, postgres), **kwargs)

    return with_server


def timed(call: Callable[[], object]) -> float:
    """Milliseconds that one call takes."""
    start = time.perf_counter()
    call()
    return (time.perf_counter() - start) * 1000


def medians(
    calls: Mapping[str, Callable[[], object]], rounds: int = 15, warm_up: int = 2
) -> dict[str, float]:
    """Each call's median milliseconds. Every round runs them all in a new order, so that a busy
    moment on the machine, or a cache that one call warms for the next, favours none."""
    order = random.Random(0)
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(warm_up + rounds):
        for name in order.sample(list(calls), len(calls)):
            samples[name].append(timed(calls[name]))
    return {name: statistics.median(times[warm_up:]) for name, times in samples.items()}
