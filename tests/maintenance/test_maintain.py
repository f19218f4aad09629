import re
import subprocess
import sys
import time
from pathlib import Path

from tests.support.moves import fill, lagging
from tests.support.races import PATIENCE

MANUAL = Path(__file__).parents[2] / "docs" / "maintenance.md"
WATCHER = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'pywi'"


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_cron_job_in_the_manual_catches_up_in_several_transactions(wi, org):
    fill(wi, org.api, 300)
    wi.move_namespace(org.owner, org.platform, None)
    wi.sql(re.search(r"\$job\$(.*)\$job\$", MANUAL.read_text())[1])
    assert lagging(wi) == []
    assert wi.value("SELECT count(DISTINCT xmin::text) FROM wi.work_items") == 2


def test_a_watcher_outlives_its_connection_and_finds_later_moves(wi, org):
    fill(wi, org.api)
    command = ["maintain", "--watch", "--interval", "0.05", "--dsn", wi.dsn, "--schema", wi.schema]
    with subprocess.Popen([sys.executable, "-m", "pywi", *command]) as watcher:
        try:
            eventually(
                lambda: wi.sql(f"SELECT pg_terminate_backend(pid) {WATCHER} AND query ~ 'backlog'")
            )
            wi.move_namespace(org.owner, org.platform, None)
            eventually(lambda: lagging(wi) == [])
            assert watcher.poll() is None
        finally:
            watcher.terminate()


def test_the_backlog_counts_usage_events_until_they_are_folded(wi, org, cli):
    wi.create_item(org.owner, org.api, "issue", "Title")
    queued = wi.value("SELECT count(*) FROM wi.usage_events")
    assert {row.work: row.amount for row in wi.backlog()}["usage events"] == queued > 0
    assert cli("maintain").stdout == f"Done: usage events {queued}.\nNothing is left to do.\n"
