import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import pytest

from pywi.cli import COMMANDS
from pywi.cli.output import safe
from pywi.server import throwaway
from tests.support.releases import run


@pytest.fixture
def pywi():
    """Runs the real program with no database named, and an embedded server of its own."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        variables = {
            k: v
            for k, v in os.environ.items()
            if not k.startswith(("PG", "PYWI_DSN", "PYWI_SCHEMA"))
        }

        def call(*arguments, home=folder):
            command = [sys.executable, "-m", "pywi", *arguments]
            env = variables | {"PYWI_HOME": home}
            return subprocess.run(command, env=env, capture_output=True, text=True)

        yield call
        call("server", "stop")


def test_the_demo_runs_twice_on_the_embedded_server_whose_data_persists(pywi):
    first = pywi("demo")
    assert first.returncode == 0, first.stderr
    as_owner, as_guest = first.stdout.split("The whole group")[1].split("The same call")
    assert (as_owner.count("#"), as_guest.count("#")) == (6, 1)
    assert "Add a login page" in as_guest

    folder = Path(pywi("server", "dsn").stdout.split("host=")[1].split()[0])
    assert folder.stat().st_mode & 0o077 == 0
    assert pywi("server", "stop").returncode == 0
    assert not (folder / "data" / "postmaster.pid").exists()

    again = pywi("demo")
    assert again.stdout.split("The whole group")[1] == first.stdout.split("The whole group")[1]
    shown = pywi(
        "psql", "-Atc", "SELECT count(*), current_setting('listen_addresses') FROM wi.work_items"
    )
    assert shown.stdout == "6|\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["install", "--dsn", "nonsense"], 'missing "="'),
        (["install", "--dsn", "host={tmp}"], "No such file"),
        (["bundle", "--schema", "a b"], "schema name"),
        (["bundle", "--extension", "/dev/null/x"], "Not a directory"),
        (["server", "start", "--postgres", "9"], "15 to 18"),
    ],
)
def test_a_failure_is_one_line_and_no_traceback(cli, monkeypatch, tmp_path, arguments, message):
    monkeypatch.setenv("PYWI_HOME", str(tmp_path))
    result = cli(*(argument.format(tmp=tmp_path) for argument in arguments))
    assert (result.exit_code, result.output.count("\n")) == (1, 1)
    assert message in result.output


def test_help_lists_every_command_without_loading_any():
    code = """if True:
        import sys
        from pywi.cli import main
        main(["--help"], standalone_mode=False)
        print({"psycopg", "pglast", "rich"} & sys.modules.keys())"""
    output = run(sys.executable, "-c", code)
    assert output.endswith("set()\n")
    assert all(f"\n  {name} " in output for name in COMMANDS)


def test_every_command_has_help(cli):
    assert [name for name in COMMANDS if cli(name, "--help").exit_code] == []


def test_users_text_cannot_steer_the_terminal():
    assert safe("a\x1b[2J\x9b\r\u202eb\n障害") == r"a\x1b[2J\x9b\r\u202eb\n障害"
    assert safe("a\r\n\tb\x07", multiline=True) == "a\n\tb\\x07"


def test_a_scratch_server_is_reached_by_its_socket_whatever_pghostaddr_says(monkeypatch):
    monkeypatch.setenv("PGHOSTADDR", "not an address")
    with throwaway() as server, psycopg.connect(server.dsn) as connection:
        assert connection.execute("SHOW data_directory").fetchone() == (str(server.data),)
