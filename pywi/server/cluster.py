"""One PostgreSQL server that listens only on a socket in its own private folder."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from psycopg.conninfo import make_conninfo

from pywi import PywiError
from pywi.server import account, binaries

PORT = 5432
_LONGEST_SOCKET_PATH = 103
NOT_DURABLE = {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off"}


class Cluster:
    """`folder` holds the data, the log and the socket. Only the server's account may enter it,
    which is what makes trust authentication safe."""

    def __init__(self, folder: Path, major: int | None = None) -> None:
        self.folder = folder
        self.data = folder / "data"
        self.log = folder / "server.log"
        self._major = major

    @property
    def dsn(self) -> str:
        # PGHOSTADDR would take precedence over the socket, and lead to some other server.
        address = "" if "PGHOSTADDR" in os.environ else None
        return make_conninfo(
            host=str(self.folder), hostaddr=address, port=PORT, user="postgres", dbname="postgres"
        )

    def program(self, name: str) -> Path:
        """A program such as psql or pg_dump, of the version that made the data."""
        version = self.data / "PG_VERSION"
        made_by = int(version.read_text()) if version.exists() else None
        if made_by and self._major and made_by != self._major:
            raise PywiError(f"{self.data} belongs to PostgreSQL {made_by}, not {self._major}")
        return binaries.find(made_by or self._major) / name

    def is_running(self) -> bool:
        return self.data.exists() and (
            account.run(self.program("pg_ctl"), "status", "-D", self.data).returncode == 0
        )

    def start(self, settings: Mapping[str, str] | None = None) -> None:
        """Start it unless it runs, making the data folder the first time."""
        if len(os.fsencode(self.folder / f".s.PGSQL.{PORT}")) > _LONGEST_SOCKET_PATH:
            raise PywiError(f"{self.folder} is too long a path for a socket")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        account.hand_over(self.folder)
        with FileLock(self.folder.parent / f".{self.folder.name}.lock"):
            if self.is_running():
                return
            settings = settings or {}
            if not self.data.exists():
                self._initialize(durable=settings.get("fsync") != "off")
            self._configure(settings)
            self.run("pg_ctl", "start", "--wait", "-D", self.data, "-l", self.log)

    def stop(self) -> None:
        if self.is_running():
            self.run("pg_ctl", "stop", "--wait", "-m", "fast", "-D", self.data)

    def run(self, program: str, *arguments: str | Path) -> None:
        """Run one of PostgreSQL's programs as the server's account."""
        result = account.run(self.program(program), *arguments)
        if result.returncode != 0:
            log = f" (the log is {self.log})" if self.log.exists() else ""
            raise PywiError(f"{program} failed: {result.stderr.strip()}{log}")

    def _initialize(self, durable: bool) -> None:
        # Made under another name, so that an interrupted initdb is never taken for a database.
        draft = self.folder / "initdb"
        shutil.rmtree(draft, ignore_errors=True)
        options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8"]
        self.run("initdb", "-D", draft, *options, *([] if durable else ["--no-sync"]))
        with (draft / "postgresql.conf").open("a") as configuration:
            configuration.write("include 'pywi.conf'\n")
        draft.rename(self.data)

    def _configure(self, settings: Mapping[str, str]) -> None:
        private = {"listen_addresses": "", "unix_socket_directories": f'"{self.folder}"'}
        escapes = str.maketrans({"'": "''", "\\": "\\\\"})
        path = self.data / "pywi.conf"
        path.write_text(
            "".join(
                f"{name} = '{value.translate(escapes)}'\n"
                for name, value in {**private, "port": str(PORT), **settings}.items()
            )
        )
        account.hand_over(path)


def embedded(major: int | None = None) -> Cluster:
    """The server that commands use when no database is named. Its data persists."""
    return Cluster(account.data_home() / "server", major)


@contextmanager
def scratch(major: int | None = None) -> Iterator[Cluster]:
    """A cluster, not yet started, that is stopped and deleted afterwards."""
    pg_ctl = binaries.find(major) / "pg_ctl"
    with tempfile.TemporaryDirectory(prefix="pywi-") as parent:
        cluster = Cluster(Path(parent) / "server", major)
        account.hand_over(Path(parent))
        # The janitor waits for its input to close, so it cleans up even if this process is killed.
        script = 'read _; "$0" stop -m immediate -D "$1"; rm -rf "$2"'
        with subprocess.Popen(
            ["sh", "-c", script, pg_ctl, cluster.data, parent],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            **account.process_options(),
        ):
            yield cluster


@contextmanager
def throwaway(
    major: int | None = None, settings: Mapping[str, str] | None = None
) -> Iterator[Cluster]:
    """A running server for tests and benchmarks, with durability off."""
    with scratch(major) as cluster:
        cluster.start({**NOT_DURABLE, **(settings or {})})
        yield cluster
