import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from redis import Redis

from benchmarks.harness import Bench


@contextmanager
def redis_server() -> Iterator[Redis | None]:
    """A Redis of our own on a private socket, like the PostgreSQL beside it; None without one."""
    program = shutil.which("redis-server")
    if program is None:
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "redis.sock")
        arguments = [program, "--port", "0", "--unixsocket", socket, "--save", "", "--dir", folder]
        with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
            try:
                while not socket.exists():
                    if process.poll() is not None:
                        raise RuntimeError(f"redis-server ended with status {process.returncode}")
                    time.sleep(0.01)
                # Adding millions of ids takes longer than the client's default timeout.
                with Redis(
                    unix_socket_path=str(socket), single_connection_client=True, socket_timeout=None
                ) as client:
                    yield client
            finally:
                process.terminate()


def add_hll(bench: Bench) -> str | None:
    """Creates the extension and returns its version, if the server has it."""
    run = bench.owner.connection.execute
    found = run("SELECT default_version FROM pg_available_extensions WHERE name = 'hll'").fetchone()
    if found is None:
        return None
    run("CREATE EXTENSION hll")
    return found[0]
