"""Who runs the server, and where its files go. PostgreSQL refuses to run as root."""

import os
import pwd
import subprocess
from pathlib import Path
from typing import Any

import platformdirs


def _service_account() -> pwd.struct_passwd | None:
    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")


def data_home() -> Path:
    if home := os.environ.get("PYWI_HOME"):
        return Path(home).absolute()
    # Root's home folder is closed to the account that runs the server.
    return Path("/var/lib/pywi") if _service_account() else platformdirs.user_data_path("pywi")


def cache_home() -> Path:
    if cache := os.environ.get("PYWI_CACHE"):
        return Path(cache).absolute()
    return Path("/var/cache/pywi") if _service_account() else platformdirs.user_cache_path("pywi")


def hand_over(path: Path) -> None:
    """Make the server's account the owner."""
    if account := _service_account():
        os.chown(path, account.pw_uid, account.pw_gid)


def process_options() -> dict[str, Any]:
    """Options for `subprocess` that run a program as the server's account."""
    # The caller's PGPORT, PGDATA and the like describe some other server.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    options: dict[str, Any] = {"cwd": "/", "env": environment}
    if account := _service_account():
        environment["HOME"] = account.pw_dir
        options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
    return options


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **process_options()
    )
