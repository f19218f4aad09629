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

# A next version that changes what every writer is using: tables, a trigger, an entry point's
# signature and a helper's body, with an index build and a backfill after the commit.
NEXT_VERSION = {
    "migrations/9001_origin.sql": """
        ALTER TABLE wi.work_items ADD origin text;
        ALTER TABLE wi.namespaces ADD motto text;
        CREATE TABLE wi.stars (
            id bigserial PRIMARY KEY, work_item_id bigint REFERENCES wi.work_items);""",
    "migrations/9002_origin.online.sql": """
        UPDATE wi.work_items SET origin = 'api' WHERE id IN (
            SELECT id FROM wi.work_items WHERE origin IS NULL LIMIT 1);
        CREATE INDEX CONCURRENTLY work_items_origin ON wi.work_items (origin);""",
    "triggers/origin.sql": """
        CREATE FUNCTION wi._set_origin() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN NEW.origin := 'api'; RETURN NEW; END $$;
        CREATE TRIGGER origin BEFORE INSERT OR UPDATE ON wi.work_items
        FOR EACH ROW EXECUTE FUNCTION wi._set_origin();""",
    "functions/stars.sql": """
        CREATE FUNCTION wi.star(id bigint) RETURNS bigint LANGUAGE sql
        AS $$ INSERT INTO wi.stars AS s (work_item_id) VALUES (star.id) RETURNING s.id $$;""",
    "functions/items/get_item.sql": [
        ("wi.get_item(actor bigint, id bigint", "wi.get_item(actor bigint, id bigint, x int = 0")
    ],
    "functions/access/audience.sql": [("is blocked", "has been blocked")],
}


def release(version, files, only=None):
    """The current sources (or `only` those paths), with `files` laid over them. A value is a file's
    text, a list of (old, new) to replace in it, or None to remove it."""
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
            if isinstance(content, list):
                edits, content = content, path.read_text()
                for old, new in edits:
                    assert old in content, f"{name} no longer holds {old}"
                    content = content.replace(old, new, 1)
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
        query = """SELECT c.relname, c.relkind FROM pg_class c
                   JOIN pg_namespace n ON n.oid = c.relnamespace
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
