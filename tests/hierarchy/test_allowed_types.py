import pytest

from pywi import errors


def test_a_type_tells_which_parents_and_children_it_allows(wi, org):
    def names(rows):
        return [row.type for row in rows]

    assert wi.allowed_child_types(org.guest, org.api, "Objective") == [
        ("key_result", None, True),
        ("objective", 9, True),
    ]
    assert names(wi.allowed_parent_types(org.guest, org.api, "issue")) == ["epic", "feature"]
    assert wi.allowed_child_types(org.guest, org.api, "task") == []

    wi.delete_hierarchy_restriction(org.owner, org.acme, "ticket", "task")
    wi.update_type(org.owner, org.acme, "incident", {"availability": "archived"})
    assert names(wi.allowed_parent_types(org.guest, org.api, "task")) == ["issue"]
    with pytest.raises(errors.InvalidArgument, match="unknown type"):
        wi.allowed_child_types(org.guest, org.api, "saga")
