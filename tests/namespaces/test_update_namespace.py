import pytest

from pywi import errors
from tests.support.moves import fill, paths


def test_a_maintainer_edits_the_name_and_description(wi, org):
    wi.update_namespace(org.maintainer, org.api, {"name": "The API", "description": "Serves."})
    wi.update_namespace(org.maintainer, org.api, {"name": None})
    shown = wi.get_namespace(org.guest, org.api)
    assert (shown["name"], shown["description"]) == ("api", "Serves.")


@pytest.mark.parametrize(
    ("actor", "fields"),
    [
        ("developer", {"name": "Mine"}),
        ("maintainer", {"path": "mine"}),
        ("maintainer", {"visibility": "public"}),
        ("maintainer", {"items_members_only": True}),
    ],
)
def test_a_weaker_role_is_refused(wi, org, actor, fields):
    with pytest.raises(errors.Forbidden):
        wi.update_namespace(getattr(org, actor), org.acme, fields)


@pytest.mark.parametrize("path", ["Core", "ACME/Core"])
def test_a_rename_changes_the_paths_below_and_leaves_no_item_behind(wi, org, path):
    item = fill(wi, org.api)[0]
    wi.update_namespace(org.owner, org.platform, {"path": path})
    assert paths(wi) == ["acme", "acme/Core", "acme/Core/api", "acme/Core/web"]
    assert wi.item_id(org.guest, "acme/platform/api#1") == item
    assert wi.sql("SELECT * FROM wi.move_backlog") == []


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"path": "WEB"}, errors.AlreadyExists),
        ({"path": "acme/api"}, errors.InvalidArgument),
        ({"path": "-api"}, errors.InvalidArgument),
        ({"path": None}, errors.InvalidArgument),
        ({"path": 7}, errors.InvalidArgument),
        ({"kind": "group"}, errors.UnknownKey),
        ({"visibility": "internal"}, errors.NamespaceRule),
    ],
)
def test_a_bad_change_is_refused(wi, org, fields, error):
    with pytest.raises(error):
        wi.update_namespace(org.owner, org.api, fields)


def test_visibility_widens_from_the_top_and_narrows_from_the_bottom(wi, org):
    [item] = fill(wi, org.platform, 1)
    for namespace in (org.acme, org.platform):
        wi.update_namespace(org.owner, namespace, {"visibility": "public"})
    assert wi.get_item(None, item)["id"] == item
    with pytest.raises(errors.NamespaceRule, match="acme/platform"):
        wi.update_namespace(org.owner, org.acme, {"visibility": "internal"})
    wi.update_namespace(org.owner, org.platform, {"items_members_only": True})
    with pytest.raises(errors.NotFound):
        wi.get_item(None, item)
