"""Cloning and promoting."""

import pytest

from pywi import errors


def pick(wi, item, expected):
    shown = wi.get_item(-1, item)
    return {key: shown[key] for key in expected}


@pytest.fixture
def copied(wi, org):
    """Fields that both a clone and an epic take over."""
    wi.create_milestone(org.owner, org.acme, "v1")
    wi.create_custom_field(org.owner, org.acme, "Risk", "multi_select", {"options": ["b", "a"]})
    return {
        "description": "Text",
        "confidential": True,
        "assignees": [org.guest],
        "labels": ["bug"],
        "milestone": "v1",
        "due_date": "2026-02-01",
        "custom": {"Risk": ["b", "a"]},
    }


def test_a_clone_is_an_open_copy_by_the_actor_without_children_or_links(wi, org, new, copied):
    epic = new("epic")
    source = new(status="Done", weight=3, parent_id=epic, **copied)
    new("task", parent_id=source, confidential=True)
    wi.link_items(org.owner, source, new())
    before = wi.get_item(org.owner, source)

    clone = wi.clone_item(org.reporter, source)
    expected = copied | {"weight": 3, "parent_id": epic, "title": "issue", "iid": 5}
    expected |= {"state": "opened", "status": None, "author_id": org.reporter, "linked_items": []}
    assert pick(wi, clone, expected) == expected
    assert wi.list_children(org.owner, clone) == []
    assert wi.get_item(org.owner, source) == before


def test_every_type_can_be_cloned(wi, org, new):
    for type_ in wi.list_types(org.owner, org.acme):
        clone = wi.clone_item(org.reporter, new(type_.name))
        assert wi.get_item(org.owner, clone)["type"] == type_.name


def test_a_clone_does_not_take_inherited_dates(wi, org, new):
    epic = new("epic")
    new(parent_id=epic, due_date="2026-03-01")

    assert wi.get_item(org.owner, wi.clone_item(org.reporter, epic))["due_date"] is None


def test_a_clone_in_another_root_takes_what_that_root_can_hold(wi, org, new, copied):
    other = wi.create_namespace(org.system, "other")
    clone = wi.clone_item(org.system, new(**copied), other)

    expected = copied | {"milestone": None, "custom": {}, "reference": "other#1"}
    assert pick(wi, clone, expected) == expected


def test_given_fields_replace_copied_ones_and_a_key_makes_it_repeatable(wi, org, new, copied):
    wi.create_custom_field(org.owner, org.acme, "Cost", "number")
    source = new(**copied | {"custom": {"Risk": ["a"], "Cost": 1}})
    fields = {"title": "Copy", "labels": None, "custom": {"cost": 2}, "idempotency_key": "k"}

    clone = wi.clone_item(org.reporter, source, None, fields)
    expected = {"title": "Copy", "labels": [], "custom": {"Risk": ["a"], "Cost": 2}}
    assert pick(wi, clone, expected) == expected
    assert wi.clone_item(org.reporter, source, None, fields) == clone


def test_a_clone_gets_no_parent_that_the_actor_cannot_see(wi, org, new):
    hidden = new("epic", namespace=wi.create_namespace(org.system, "other"))
    clone = wi.clone_item(org.reporter, new(parent_id=hidden))

    assert wi.get_item(org.system, clone)["parent_id"] is None


def test_cloning_needs_reporter_at_both_ends(wi, org, new):
    public = wi.create_namespace(org.system, "oss", "group", {"visibility": "public"})

    for item, namespace in [(new(), public), (new("issue", namespace=public), org.api)]:
        with pytest.raises(errors.Forbidden):
            wi.clone_item(org.reporter, item, namespace)
    with pytest.raises(errors.UnknownKey):
        wi.clone_item(org.reporter, new(), None, {"namespace_id": public})


def test_promoting_makes_an_epic_in_the_enclosing_group_and_closes_the_issue(wi, org, new, copied):
    parent = new("epic")
    issue = new("issue", namespace=org.api, weight=3, status="To do", parent_id=parent, **copied)

    epic = wi.promote_item(org.reporter, issue)
    expected = copied | {"type": "epic", "namespace_id": org.platform, "parent_id": parent}
    expected |= {"state": "opened", "author_id": org.reporter}
    assert pick(wi, epic, expected) == expected
    expected = {"state": "closed", "status": "Done", "promoted_to_epic_id": epic, "weight": 3}
    assert pick(wi, issue, expected) == expected


def test_an_issue_in_a_group_is_promoted_in_that_group(wi, org, new):
    epic = wi.promote_item(org.reporter, new(parent_id=new("feature")))

    expected = {"namespace_id": org.platform, "parent_id": None, "confidential": False}
    assert pick(wi, epic, expected) == expected


def test_promoting_does_not_publish_a_private_projects_issue(wi, org, new):
    wi.create_namespace(org.system, "oss", "group", {"visibility": "public"})
    project = wi.create_namespace(org.system, "oss/private", "project")

    with pytest.raises(errors.NotFound):
        wi.get_item(None, wi.promote_item(org.system, new("issue", namespace=project)))
    published = wi.promote_item(
        org.system, new("issue", namespace=project), {"confidential": False}
    )
    assert wi.get_item(None, published)["type"] == "epic"


def test_a_member_of_only_the_project_can_neither_promote_nor_see_the_epic(wi, org, new):
    wi.set_member(org.system, org.api, org.stranger, "owner")
    issue = new("issue", namespace=org.api)

    with pytest.raises(errors.Forbidden):
        wi.promote_item(org.stranger, issue)
    wi.promote_item(org.reporter, issue)
    assert wi.get_item(org.stranger, issue)["promoted_to_epic_id"] is None


def test_only_an_issue_with_a_group_can_be_promoted(wi, org, new):
    alone = wi.create_namespace(org.system, "alone", "project")

    for item in (new("task"), new("issue", namespace=alone)):
        with pytest.raises(errors.TypeRule):
            wi.promote_item(org.system, item)


def test_an_issue_promoted_twice_at_once_gets_one_epic(wi, org, new, race):
    issue = new("issue", namespace=org.api)
    race(lambda s: s.promote_item(-1, issue), lambda s: s.promote_item(-1, issue), "WI006")

    wi.delete_item(org.owner, wi.get_item(org.owner, issue)["promoted_to_epic_id"])
    wi.promote_item(org.reporter, issue)
    assert wi.count_items(org.owner, org.acme, {"types": ["epic"]}) == 1


def test_an_issue_that_moved_during_the_wait_is_promoted_where_it_now_is(wi, org, new, race):
    issue = new("issue", namespace=org.api)
    epic = race(lambda s: s.move_item(-1, issue, org.acme), lambda s: s.promote_item(-1, issue))

    assert wi.get_item(org.owner, epic)["namespace_id"] == org.acme
