import pytest

from pywi import errors
from tests.support import blocked
from tests.support.feed import Follower, pages


def test_users_are_listed_and_searched_by_those_who_may(wi, org):
    outsider = wi.create_user(org.system, "Out.Sider", {"name": "Zoë Vendor", "external": True})
    assert [user.username for user in pages(wi.list_users, org.guest)] == [
        *["developer", "guest", "maintainer", "Out.Sider", "owner", "reporter", "stranger"]
    ]
    assert [user.id for user in wi.list_users(org.guest, "ZOË")] == [outsider]
    assert [user.id for user in wi.list_users(outsider)] == [outsider]
    assert wi.list_users(None) == []
    assert [wi.get_user(actor, outsider)["external"] for actor in (-1, org.guest)] == [True, None]
    with pytest.raises(errors.NotFound):
        wi.get_user(outsider, org.guest)


def test_users_change_their_name_and_the_system_actor_the_rest(wi, org):
    wi.update_user(org.guest, org.guest, {"name": "Gus"})
    wi.update_user(org.system, org.guest, {"username": "gus"})
    assert wi.get_user(org.owner, wi.user_id(org.owner, "GUS"))["name"] == "Gus"
    for actor, fields, refusal in [
        (org.guest, {"external": False}, errors.Forbidden),
        (org.owner, {"name": "x"}, errors.Forbidden),
        (org.system, {"username": "Owner"}, errors.AlreadyExists),
    ]:
        with pytest.raises(refusal):
            wi.update_user(actor, org.guest, fields)


@pytest.mark.parametrize("plain_sql", [False, True])
def test_a_deleted_users_work_stays_without_them(wi, org, item, plain_sql):
    wi.update_item(org.owner, item, {"assignees": [org.developer, org.owner]})
    wi.create_note(org.developer, item, "Done")
    wi.log_time(org.developer, item, 60)
    wi.set_reaction(org.developer, item, "eyes")
    wi.add_todo(org.developer, item)
    feed = Follower(wi, org.guest, org.acme)
    with pytest.raises(errors.Forbidden):
        wi.delete_user(org.owner, org.developer)
    if plain_sql:
        wi.sql("DELETE FROM wi.users WHERE id = %s", [org.developer])
    else:
        wi.delete_user(org.system, org.developer)

    seen = wi.get_item(org.guest, item)
    assert (seen["author_id"], seen["assignees"], seen["award_emoji"]) == (None, [org.owner], {})
    assert (seen["time_spent"], seen["participants"]) == (60, [org.owner])
    assert [(note.body, note.author_id) for note in wi.list_notes(org.guest, item)] == [
        ("Done", None)
    ]
    assert {key for row in feed.poll() for key in row.data} == {"assignees", "author_id", "user_id"}
    with pytest.raises(errors.NotFound):
        wi.delete_user(org.system, org.developer)


def test_a_user_who_is_being_deleted_cannot_be_assigned(wi, org, item, race):
    race(
        lambda s: s.delete_user(org.system, org.guest),
        lambda s: s.update_item(org.owner, item, {"assignees": [org.guest]}),
        errors.NotFound.sqlstate,
        winner_at="read committed",
    )


def test_a_deletion_waits_for_an_assignment_and_undoes_it(wi, org, item, connect, isolation):
    writer = connect(isolation)
    writer.update_item(org.owner, item, {"assignees": [org.guest]})
    deleting = blocked(wi, wi.delete_user, org.system, org.guest)
    writer.commit()
    deleting.result()
    assert wi.get_item(org.owner, item)["assignees"] == []
