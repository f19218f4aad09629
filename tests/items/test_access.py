from datetime import UTC, datetime

import pytest

from pywi import errors


def can_read(wi, actor, item):
    try:
        return wi.get_item(actor, item)["id"] == item
    except errors.NotFound:
        return False


@pytest.mark.parametrize(
    ("fields", "readers"),
    [
        ({"visibility": "private"}, {"member"}),
        ({"visibility": "internal"}, {"member", "user"}),
        ({"visibility": "public"}, {"member", "user", "external", "anonymous"}),
        ({"visibility": "public", "items_members_only": True}, {"member"}),
    ],
)
def test_visibility_decides_who_reads(wi, org, fields, readers):
    root = wi.create_namespace(org.guest, "open", "group", fields)
    item = wi.create_item(org.system, root, "issue", "Title")
    external = wi.create_user(org.system, "external", {"external": True})
    actors = {"member": org.guest, "user": org.stranger, "external": external, "anonymous": None}

    assert {name for name, actor in actors.items() if can_read(wi, actor, item)} == readers


def test_a_confidential_item_is_for_reporters_its_author_and_its_assignees(wi, org):
    author, assignee = (wi.create_user(org.system, name) for name in ("author", "assignee"))
    for user in (author, assignee):
        wi.set_member(org.system, org.api, user, "guest")
    item = wi.create_item(author, org.api, "issue", "Secret", {"confidential": True})
    wi.update_item(org.reporter, item, {"assignees": [assignee, org.stranger]})

    actors = [author, assignee, org.reporter, org.guest, org.stranger]
    assert [can_read(wi, actor, item) for actor in actors] == [True, True, True, False, False]


def test_a_hidden_item_gives_the_same_error_as_a_missing_one(wi, org):
    item = wi.create_item(org.owner, org.api, "issue", "Secret", {"confidential": True})
    calls = [
        lambda: wi.get_item(org.guest, item),
        lambda: wi.update_item(org.guest, item, {"nonsense": 1}),
        lambda: wi.delete_item(org.guest, item),
        lambda: wi.item_id(org.guest, "acme/platform/api#1"),
    ]

    def messages():
        return [str(pytest.raises(errors.NotFound, call).value) for call in calls]

    hidden = messages()
    wi.delete_item(org.owner, item)
    assert hidden == messages()


def test_a_guest_creates_issues_and_edits_only_the_text_and_state_of_its_own(wi, org):
    own = wi.create_item(org.guest, org.api, "task", "Mine", {"description": "Text"})
    other = wi.create_item(org.owner, org.api, "issue", "Theirs")

    assert wi.update_item(org.guest, own, {"title": "T", "description": "D", "state": "closed"})
    for refused in (
        lambda: wi.create_item(org.guest, org.api, "incident", "Title"),
        lambda: wi.create_item(org.guest, org.api, "issue", "Title", {"labels": ["bug"]}),
        lambda: wi.update_item(org.guest, own, {"confidential": True}),
        lambda: wi.update_item(org.guest, other, {"title": "Mine now"}),
        lambda: wi.delete_item(org.maintainer, other),
        lambda: wi.create_item(org.owner, org.api, "issue", "Title", {"iid": 9}),
    ):
        pytest.raises(errors.Forbidden, refused)


def test_an_anonymous_actor_writes_nothing(wi, org):
    root = wi.create_namespace(org.owner, "open", "group", {"visibility": "public"})
    item = wi.create_item(org.stranger, root, "issue", "Anyone may")

    pytest.raises(errors.Forbidden, wi.create_item, None, root, "issue", "Title")
    pytest.raises(errors.Forbidden, wi.update_item, None, item, {})


def test_the_highest_role_wins_and_an_expired_one_counts_for_nothing(wi, org):
    item = wi.create_item(org.owner, org.api, "issue", "Secret", {"confidential": True})
    wi.set_member(org.owner, org.platform, org.guest, "reporter")
    wi.set_member(org.owner, org.api, org.guest, "guest")
    assert can_read(wi, org.guest, item)

    wi.set_member(org.owner, org.platform, org.guest, "reporter", datetime(2020, 1, 1, tzinfo=UTC))
    assert not can_read(wi, org.guest, item)


def test_unknown_and_blocked_actors_are_refused(wi, org):
    item = wi.create_item(org.owner, org.api, "issue", "Title")
    blocked = wi.create_user(org.system, "blocked", {"blocked": True})
    wi.set_member(org.system, org.acme, blocked, "owner")

    pytest.raises(errors.Forbidden, wi.get_item, blocked, item)
    for actor in (0, 999, -2):
        pytest.raises(errors.UnknownActor, wi.get_item, actor, item)


def test_a_plan_made_on_a_small_table_does_not_read_it_whole(wi, org):
    request = {"namespace_id": org.api, "type": "issue", "title": "x"}
    first = wi.create_items(org.owner, [request] * 60)[0]
    wi.sql("ANALYZE wi.work_items")
    wi.get_item(org.owner, first)
    last = wi.create_items(org.owner, [request] * 300)[-1]
    rows_read = "SELECT pg_stat_get_xact_tuples_returned('wi.work_items_pkey'::regclass)"

    with wi.connection.transaction():
        before = wi.value(rows_read)
        wi.get_item(org.owner, last)
        assert wi.value(rows_read) - before < 50
