from datetime import timedelta

import pytest

from pywi.errors import Forbidden, InvalidArgument
from tests.support.feed import Follower
from tests.support.maintenance import catch_up
from tests.support.moves import fill


def expire_everything(wi):
    wi.set_history_retention(-1, timedelta(0))
    catch_up(wi)
    wi.set_history_retention(-1, None)


def test_history_is_kept_for_good_unless_a_retention_is_set(wi, org):
    [item] = fill(wi, org.api, 1)
    wi.sql("UPDATE wi.work_item_events SET occurred_at = now() - interval '10 years'")
    wi.update_item(org.owner, item, {"weight": 1})
    catch_up(wi)
    assert len(wi.item_history(org.guest, item)) == 2

    wi.set_history_retention(org.system, timedelta(days=30))
    assert {row.work: row.amount for row in wi.backlog()}["expired history"] > 0
    catch_up(wi)
    assert [row.action for row in wi.item_history(org.guest, item)] == ["updated"]
    assert Follower(wi, org.guest, org.acme, from_start=True).actions() == [(item, "updated")]


def test_only_a_cursor_that_missed_entries_gets_a_resync(wi, org):
    behind, quiet = Follower(wi, org.guest, org.acme), Follower(wi, org.guest, org.web)
    current = Follower(wi, org.guest, org.acme)
    fill(wi, org.api, 3)
    current.poll()
    expire_everything(wi)
    assert wi.value("SELECT count(*) FROM wi.work_item_events") == 0
    new = Follower(wi, org.guest, org.acme)
    assert [(row.action, row.data) for row in behind.poll()] == [
        ("resync", {"reason": "retention"})
    ]
    [item] = fill(wi, org.web, 1)
    assert [feed.actions() for feed in (behind, quiet, current, new)] == [[(item, "created")]] * 4


def test_retention_passes_no_open_transaction_and_a_lost_late_commit_is_a_resync(wi, org, connect):
    feed = Follower(wi, org.guest, org.acme)
    slow = connect("read committed")
    fill(slow, org.api, 1)
    [item] = fill(wi, org.web, 1)
    expire_everything(wi)
    assert feed.actions() == [(item, "created")]
    slow.commit()
    expire_everything(wi)
    assert feed.actions() == [(None, "resync")]


def test_a_retention_is_the_system_actors_to_set_and_is_not_negative(wi, org):
    with pytest.raises(Forbidden):
        wi.set_history_retention(org.owner, timedelta(days=1))
    with pytest.raises(InvalidArgument):
        wi.set_history_retention(org.system, timedelta(days=-1))
