import pytest

from pywi import errors


def test_a_namespace_stores_the_ids_of_its_ancestors(wi, org):
    stored = wi.value("SELECT traversal_ids FROM wi.namespaces WHERE id = %s", [org.web])

    assert stored == [org.acme, org.platform, org.web]
    assert wi.namespace_id(org.guest, "Acme/PLATFORM/web") == org.web


def test_whoever_creates_a_root_owns_it(wi, org):
    root = wi.create_namespace(org.stranger, "mine")

    wi.set_member(org.stranger, root, org.guest, "guest")
    assert wi.namespace_id(org.guest, "mine") == root
    pytest.raises(errors.NotFound, wi.namespace_id, org.owner, "mine")


def test_bad_paths_and_places_are_refused(wi, org):
    for path, fields, error in [
        ("ACME/Platform", {}, errors.AlreadyExists),
        ("acme/missing/x", {}, errors.NotFound),
        ("acme/platform/api/x", {}, errors.NamespaceRule),
        ("acme/x", {"visibility": "public"}, errors.NamespaceRule),
        ("acme/x", {"visibility": "secret"}, errors.InvalidArgument),
        ("acme/x", {"colour": "red"}, errors.UnknownKey),
        ("acme/" + "x" * 256, {}, errors.LimitExceeded),
        *((bad, {}, errors.InvalidArgument) for bad in (None, "", "a/", "-a", "a b", "é", "..")),
    ]:
        pytest.raises(error, wi.create_namespace, org.owner, path, "group", fields)
    pytest.raises(errors.Forbidden, wi.create_namespace, org.developer, "acme/x")
    pytest.raises(errors.Forbidden, wi.create_namespace, None, "x")
    pytest.raises(errors.NotFound, wi.create_namespace, org.stranger, "acme/x")
    assert wi.value("SELECT count(*) FROM wi.namespaces") == 4


def test_a_group_has_at_most_twenty_ancestors_and_then_a_project(wi, org):
    segments = [f"{level:02}{level * 7919:x}".ljust(255, "x") for level in range(22)]
    for depth in range(1, 22):
        wi.create_namespace(org.system, "/".join(segments[:depth]))
    path = "/".join(segments)

    pytest.raises(errors.LimitExceeded, wi.create_namespace, org.system, path)
    item = wi.create_item(org.system, wi.create_namespace(org.system, path, "project"), "task", "x")
    assert wi.item_id(org.system, path + "#1") == item


def test_a_member_further_down_knows_the_ancestors_but_reads_none_of_their_items(wi, org):
    item = wi.create_item(org.owner, org.acme, "epic", "Plan")
    wi.set_member(org.owner, org.api, org.stranger, "owner")

    assert wi.namespace_id(org.stranger, "acme") == org.acme
    pytest.raises(errors.NotFound, wi.namespace_id, org.stranger, "acme/platform/web")
    pytest.raises(errors.NotFound, wi.get_item, org.stranger, item)
    pytest.raises(errors.Forbidden, wi.create_item, org.stranger, org.acme, "issue", "x")
