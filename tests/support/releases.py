"""Made-up versions of pywi, and independent views of what a database holds."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from pywi.deploy.plan import Release
from pywi.deploy.sources import SQL_ROOT
from pywi.server import binaries

# What the deploy tool itself needs, for tests of its mechanics that want a quick install.
SKELETON = [
    "migrations/0000_ledger.sql",
    "functions/deploy",
    "functions/core/fail.sql",
    "views/error_codes.sql",
]


def release(version, files, only=None):
    """The current sources (or `only` those paths), with `files` laid over them. A value is a file's
    text, a pair (old, new) to replace in it, or None to remove it."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name in only or ["."]:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            if (SQL_ROOT / name).is_dir():
                shutil.copytree(SQL_ROOT / name, root / name, dirs_exist_ok=True)
            else:
                shutil.copy(SQL_ROOT / name, root / name)
        for name, content in files.items():
            path = root / name
            if content is None:
                path.unlink(missing_ok=True)
                continue
            if isinstance(content, tuple):
                assert content[0] in path.read_text(), f"{name} no longer holds {content[0]}"
                content = path.read_text().replace(*content, 1)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
        return Release.read(root, version)


def program(dsn, name):
    """One of PostgreSQL's programs, of the server's own version."""
    with psycopg.connect(dsn) as connection:
        return binaries.find(connection.info.server_version // 10000) / name


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def psql(dsn, script):
    return run(program(dsn, "psql"), "-Xq", "-v", "ON_ERROR_STOP=1", "-d", dsn, input=script)


def definitions(dsn):
    """Every object's definition, comment and rights, as pg_dump sees them."""
    dump = run(program(dsn, "pg_dump"), "--schema-only", "--no-owner", dsn)
    return [line for line in dump.splitlines() if not line.startswith("\\")]


def contents(dsn, schema, but=()):
    """The rows of every table, and the position of every sequence."""
    with psycopg.connect(dsn, options="-c TimeZone=UTC") as connection:
        query = """SELECT c.relname, c.relkind FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                   WHERE n.nspname = %s AND c.relkind IN ('r', 'S')"""
        return {
            name: sorted(
                connection.execute(
                    f"SELECT {'last_value' if kind == 'S' else 'ROW(t.*)::text'} "
                    f'FROM "{schema}".{name} t'
                )
            )
            for name, kind in connection.execute(query, [schema]).fetchall()
            if name not in but
        }
