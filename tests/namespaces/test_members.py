import pytest

from pywi import errors
from tests.support import blocked


def test_only_an_owner_changes_members_but_anyone_may_leave(wi, org):
    pytest.raises(errors.Forbidden, wi.set_member, org.maintainer, org.api, org.stranger, "guest")
    pytest.raises(errors.Forbidden, wi.set_member, org.guest, org.acme, org.guest, "owner")
    pytest.raises(errors.InvalidArgument, wi.set_member, org.owner, org.api, org.guest, "boss")
    pytest.raises(errors.NotFound, wi.set_member, org.owner, org.api, 999, "guest")

    wi.set_member(org.guest, org.acme, org.guest, None)
    pytest.raises(errors.NotFound, wi.namespace_id, org.guest, "acme")


def test_two_owners_cannot_both_leave(wi, org, connect, isolation):
    wi.set_member(org.owner, org.acme, org.guest, "owner")
    first, second = connect(isolation), connect(isolation)
    first.set_member(org.owner, org.acme, org.owner, None)
    waiting = blocked(second, second.set_member, org.guest, org.acme, org.guest, None)
    first.commit()

    assert waiting.exception().sqlstate in ("WI020", "40001")


def test_usernames_are_unique_in_any_letter_case(wi, org):
    id = wi.create_user(org.system, "Zoë")

    assert wi.user_id(org.guest, "ZOË") == id
    pytest.raises(errors.AlreadyExists, wi.create_user, org.system, "zoe\u0308")
    pytest.raises(errors.Forbidden, wi.create_user, org.owner, "other")
    pytest.raises(errors.NotFound, wi.user_id, None, "Zoë")
