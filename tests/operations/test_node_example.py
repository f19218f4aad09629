import os
import shutil
from pathlib import Path

from tests.support.releases import run

EXAMPLE = Path(__file__).parents[2] / "examples" / "node"


def test_the_node_script_creates_and_lists_items_as_an_application_role(wi, app, role, need):
    node = need(shutil.which("node"), "Node.js")
    need((EXAMPLE / "node_modules" / "pg").exists(), "pg (npm ci in examples/node)")
    info = app.connection.info
    variables = {
        "PATH": os.environ["PATH"],
        "PGHOST": info.host,
        "PGPORT": str(info.port),
        "PGDATABASE": info.dbname,
        "PGUSER": role["user"],
        "PGPASSWORD": role["password"],
        "PYWI_SCHEMA": wi.schema,
    }
    *items, refusal = run(node, EXAMPLE / "items.js", env=variables).splitlines()
    assert [line.partition("/")[2] for line in items] == [
        "api#3 Fix the timeout",
        "api#2 Add a login page",
        "api#1 Rotate keys",
    ]
    assert refusal.startswith("WI001: ")
