import random

import pytest

from pywi.errors import NotFound
from tests.support.feed import Copy, Follower
from tests.support.maintenance import catch_up
from tests.support.moves import fill, lagging

RESYNC = [(None, "resync")]


def test_a_stranger_learns_nothing(wi, org):
    fill(wi, org.api, 1)
    wi.move_namespace(org.system, org.api, org.acme)
    for actor in org.stranger, None:
        assert wi.changes(actor, None) == []
        for read in wi.changes, wi.feed_cursor:
            with pytest.raises(NotFound):
                read(actor, org.acme)


def test_a_project_member_gets_that_project_from_any_feed_above_it(wi, org):
    wi.set_member(org.owner, org.web, org.stranger, "guest")
    feeds = [Follower(wi, org.stranger, top) for top in (None, org.acme, org.web)]
    fill(wi, org.api, 1)
    [item] = fill(wi, org.web, 1)
    assert [feed.actions() for feed in feeds] == [[(item, "created")]] * 3


def test_an_anonymous_reader_follows_public_items_until_they_are_hidden(wi, org):
    public = wi.create_namespace(org.system, "open", "group", {"visibility": "public"})
    feed = Follower(wi, None, None)
    [item] = fill(wi, public, 1)
    fill(wi, public, 1, confidential=True)
    assert feed.actions() == [(item, "created")]
    wi.update_namespace(org.system, public, {"visibility": "private"})
    [row] = feed.poll()
    assert (row.action, row.data) == ("resync", {"reason": "visibility"})


def test_a_deletion_leaves_a_tombstone_for_those_who_could_read_the_item(wi, org):
    guest, reporter = Follower(wi, org.guest, org.acme), Follower(wi, org.reporter, org.acme)
    [item], [secret] = fill(wi, org.api, 1), fill(wi, org.api, 1, confidential=True)
    wi.delete_item(org.owner, item)
    wi.sql("DELETE FROM wi.work_items")
    assert guest.actions() == [(item, "created"), (item, "deleted")]
    deletions = [(r.item_id, r.actor_id) for r in reporter.poll() if r.action == "deleted"]
    assert deletions == [(item, org.owner), (secret, None)]


def test_an_item_that_turns_confidential_is_removed_and_can_appear_again(wi, org):
    [item] = fill(wi, org.api, 1)
    guest, reporter = Follower(wi, org.guest, org.acme), Follower(wi, org.reporter, org.acme)
    wi.update_item(org.owner, item, {"title": "Oops"})
    wi.update_item(org.owner, item, {"confidential": True, "description": "Secret"})
    [row] = guest.poll()
    assert (row.action, row.actor_id, row.data) == ("removed", None, {})
    wi.update_item(org.owner, item, {"assignees": [org.guest]})
    [row] = guest.poll()
    assert (row.action, row.data["description"]) == ("appeared", "Secret")
    assert reporter.actions() == [(item, "updated")] * 3


def test_a_moved_item_leaves_one_feed_and_enters_another(wi, org):
    [item] = fill(wi, org.api, 1)
    feeds = [Follower(wi, org.guest, top) for top in (org.api, org.web, org.acme)]
    wi.sql("UPDATE wi.work_items SET namespace_id = %s", [org.web])
    assert [feed.actions() for feed in feeds] == [
        [(item, action)] for action in ("removed", "appeared", "updated")
    ]


def test_internal_notes_and_personal_entries_reach_only_their_readers(wi, org):
    item = wi.create_item(org.guest, org.api, "issue", "A")
    feeds = [Follower(wi, actor, org.acme) for actor in (org.guest, org.reporter, org.system)]
    note = wi.create_note(org.owner, item, "Hush", {"internal": True})
    wi.set_reaction(org.owner, item, "eyes", note_id=note)
    wi.delete_note(org.owner, note)
    wi.add_todo(org.guest, item)
    internal = ["note_added", "reaction_added", "note_deleted"]
    assert [[row.action for row in feed.poll()] for feed in feeds] == [
        ["todo_added"],
        internal,
        [*internal, "todo_added"],
    ]


@pytest.mark.parametrize("across_roots", [False, True])
def test_a_namespace_move_is_one_resync_and_the_feed_is_exact_before_catch_up(
    wi, org, across_roots
):
    target = wi.create_namespace(org.system, "other" if across_roots else "acme/other")
    [item, *_] = fill(wi, org.api)
    tops = [org.api, target, None, org.platform, org.web]
    feeds = [Follower(wi, org.system, top) for top in tops]
    wi.move_namespace(org.system, org.api, target)
    assert item in lagging(wi)
    wi.update_item(org.system, item, {"weight": 1})
    catch_up(wi)
    arrived = [*RESYNC, (item, "updated")]
    assert [feed.actions() for feed in feeds] == [arrived, arrived, arrived, RESYNC, []]


def test_unread_entries_follow_a_namespace_to_its_new_root(wi, org):
    feed = Follower(wi, org.system, org.api)
    [item] = fill(wi, org.api, 1)
    wi.move_namespace(org.system, org.platform, None)
    assert feed.actions() == [(item, "created"), *RESYNC]


def test_a_change_of_membership_is_one_resync_for_that_user_and_the_owners(wi, org):
    actors = [org.guest, org.owner, org.reporter]
    feeds = [Follower(wi, actor, org.api) for actor in actors]
    wi.set_member(org.owner, org.acme, org.guest, "guest")
    wi.set_member(org.owner, org.web, org.guest, "reporter")
    wi.set_member(org.owner, org.acme, org.guest, "reporter")
    data = {"reason": "membership", "namespace_id": org.acme, "user_id": org.guest}
    told = [("resync", org.owner, data)]
    assert [[(r.action, r.actor_id, r.data) for r in f.poll()] for f in feeds] == [told, told, []]


def test_losing_all_access_is_a_resync(wi, org):
    wi.set_member(org.owner, org.api, org.stranger, "guest")
    member, project_member = Follower(wi, org.guest, None), Follower(wi, org.stranger, None)
    wi.sql("DELETE FROM wi.members WHERE user_id = %s", [org.guest])
    wi.delete_namespace(org.owner, org.api)
    assert member.actions() == project_member.actions() == RESYNC


def test_becoming_external_is_a_resync(wi, org):
    feed, other = Follower(wi, org.guest, org.api), Follower(wi, org.owner, org.api)
    wi.update_user(org.system, org.guest, {"external": True})
    assert (feed.actions(), other.actions()) == (RESYNC, [])


def test_a_membership_that_expires_is_one_resync(wi, org):
    soon = wi.value("SELECT now() + interval '1 second'")
    wi.set_member(org.owner, org.api, org.guest, "reporter", soon)
    feed, elsewhere = Follower(wi, org.guest, org.acme), Follower(wi, org.guest, org.web)
    wi.sql("SELECT pg_sleep_until(%s)", [soon])
    assert (feed.actions(), feed.actions(), elsewhere.actions()) == (RESYNC, [], [])


def test_deleting_a_namespace_is_a_resync_and_keeps_cursors_valid(wi, org):
    feed = Follower(wi, org.guest, org.acme)
    fill(wi, org.api, 2)
    feed.poll()
    wi.delete_namespace(org.owner, org.api, True)
    assert feed.actions() == RESYNC


@pytest.mark.parametrize("seed", range(3))
def test_a_copy_built_from_the_feed_alone_matches(wi, org, seed):
    rng = random.Random(seed)
    away = wi.create_namespace(org.system, "away")
    places = [org.api, org.web, org.acme, away]
    readers = [(org.guest, org.acme), (org.guest, None), (org.reporter, org.platform), (-1, None)]
    copies = [Copy(wi, actor, top, rng.choice([1, 4])) for actor, top in readers]
    items = []

    def fields():
        choices = {
            "description": rng.choice([None, "x", "y"]),
            "confidential": rng.random() < 0.5,
            "state": rng.choice(["opened", "closed"]),
            "assignees": rng.choice([[], [org.guest], [org.owner]]),
            "labels": rng.sample(["a", "b", "c"], 2),
            "weight": rng.randrange(3),
        }
        return dict(rng.sample(sorted(choices.items()), 2))

    for step in range(120):
        roll = rng.random()
        if roll < 0.15 or not items:
            items += fill(wi, rng.choice(places), 1, **fields())
        elif roll < 0.6:
            wi.update_item(org.system, rng.choice(items), fields())
        elif roll < 0.72:
            move = "UPDATE wi.work_items SET namespace_id = %s, iid = %s WHERE id = %s"
            wi.sql(move, [rng.choice(places), 1000 * (step + 1), rng.choice(items)])
        elif roll < 0.76:
            wi.delete_item(org.system, items.pop(rng.randrange(len(items))))
        elif roll < 0.8 and (labels := wi.list_labels(org.system, rng.choice(places))):
            wi.update_label(org.system, rng.choice(labels).id, {"title": f"renamed {step}"})
        elif roll < 0.82:
            wi.move_namespace(org.system, org.web, rng.choice([org.platform, away]))
        elif roll < 0.84:
            wi.set_member(org.system, org.api, org.guest, rng.choice([None, "reporter"]))
        elif roll < 0.94:
            rng.choice(copies).page()
        if roll >= 0.94 or step == 119:
            for copy in copies:
                copy.poll()
                assert copy.items == copy.truth()
