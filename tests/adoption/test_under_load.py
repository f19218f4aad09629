"""Every step, while a legacy application writes."""

import random
import threading
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from pywi.adoption import Adoption
from tests.support import in_thread
from tests.support.legacy import GITLAB, build_legacy, not_on_citus
from tests.support.maintenance import catch_up

ZONES = ["America/St_Johns", "Asia/Kathmandu"]
ISSUES = 300


class Application:
    """Writes issues of its own, and remembers what each should now hold."""

    def __init__(self, session, number):
        self.session = session
        self.random = random.Random(number)
        self.next_iid = 10_000 * (number + 1)
        self.writes = 0
        self.per_transaction = 2
        self.issues = {
            id_: {"title": f"Bulk {id_}", "labels": [], "created_at": datetime(2020, 1, 1)}
            for id_ in range(1000 + number, 1000 + ISSUES, len(ZONES))
        }
        session.sql(f"SET timezone = '{ZONES[number]}'")

    def run(self, stop):
        while not stop.wait(0.02):
            with self.session.connection.transaction():
                for _ in range(self.per_transaction):
                    write = self.random.choice([self.insert, self.update, self.label, self.delete])
                    write(self.random.choice(list(self.issues)))
            self.writes += 1

    def insert(self, other):
        self.next_iid += 1
        created_at = datetime(2021, 10, 31) + timedelta(minutes=self.next_iid)
        id_ = self.session.value(
            """INSERT INTO issues
                   (iid, project_id, namespace_id, title, created_at, duplicated_to_id)
               VALUES (%s, 1, 11, 'New', %s, %s) RETURNING id""",
            [self.next_iid, created_at, other],
        )
        self.session.sql("INSERT INTO epic_issues (epic_id, issue_id) VALUES (2, %s)", [id_])
        self.issues[id_] = {"title": "New", "labels": [], "created_at": created_at}

    def update(self, id_):
        title = self.random.choice([None, f"Edit {self.writes}"])
        query = "UPDATE issues SET title = %s, lock_version = lock_version + 1 WHERE id = %s"
        assert self.session.column(query + " RETURNING id", [title, id_]) == [id_]
        self.issues[id_]["title"] = title or "(no title)"

    def label(self, id_):
        query = "INSERT INTO label_links (label_id, target_id, target_type) VALUES (2, %s, 'Issue')"
        self.session.sql(query, [id_])
        self.issues[id_]["labels"] = ["ui"]

    def delete(self, id_):
        self.session.sql("DELETE FROM issues WHERE id = %s", [id_])
        del self.issues[id_]


@not_on_citus
def test_no_write_fails_and_no_row_differs_though_the_backfill_is_killed(wi, connect):
    build_legacy(wi)
    wi.sql(
        """INSERT INTO issues (id, iid, project_id, namespace_id, title, created_at)
           SELECT n, n, 1, 11, 'Bulk ' || n, '2020-01-01' FROM generate_series(1000, 999 + %s) n""",
        [ISSUES],
    )
    wi.sql("SELECT setval('issues_id_seq', 5000)")
    applications = [Application(connect(), number) for number in range(len(ZONES))]
    stop = threading.Event()
    running = [in_thread(application.run, stop) for application in applications]

    def let_them_write():
        goal = [application.writes + 3 for application in applications]
        while any(a.writes < n for a, n in zip(applications, goal, strict=True)):
            assert not [future.result() for future in running if future.done()]
            stop.wait(0.01)

    try:
        adoption = Adoption(wi)
        adoption.start(GITLAB)
        let_them_write()

        holder = connect("read committed")
        while (
            wi.value(
                "SELECT copied FROM wi.adoption_steps WHERE kind = 'items' AND source = 'issues'"
            )
            < 70
        ):
            adoption.batch(timedelta(milliseconds=20))
        # It dies with a batch written and not committed.
        adoption._retry(_uncommitted_batch, holder)
        wi.sql("SELECT pg_terminate_backend(%s)", [holder.connection.info.backend_pid])
        with pytest.raises(psycopg.OperationalError):
            holder.commit()

        adoption.backfill()
        assert adoption.verify() == 0, adoption.status()["differences"]
        # From here they hold pywi's locks, which unrelated writes could take in opposite orders.
        for application in applications:
            application.per_transaction = 1
        let_them_write()
        assert adoption.cutover() == []
        let_them_write()
        adoption.finish()
        let_them_write()
    finally:
        stop.set()
    for future in running:
        future.result()

    # A label that met a busy lock at its commit waits for this.
    catch_up(wi)
    assert wi.sql("SELECT * FROM wi.adoption_queue") == []

    expected = {
        id_: (issue["title"], issue["labels"], issue["created_at"].replace(tzinfo=UTC))
        for application in applications
        for id_, issue in application.issues.items()
    }
    found = wi.sql(
        """SELECT id, title, labels, created_at FROM wi.work_items
           WHERE id >= 1000 AND type = 'issue'"""
    )
    assert {row[0]: tuple(row[1:]) for row in found} == expected


def _uncommitted_batch(session):
    session.rollback()
    session.call("_adopt_backfill", timedelta(milliseconds=20))
