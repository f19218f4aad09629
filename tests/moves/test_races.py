import threading

import psycopg
import pytest

from pywi import errors
from tests.support import blocked, in_thread
from tests.support.maintenance import catch_up
from tests.support.moves import fill, lagging, paths


def calling(function, *arguments):
    return lambda session: session.call(function, *arguments)


@pytest.fixture
def move(org, globex):
    return calling("move_namespace", org.owner, org.platform, globex)


@pytest.fixture
def create(org):
    return calling("create_item", org.owner, org.api, "issue", "New")


def test_an_item_created_during_the_move_gets_the_new_path(wi, org, race, move, create):
    item = race(move, create)
    assert wi.get_item(org.owner, item)["reference"] == "globex/platform/api#1"
    assert lagging(wi) == []


def test_a_move_takes_along_an_item_that_it_waited_for(wi, race, move, create):
    race(create, move)
    assert lagging(wi) == []


def test_a_project_created_during_the_move_gets_the_new_path(wi, org, race, move):
    race(move, calling("create_namespace", org.owner, "acme/platform/cli", "project"))
    assert "globex/platform/cli" in paths(wi)


def test_a_move_takes_along_a_project_that_it_waited_for(wi, org, race, move):
    race(lambda s: fill(s, s.create_namespace(org.owner, "acme/platform/cli", "project"), 2), move)
    assert "globex/platform/cli" in paths(wi)
    assert lagging(wi) == []


def test_whoever_loses_access_by_a_move_cannot_finish_a_write(org, race, move):
    with pytest.raises(errors.NotFound):
        race(move, calling("create_namespace", org.maintainer, "acme/platform/cli"))


def test_of_two_groups_moved_under_each_other_one_is_refused(wi, org, globex, race):
    labs = wi.create_namespace(org.owner, "globex/labs")
    with pytest.raises(errors.NamespaceRule, match="inside itself"):
        race(
            calling("move_namespace", org.owner, org.acme, labs),
            calling("move_namespace", org.owner, globex, org.platform),
        )


def test_of_two_groups_that_become_the_same_root_one_is_refused(wi, org, globex, race):
    twins = [org.platform, wi.create_namespace(org.owner, "globex/platform")]
    with pytest.raises(errors.AlreadyExists):
        race(*(calling("move_namespace", org.owner, id, None) for id in twins), conflict=False)


def test_a_move_back_waits_for_the_batch_and_undoes_it(wi, org, race, move):
    fill(wi, org.api, 260)
    move(wi)
    race(calling("maintain"), calling("move_namespace", org.owner, org.platform, org.acme))
    assert len(lagging(wi)) == 250
    catch_up(wi)
    assert lagging(wi) == []


def test_an_edit_during_catch_up_finds_its_description(wi, org, race, move):
    item = fill(wi, org.api, description="Before")[0]
    move(wi)
    race(calling("maintain"), calling("update_item", org.owner, item, {"description": "After"}))
    assert wi.get_item(org.owner, item)["description"] == "After"


def test_a_label_first_used_after_the_movers_snapshot_is_carried(wi, org, race, move):
    def use_a_label(session):
        session.create_label(org.owner, org.acme, "late")
        session.update_item(org.owner, item, {"labels": ["late"]})

    [item] = fill(wi, org.api, 1)
    race(use_a_label, move, wait=False)
    assert wi.column("SELECT title FROM wi.labels WHERE namespace_id = %s", [org.platform]) == [
        "late"
    ]


def test_a_parent_and_its_child_cannot_cross_in_visibility(wi, org, race):
    wi.update_namespace(org.owner, org.acme, {"visibility": "public"})
    hide = "UPDATE wi.namespaces SET visibility = 'private' WHERE id = %s"
    with pytest.raises(errors.NamespaceRule):
        race(
            calling("update_namespace", org.owner, org.platform, {"visibility": "public"}),
            lambda session: session.sql(hide, [org.acme]),
        )


def test_a_delete_that_waited_for_a_new_item_finds_the_namespace_in_use(org, race, create):
    with pytest.raises(errors.InUse):
        race(create, calling("delete_namespace", org.owner, org.api))


def test_a_create_that_waited_for_a_delete_finds_nothing(org, race, create):
    with pytest.raises(errors.NotFound):
        race(calling("delete_namespace", org.owner, org.platform, True), create)


def test_writers_outside_the_subtree_do_not_wait(wi, org, globex, connect):
    connect("read committed").move_namespace(org.owner, org.api, globex)
    wi.sql("SET lock_timeout = '1ms'")
    for namespace in (org.acme, org.platform, org.web, globex):
        item = wi.create_item(org.owner, namespace, "issue", "Elsewhere", {"labels": ["new"]})
        assert wi.update_item(org.owner, item, {"state": "closed"}) == 1


def test_a_waiting_move_gives_way_to_a_transaction_that_needs_more(wi, org, globex, connect):
    writer = connect("read committed")
    writer.create_item(org.owner, org.web, "issue", "First")
    move = blocked(wi, wi.move_namespace, org.owner, org.platform, globex)
    writer.create_item(org.owner, org.api, "issue", "Second")
    writer.commit()
    move.result()
    assert wi.column("SELECT root_namespace_id FROM wi.work_items") == [globex, globex]


def test_a_move_respects_the_callers_lock_timeout(wi, org, globex, connect):
    connect("read committed").create_item(org.owner, org.web, "issue", "Never committed")
    wi.sql("SET lock_timeout = '10ms'")
    with pytest.raises(psycopg.errors.LockNotAvailable):
        wi.move_namespace(org.owner, org.platform, globex)


def test_writers_that_always_overlap_do_not_starve_a_move(wi, org, globex, connect):
    moved = threading.Event()

    def relay(session, item):
        while not moved.is_set():
            session.update_item(org.owner, item, {"title": "Busy"})
            session.sql("SELECT pg_sleep(0.02)")
            session.commit()

    writers = [in_thread(relay, connect("read committed"), item) for item in fill(wi, org.api, 5)]
    wi.sql("SET statement_timeout = '30s'")
    wi.sql("SELECT pg_sleep(0.1)")
    try:
        wi.move_namespace(org.owner, org.platform, globex)
    finally:
        moved.set()
    assert [writer.result() for writer in writers] == [None] * 5


def test_a_subtree_is_not_locked_before_the_hierarchies_that_reach_into_it(
    wi, org, globex, connect
):
    wi.create_milestone(org.owner, globex, "v1")
    label = wi.create_label(org.owner, org.acme, "bug")
    epic = wi.create_item(org.owner, org.acme, "epic", "Epic", {"labels": ["bug"]})
    [child] = fill(wi, globex, 1, parent_id=epic)
    writer = connect("read committed")
    writer.update_item(org.owner, child, {"weight": 1})
    rename = blocked(wi, wi.update_label, org.owner, label, {"title": "defect"})
    writer.update_item(org.owner, child, {"milestone": "v1"})
    writer.commit()
    rename.result()
    assert wi.get_item(org.owner, epic)["labels"] == ["defect"]


def test_an_edit_whose_item_moved_lets_go_of_it_to_wait_for_the_new_namespace(wi, org, connect):
    [item] = fill(wi, org.api, 1)
    wi.update_item(org.owner, item, {"title": "Edited once"})
    first, holder, editor = connect("read committed"), connect("read committed"), connect()
    first.update_item(org.owner, item, {"title": "Moving"})
    first.sql("UPDATE wi.work_items SET namespace_id = %s WHERE id = %s", [org.web, item])
    edit = blocked(editor, editor.update_item, org.owner, item, {"title": "Last"})
    # The order in which the two wake is not ours to choose, and neither order may deadlock.
    hold = blocked(holder, holder.update_namespace, org.owner, org.web, {"path": "site"})
    first.commit()
    hold.result()
    holder.update_item(org.owner, item, {"weight": 2})
    holder.commit()
    edit.result()
    assert wi.get_item(org.owner, item).items() >= {"title": "Last", "weight": 2}.items()


@pytest.mark.parametrize("deleted", ["item", "namespace"])
def test_a_lost_link_is_not_reported_where_its_item_no_longer_is(wi, org, connect, deleted):
    doomed, leaving = fill(wi, org.api, 1) + fill(wi, org.web, 1)
    wi.link_items(org.owner, doomed, leaving)
    cursor = wi.feed_cursor(org.owner, org.web)
    writer = connect("read committed")
    writer.move_item(org.owner, leaving, org.acme)
    arguments = [doomed] if deleted == "item" else [org.api, True]
    deletion = blocked(wi, wi.call, f"delete_{deleted}", org.owner, *arguments)
    writer.commit()
    deletion.result()
    entries = wi.changes(org.owner, org.web, cursor)
    assert [entry.action for entry in entries if entry.item_id == leaving] == ["removed"]
