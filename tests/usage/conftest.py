import pytest

from tests.support.maintenance import catch_up


class Usage:
    """Shorthands for the tests in this folder. Everything goes through the public functions."""

    def __init__(self, wi):
        self.wi = wi

    def track(self, event, users, day, namespace=None, type=None):
        self.wi.sql(
            "SELECT count(wi.track(%s, u, %s::date::timestamp AT TIME ZONE 'UTC', %s, %s))"
            " FROM unnest(%s::bigint[]) u",
            [event, day, namespace, type, list(users)],
        )

    def fold(self):
        catch_up(self.wi)

    def count(self, name, first_day, last_day=None, root=None):
        """The figure, which must be the same before and after folding."""
        before = self.wi.unique_users(name, first_day, last_day or first_day, root)
        self.fold()
        assert self.wi.unique_users(name, first_day, last_day or first_day, root) == before
        return before


@pytest.fixture
def system(wi):
    return wi.system_actor()


@pytest.fixture
def usage(wi, system):
    """An install with the events `login` and `search`, and `active` for both."""
    wi.define_usage_event(system, "login")
    wi.define_usage_event(system, "search")
    wi.define_usage_aggregate(system, "active", ["login", "search"])
    return Usage(wi)


@pytest.fixture
def today(wi):
    return wi.value("SELECT (now() AT TIME ZONE 'UTC')::date")
