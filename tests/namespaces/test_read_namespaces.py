import pytest

from pywi import errors


def listed(wi, actor, parent, filter=None, page_size=100):
    """Every page's paths."""
    rows = []
    while page := wi.list_namespaces(
        actor, parent, filter, page_size, rows[-1].cursor if rows else None
    ):
        rows += page
    return [row.path for row in rows]


def test_a_namespace_is_shown_with_the_actors_role(wi, org):
    shown = wi.get_namespace(org.developer, org.api)
    assert shown.pop("created_at").endswith("+00:00")
    assert shown == {
        "id": org.api,
        "parent_id": org.platform,
        "root_id": org.acme,
        "ancestor_ids": [org.acme, org.platform],
        "kind": "project",
        "path": "acme/platform/api",
        "name": "api",
        "description": None,
        "visibility": "private",
        "items_members_only": False,
        "role": "developer",
    }


@pytest.mark.parametrize("function", ["get_namespace", "list_namespaces", "list_members"])
def test_a_stranger_finds_no_private_namespace(wi, org, function):
    with pytest.raises(errors.NotFound):
        wi.call(function, org.stranger, org.acme)


@pytest.mark.parametrize("page_size", [1, 2, 100])
def test_children_come_by_path_and_descendants_after_their_parents(wi, org, page_size):
    for slug in ["Zed", "a.b", "B"]:
        wi.create_namespace(org.owner, f"acme/{slug}")
    assert listed(wi, org.guest, org.acme, {}, page_size) == [
        f"acme/{slug}" for slug in ["a.b", "B", "platform", "Zed"]
    ]
    below = listed(wi, org.guest, org.acme, {"recursive": True}, page_size)
    assert len(set(below)) == len(below) == 6
    start = below.index("acme/platform")
    assert set(below[start + 1 : start + 3]) == {"acme/platform/api", "acme/platform/web"}


def test_each_actor_lists_what_it_could_get(wi, org):
    for visibility in ["public", "internal"]:
        wi.create_namespace(org.system, visibility, "group", {"visibility": visibility})
        wi.create_namespace(org.system, f"{visibility}/hidden")
    wi.set_member(org.owner, org.api, org.stranger, "guest")
    assert listed(wi, None, None) == ["public"]
    assert listed(wi, org.stranger, None) == ["acme", "internal", "public"]
    assert sorted(listed(wi, org.stranger, None, {"recursive": True})) == [
        "acme",
        "acme/platform",
        "acme/platform/api",
        "internal",
        "public",
    ]


def test_a_list_is_narrowed_by_kind_and_by_text(wi, org):
    wi.update_namespace(org.owner, org.web, {"name": "Größe 100%"})
    for filter, count in [({"kind": "project"}, 2), ({"search": "GRÖ"}, 1), ({"search": "%"}, 1)]:
        assert len(listed(wi, org.guest, org.acme, {"recursive": True, **filter})) == count
    with pytest.raises(errors.UnknownKey):
        wi.list_namespaces(org.guest, org.acme, {"depth": 1})
    with pytest.raises(errors.InvalidCursor):
        wi.list_namespaces(org.guest, org.acme, after="platform")


def test_members_are_listed_once_each_with_their_highest_role(wi, org):
    wi.set_member(org.owner, org.api, org.guest, "maintainer")
    wi.set_member(org.owner, org.api, org.owner, "guest")
    first = wi.list_members(org.reporter, org.api, 2)
    members = first + wi.list_members(org.reporter, org.api, 100, first[-1].cursor)
    assert sorted((m.username, m.role, m.source_id) for m in members) == [
        ("developer", "developer", org.acme),
        ("guest", "maintainer", org.api),
        ("maintainer", "maintainer", org.acme),
        ("owner", "owner", org.acme),
        ("reporter", "reporter", org.acme),
    ]
    with pytest.raises(errors.Forbidden):
        wi.list_members(org.guest, org.web)
