import time

import psycopg
import pytest

from pywi.deploy.install import install
from pywi.deploy.plan import Plan
from pywi.pytest_plugin import Install
from pywi.server import account
from pywi.server.cluster import NOT_DURABLE, scratch, throwaway
from tests.support import Session
from tests.support.organisation import SYSTEM
from tests.support.world import populate, read_everything


def session(cluster):
    connection = psycopg.connect(cluster.dsn, autocommit=True)
    return Session(connection, Install(cluster.dsn, "wi", cluster.dsn))


def timeless(answers):
    """Without what depends on the time of the call: the feed's cursors, and durations."""
    return answers | {
        "feed_cursor": None,
        "changes": [row[:-1] for row in answers["changes"]],
        "explain_list": [row.plan for row in answers["explain_list"]],
    }


def test_every_reader_answers_on_a_streaming_standby_as_on_the_primary(pytestconfig, cli):
    major = int(pytestconfig.getoption("pywi_postgres") or 0) or None
    with throwaway(major) as first, scratch(major) as second:
        second.folder.mkdir(mode=0o700)
        account.hand_over(second.folder)
        second.run("pg_basebackup", "-d", first.dsn, "-D", second.data, "-R", "-N", "-c", "fast")
        second.start(NOT_DURABLE)
        primary, standby = session(first), session(second)
        install(primary.connection, Plan())
        org = populate(primary)
        written = primary.value("SELECT pg_switch_wal()")
        while not standby.value("SELECT pg_last_wal_replay_lsn() >= %s::pg_lsn", [written]):
            time.sleep(0.01)

        answers = read_everything(standby, org)
        refused = {name: answer for name, answer in answers.items() if type(answer) is tuple}
        assert not refused, "read_everything lacks good arguments for these readers"
        assert timeless(answers) == timeless(read_everything(primary, org))
        assert primary.changes(SYSTEM, org.acme, answers["feed_cursor"]) == []
        assert answers["get_item"]["title"] == "First"
        assert cli("status", "--dsn", second.dsn, "--schema", "wi").exit_code == 0
        with pytest.raises(psycopg.errors.ReadOnlySqlTransaction):
            standby.create_item(SYSTEM, org.api, "issue", "Title")
        primary.connection.close()
        standby.connection.close()
