"""An application at work, for tests of what happens around it."""

import threading
import time
from contextlib import contextmanager

import psycopg

from pywi.client import Client
from tests.support.organisation import SYSTEM
from tests.support.races import PATIENCE, in_thread


class Traffic:
    def __init__(self):
        self.titles = {}
        self.errors = []
        self.longest_round = 0
        self.stopping = threading.Event()

    def wait_for(self, items):
        """Waits until that many more items have been written."""
        target, deadline = len(self.titles) + items, time.monotonic() + PATIENCE
        while len(self.titles) < target and not self.errors:
            assert time.monotonic() < deadline, "the writers are stuck"
            time.sleep(0.01)

    def write(self, dsn, schema, actor, namespace):
        with psycopg.connect(dsn, autocommit=True) as connection:
            wi = Client(connection, schema)
            while not self.stopping.is_set():
                start = time.monotonic()
                try:
                    item = wi.create_item(actor, namespace, "issue", "New", {"labels": ["bug"]})
                    with connection.transaction():
                        wi.update_item(actor, item, {"title": f"Item {item}", "description": "x"})
                        title = wi.get_item(actor, item)["title"]
                    self.titles[item] = title
                except psycopg.Error as error:
                    self.errors.append(error)
                    return
                self.longest_round = max(self.longest_round, time.monotonic() - start)


@contextmanager
def writers(dsn, schema, org, count=8):
    """Connections that create, edit and read items without a pause. `titles` holds what they were
    told had been committed."""
    traffic = Traffic()
    roles = [(SYSTEM, org.api), (org.developer, org.api), (org.owner, org.web), (SYSTEM, org.acme)]
    threads = [in_thread(traffic.write, dsn, schema, *roles[n % len(roles)]) for n in range(count)]
    try:
        traffic.wait_for(count)
        yield traffic
        traffic.wait_for(2 * count)
    finally:
        traffic.stopping.set()
        for thread in threads:
            thread.result()
