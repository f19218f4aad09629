"""Fixtures for tests that need a few items, or a race between two writers."""

import pytest

from tests.support.races import blocked, in_thread


@pytest.fixture
def new(wi, org):
    """`new("task", org.web, weight=2)` creates an item as the system; by default an issue in
    acme/platform, where every type can live."""

    def create(type_="issue", namespace=org.platform, **fields):
        return wi.create_item(org.system, namespace, type_, "Title", fields)

    return create


@pytest.fixture
def new_issues(wi, org):
    def create(count):
        request = {"namespace_id": org.api, "type": "issue", "title": "Title"}
        return wi.create_items(org.system, [request] * count)

    return create


@pytest.fixture
def race(connect, isolation):
    """`race(first, second, sqlstate)` runs `first`, lets `second` wait for it, and commits.

    `second` must then end with that SQLSTATE, or succeed if there is none. Above READ COMMITTED
    it must fail with 40001, and do the same when it is tried again. Returns its result.
    `winner_at` is for a `first` that needs an isolation level of its own.
    """

    def run(first, second, sqlstate=None, winner_at=None):
        winner, loser = connect(winner_at or isolation), connect(isolation)
        first(winner)
        outcome = blocked(loser, second, loser)
        winner.commit()
        if isolation != "read committed":
            assert outcome.exception().sqlstate == "40001"
            loser.rollback()
            outcome = in_thread(second, loser)
        if sqlstate:
            assert outcome.exception().sqlstate == sqlstate
            return loser.rollback()
        result = outcome.result()
        loser.commit()
        return result

    return run
