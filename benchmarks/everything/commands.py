"""Times the command line, from the start of the process to its end."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks import adopt
from benchmarks.everything.data import Names, filled
from benchmarks.harness import Bench
from pywi import cli
from pywi.server import account

FLOOR = "-c \"import os, psycopg; psycopg.connect(os.environ['PYWI_DSN']).execute('SELECT')\""
# Compiles the larger modules, as installing the package would have.
WARM_UP = "-c 'import pywi.cli.import_, pywi.deploy.install, rich.progress'"
# In this order, on every install. The last ones take it apart.
ON_DATA = """
    list acme
    list acme --state open --label label1 --as guest
    list acme --search word1 --limit 1000 --csv
    list acme --count
    show :reference
    tree :top_reference
    types acme
    usage
    status
    maintain
    scheme export acme
    scheme apply acme scrum --merge
    export acme/spare --output spare.jsonl
    import spare.jsonl --into acme/copy
    demo
    psql -c SELECT
    grant :app
    install
    bundle --upgrade
    erase-user leaver --yes
    purge side --yes
    verify
    uninstall --yes
"""
# These do not depend on the install's data.
ON_THEIR_OWN = """
    --help
    list --help
    bundle
    server start
    server dsn
    server stop
    install
    adopt plan
    adopt start
    adopt abort
    adopt start
    adopt backfill
    adopt status
    adopt verify
    adopt cutover --yes
    adopt finish --yes
"""
LEGACY_ISSUES = 1000


def without_a_case() -> set[str]:
    context = click.Context(cli.main)
    wanted = set()
    for name in cli.main.list_commands(context):
        below = getattr(cli.main.get_command(context, name), "commands", None)
        wanted |= {f"{name} {each}" for each in below} if below else {name}
    lines = [f"{line} " for line in _lines(ON_DATA + ON_THEIR_OWN)]
    return {name for name in wanted if not any(line.startswith(f"{name} ") for line in lines)}


def add_legacy_tracker(bench: Bench) -> None:
    bench.owner.connection.execute(Path(adopt.__file__).with_name("legacy.sql").read_text())
    bench.owner.connection.execute(adopt.DATA.format(issues=LEGACY_ISSUES))


def _lines(table: str) -> list[str]:
    return [line.strip() for line in table.splitlines() if line.strip()]


def times(bench: Bench, names: Names, table: str) -> Iterator[tuple[str, float, float]]:
    """Each command, its milliseconds, and those of a Python that only connects."""
    names = names | {"app": bench.app.connection.info.user}
    with TemporaryDirectory(prefix="pywi-") as home:
        account.hand_over(Path(home))
        environment = os.environ | {"PYWI_DSN": bench.dsn, "PYWI_HOME": home}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)

        def run(arguments: str) -> float:
            command = [sys.executable, *shlex.split(arguments)]
            start = time.perf_counter()
            done = subprocess.run(command, cwd=home, env=environment, capture_output=True)
            if done.returncode:
                raise click.ClickException(f"{arguments}: {(done.stdout + done.stderr).decode()}")
            return (time.perf_counter() - start) * 1000

        run(WARM_UP)
        floor = min(run(FLOOR) for _ in range(3))
        lines = _lines(table)
        for line, arguments in [(line, filled(bench, names, line)) for line in lines]:
            yield f"pywi {line}", run(f"-m pywi {arguments}"), floor
