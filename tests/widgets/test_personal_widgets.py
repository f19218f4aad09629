"""Subscriptions, to-dos, reactions and participants."""

import pytest

from pywi import errors
from tests.support.feed import Follower, pages
from tests.support.moves import fill


def test_authors_assignees_and_commenters_follow_until_they_say_otherwise(wi, org, item):
    wi.update_item(org.owner, item, {"assignees": [org.reporter]})
    wi.set_subscription(org.owner, item, False)
    for commenter in org.guest, org.owner:
        wi.create_note(commenter, item, "Hello")
    assert wi.list_subscribers(org.system, item) == [org.guest, org.reporter, org.developer]

    wi.set_subscription(org.developer, item, False)
    wi.set_subscription(org.system, item, True, org.maintainer)
    assert wi.list_subscribers(org.system, item) == [org.guest, org.reporter, org.maintainer]
    assert wi.get_item(org.developer, item)["subscribed"] is False
    wi.set_subscription(org.developer, item, None)
    assert wi.get_item(org.developer, item)["subscribed"] is True


def test_only_followers_who_may_read_are_notified(wi, org, item):
    for user in org.guest, org.reporter:
        wi.set_subscription(user, item, True)
    wi.update_user(org.system, org.reporter, {"blocked": True})
    assert wi.list_subscribers(org.system, item) == [org.guest, org.developer]
    assert wi.list_subscribers(org.system, item, internal=True) == [org.developer]
    wi.update_item(org.owner, item, {"confidential": True})
    assert wi.list_subscribers(org.system, item) == [org.developer]
    with pytest.raises(errors.Forbidden):
        wi.list_subscribers(org.owner, item)


def test_a_todo_is_private_and_goes_from_pending_to_done_and_back(wi, org, item):
    todo = wi.add_todo(org.guest, item)
    mention = wi.add_todo(org.system, item, {"user_id": org.guest, "reason": "mentioned"})
    assert [t["id"] for t in wi.get_item(org.guest, item)["current_user_todos"]] == [todo, mention]
    assert wi.get_item(org.owner, item)["current_user_todos"] == wi.list_todos(org.owner) == []

    assert wi.complete_todos(org.guest, item, {"reason": "marked"}) == 1
    assert [(t.id, t.reference) for t in wi.list_todos(org.guest, "done")] == [
        (todo, "acme/platform/api#1")
    ]
    assert wi.add_todo(org.guest, item) == todo
    assert wi.complete_todos(org.guest, item) == 2
    assert wi.list_todos(org.guest) == []


def test_todos_page_newest_first_without_hidden_items(wi, org):
    items = fill(wi, org.api, 6)
    for item in items:
        wi.add_todo(org.guest, item)
    for item in items[3:5]:
        wi.update_item(org.owner, item, {"confidential": True})
    assert [t.item_id for t in pages(wi.list_todos, org.guest)] == [items[n] for n in (5, 2, 1, 0)]


def test_using_todos_is_counted(wi, org, item):
    wi.add_todo(org.guest, item)
    wi.add_todo(org.system, item, {"user_id": org.owner})
    count = """SELECT wi.unique_users('users_updating_work_item_todo',
                                      current_date - 2, current_date + 2)"""
    assert wi.value(count) == 1


def test_reactions_count_each_user_once_on_items_and_notes(wi, org, item):
    note = wi.create_note(org.owner, item, "Shipped")
    for user in org.guest, org.owner, org.guest:
        wi.set_reaction(user, item, "ThumbsUp")
    wi.set_reaction(org.guest, item, "🎉")
    wi.set_reaction(org.guest, item, "🎉", note_id=note)
    assert wi.list_reactions(org.guest, item) == [
        ("thumbsup", 2, [org.guest, org.owner]),
        ("🎉", 1, [org.guest]),
    ]
    assert wi.set_reaction(org.guest, item, "🎉", False)
    assert wi.get_item(org.guest, item)["award_emoji"] == {"thumbsup": 2}
    assert wi.list_notes(org.guest, item)[0].reactions == {"🎉": 1}
    for bad in "", "two words", "x" * 65, None:
        with pytest.raises(errors.InvalidArgument):
            wi.set_reaction(org.guest, item, bad)


def test_a_double_click_adds_one_reaction(wi, org, item, race):
    def react(session):
        return session.set_reaction(org.guest, item, "eyes")

    assert race(react, react) is False


def test_participants_are_whoever_the_actor_can_see_taking_part(wi, org, item):
    wi.update_item(org.owner, item, {"assignees": [org.stranger]})
    wi.set_reaction(org.guest, item, "eyes")
    note = wi.create_note(org.reporter, item, "Hush", {"internal": True})
    wi.set_reaction(org.maintainer, item, "eyes", note_id=note)
    public = [org.stranger, org.guest, org.developer]
    assert wi.get_item(org.guest, item)["participants"] == public
    everyone = sorted([*public, org.reporter, org.maintainer])
    assert wi.get_item(org.owner, item)["participants"] == everyone


def test_each_write_is_one_entry_and_repeating_it_is_none(wi, org, item):
    feed = Follower(wi, org.guest, org.api)
    for action, write in [
        ("subscribed", lambda: wi.set_subscription(org.guest, item, True)),
        ("unsubscribed", lambda: wi.set_subscription(org.guest, item, False)),
        ("todo_added", lambda: wi.add_todo(org.guest, item)),
        ("todo_done", lambda: wi.complete_todos(org.guest, item)),
        ("reaction_added", lambda: wi.set_reaction(org.guest, item, "eyes")),
        ("reaction_removed", lambda: wi.set_reaction(org.guest, item, "eyes", False)),
    ]:
        write()
        write()
        assert feed.actions() == [(item, action)]


def test_nobody_acts_for_another_and_anonymous_readers_do_not_write(wi, org):
    public = wi.create_namespace(org.system, "open", "group", {"visibility": "public"})
    [item] = fill(wi, public, 1)
    for write in [
        lambda actor, user: wi.set_subscription(actor, item, True, user),
        lambda actor, user: wi.add_todo(actor, item, {"user_id": user}),
        lambda actor, user: wi.complete_todos(actor, item, {"user_id": user}),
        lambda actor, user: wi.set_reaction(actor, item, "eyes", user_id=user),
    ]:
        for actor, user, refusal in [
            (org.owner, org.guest, errors.Forbidden),
            (None, None, errors.Forbidden),
            (org.system, None, errors.InvalidArgument),
            (org.system, 999, errors.NotFound),
        ]:
            with pytest.raises(refusal):
                write(actor, user)
        write(org.stranger, None)
