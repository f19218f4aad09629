import pytest

from pywi import errors


@pytest.fixture
def create(wi, org):
    return lambda type, at=org.api, **fields: wi.create_item(org.system, at, type, "x", fields)


def test_a_new_pair_is_for_one_namespace_until_it_says_otherwise(wi, org, create):
    parent = create("issue")
    pytest.raises(errors.HierarchyRule, create, "incident", parent_id=parent)

    wi.set_hierarchy_restriction(org.maintainer, org.acme, "Issue", "Incident")
    create("incident", parent_id=parent)
    pytest.raises(errors.HierarchyRule, create, "incident", org.web, parent_id=parent)
    assert ("issue", "incident", None, False) in wi.list_hierarchy_restrictions(org.guest, org.web)

    across = {"cross_hierarchy_enabled": True}
    wi.set_hierarchy_restriction(org.maintainer, org.acme, "issue", "incident", across)
    create("incident", org.web, parent_id=parent)
    with pytest.raises(errors.InUse, match=r"same namespace.*api#1, acme/platform/web#1"):
        wi.set_hierarchy_restriction(
            org.maintainer, org.acme, "issue", "incident", {"cross_hierarchy_enabled": False}
        )


def test_a_chain_cannot_be_limited_below_what_exists(wi, org, create):
    def limit(depth, child="objective"):
        fields = {"maximum_depth": depth}
        wi.set_hierarchy_restriction(org.maintainer, org.acme, "objective", child, fields)

    last = create("objective", parent_id=create("objective", parent_id=create("objective")))
    pytest.raises(errors.InUse, limit, 2)
    limit(3)
    pytest.raises(errors.HierarchyRule, create, "objective", parent_id=last)
    assert ("objective", "objective", 3, True) in wi.list_hierarchy_restrictions(org.guest, org.api)
    pytest.raises(errors.InvalidArgument, limit, 0)
    pytest.raises(errors.InvalidArgument, limit, 3, "key_result")


def test_a_built_in_pair_is_forbidden_in_one_root_once_no_items_form_it(wi, org, create):
    other = wi.create_namespace(org.system, "other")
    parent = create("issue")
    child = create("task", parent_id=parent)
    with pytest.raises(errors.InUse, match="api#2"):
        wi.delete_hierarchy_restriction(org.maintainer, org.acme, "issue", "task")

    wi.set_parent(org.reporter, child, None)
    wi.delete_hierarchy_restriction(org.maintainer, org.acme, "issue", "task")
    pytest.raises(errors.HierarchyRule, wi.set_parent, org.reporter, child, parent)
    create("task", other, parent_id=create("issue", other))


def test_a_refusal_says_nothing_of_a_hidden_item_in_another_root(wi, org, create):
    other = wi.create_namespace(org.system, "secret")
    create("task", other, parent_id=create("issue"))
    with pytest.raises(errors.InUse, match="api#1") as refusal:
        wi.delete_hierarchy_restriction(org.maintainer, org.acme, "issue", "task")
    assert "secret" not in str(refusal.value)
    assert "task" not in str(refusal.value)


def test_relating_is_allowed_both_ways_and_blocking_one_way(wi, org, create):
    wi.set_link_restriction(org.maintainer, org.acme, "ticket", "issue")
    wi.set_link_restriction(org.maintainer, org.acme, "ticket", "issue", "is_blocked_by")

    wi.link_items(org.reporter, create("issue"), create("ticket"))
    wi.link_items(org.reporter, create("issue"), create("ticket"), "blocks")
    with pytest.raises(errors.LinkRule):
        wi.link_items(org.reporter, create("ticket"), create("issue"), "blocks")
    assert {rule for rule in wi.list_link_restrictions(org.guest, org.api) if "ticket" in rule} == {
        ("issue", "ticket", "relates_to"),
        ("ticket", "issue", "relates_to"),
        ("issue", "ticket", "blocks"),
    }


def test_a_link_is_forbidden_once_no_items_have_it(wi, org, create):
    issue, task = create("issue"), create("task")
    wi.link_items(org.reporter, issue, task)
    with pytest.raises(errors.InUse, match=f"item {issue}"):
        wi.delete_link_restriction(org.maintainer, org.acme, "task", "issue")
    wi.unlink_items(org.reporter, issue, task)
    wi.delete_link_restriction(org.maintainer, org.acme, "task", "issue")
    pytest.raises(errors.LinkRule, wi.link_items, org.reporter, issue, task)
