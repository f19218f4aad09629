import psycopg
import pytest

from tests.support import blocked


@pytest.fixture
def item(wi, org):
    """An issue in acme/platform/api, written by the developer."""
    return wi.create_item(org.developer, org.api, "issue", "Title")


@pytest.fixture
def race(connect, isolation):
    """Runs `second` into the locks of an uncommitted `first`, and returns what it gave or raised.

    Above READ COMMITTED, a serialization failure is retried once, as an application would.
    """

    def run(first, second, first_isolation=None):
        leader, follower = connect(first_isolation or isolation), connect(isolation)
        first(leader)
        waiting = blocked(follower, second, follower)
        leader.commit()
        try:
            try:
                outcome = waiting.result()
            except psycopg.errors.SerializationFailure:
                assert isolation != "read committed"
                follower.rollback()
                outcome = second(follower)
        except psycopg.Error as error:
            follower.rollback()
            return error
        follower.commit()
        return outcome

    return run
