"""Finds PostgreSQL's programs on the machine, or fetches them from conda-forge."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from filelock import FileLock

from pywi import PywiError
from pywi.server import account

MAJORS = range(15, 19)
_USUAL_PLACES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql@*/bin",
    "usr/local/opt/postgresql@*/bin",
)


@cache
def find(major: int | None = None) -> Path:
    """The folder of programs for a major version; by default the machine's newest."""
    if major is not None and major not in MAJORS:
        raise PywiError(f"pywi runs on PostgreSQL {MAJORS[0]} to {MAJORS[-1]}, not {major}")
    found = {version: folder for folder in _candidates() if (version := _major(folder)) in MAJORS}
    wanted = major or max(found, default=MAJORS[-1])
    return found.get(wanted) or _fetch(wanted)


def _candidates() -> Iterator[Path]:
    for pattern in _USUAL_PLACES:
        yield from Path("/").glob(pattern)
    if program := shutil.which("initdb"):
        yield Path(program).resolve().parent


def _major(folder: Path) -> int:
    """Zero for a client-only folder, or one that the server's account cannot enter."""
    try:
        version = re.search(r"\) (\d+)", account.run(folder / "postgres", "--version").stdout)
    except OSError:
        return 0
    return int(version[1]) if version else 0


def _fetch(major: int) -> Path:
    # The prefix is written into the binaries, so they are installed at their final path, and a
    # marker tells a finished install from an interrupted one.
    prefix = account.cache_home() / f"postgresql-{major}"
    marker = prefix / ".complete"
    if not marker.exists():
        umask = os.umask(0o022)
        try:
            prefix.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(prefix.with_suffix(".lock")):
                if not marker.exists():
                    print(f"Fetching PostgreSQL {major} into {prefix}", file=sys.stderr)
                    _install(major, prefix)
                    marker.touch()
        finally:
            os.umask(umask)
    return prefix / "bin"


def _install(major: int, prefix: Path) -> None:
    import asyncio

    import rattler

    async def solve_and_install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"postgresql {major}.*"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        packages = prefix.parent / "packages"
        await rattler.install(records, prefix, cache_dir=packages, show_progress=False)

    shutil.rmtree(prefix, ignore_errors=True)
    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's exceptions share no narrower base
        raise PywiError(
            f"could not fetch PostgreSQL {major} from conda-forge ({error}); "
            "install PostgreSQL, or name a server with --dsn"
        ) from error
