import pytest

from pywi import errors
from tests.support.moves import fill, lagging, paths


def test_a_group_moves_within_its_root_with_all_below_it(wi, org):
    division = wi.create_namespace(org.owner, "acme/division")
    wi.move_namespace(org.owner, org.platform, division)
    assert paths(wi)[2:] == [f"acme/division/platform{end}" for end in ["", "/api", "/web"]]
    assert wi.get_namespace(org.guest, org.api)["ancestor_ids"] == [
        org.acme,
        division,
        org.platform,
    ]


def test_a_group_that_becomes_a_root_is_owned_by_whoever_moved_it(wi, org):
    wi.move_namespace(org.owner, org.platform, None)
    assert paths(wi) == ["acme", "platform", "platform/api", "platform/web"]
    assert [(m.user_id, m.role) for m in wi.list_members(org.owner, org.api)] == [
        (org.owner, "owner")
    ]


def test_a_root_moves_under_another(wi, org, globex):
    fill(wi, org.api, 3)
    wi.move_namespace(org.owner, org.acme, globex)
    assert wi.get_namespace(org.guest, org.api)["path"] == "globex/acme/platform/api"
    assert wi.column("SELECT DISTINCT root_namespace_id FROM wi.work_item_counts") == [globex]


def test_access_follows_at_once_while_the_items_lag(wi, org, globex):
    item = fill(wi, org.api)[0]
    wi.set_member(org.owner, globex, org.stranger, "guest")
    wi.move_namespace(org.owner, org.platform, globex)
    assert item in lagging(wi)
    assert wi.get_item(org.stranger, item)["reference"] == "globex/platform/api#1"
    with pytest.raises(errors.NotFound):
        wi.get_item(org.reporter, item)


def test_a_move_to_where_it_is_changes_nothing(wi, org):
    before = wi.sql("SELECT n.xmin, n.* FROM wi.namespaces n ORDER BY id")
    wi.move_namespace(org.owner, org.platform, org.acme)
    wi.move_namespace(org.owner, org.acme, None)
    assert wi.sql("SELECT n.xmin, n.* FROM wi.namespaces n ORDER BY id") == before


def test_every_old_path_and_reference_keeps_resolving(wi, org, globex):
    [item] = fill(wi, org.api, 1)
    wi.move_namespace(org.owner, org.platform, globex)
    wi.update_namespace(org.owner, org.api, {"path": "rest"})
    wi.update_namespace(org.owner, globex, {"path": "initech"})
    for path in ["ACME/platform/api", "globex/platform/api", "globex/platform/rest"]:
        assert wi.namespace_id(org.owner, path) == org.api
        assert wi.item_id(org.owner, f"{path}#1") == item
    with pytest.raises(errors.NotFound):
        wi.namespace_id(org.reporter, "acme/platform/api")


def test_what_is_created_through_an_old_path_is_found_there(wi, org, globex):
    wi.move_namespace(org.owner, org.platform, globex)
    docs = wi.create_namespace(org.owner, "acme/platform/docs")
    assert wi.namespace_id(org.owner, "acme/platform/docs") == docs
    assert wi.namespace_id(org.owner, "globex/platform/docs") == docs


def test_a_namespace_that_takes_an_old_path_wins(wi, org, globex):
    wi.move_namespace(org.owner, org.platform, globex)
    successor = wi.create_namespace(org.owner, "acme/platform")
    assert wi.namespace_id(org.owner, "acme/platform") == successor
    assert wi.namespace_id(org.owner, "acme/platform/api") == org.api


@pytest.mark.parametrize("under", ["acme", "platform"])
def test_a_group_cannot_go_inside_itself(wi, org, under):
    with pytest.raises(errors.NamespaceRule, match='"acme" cannot be put inside itself'):
        wi.move_namespace(org.owner, org.acme, getattr(org, under))


def test_nothing_goes_inside_a_project(wi, org):
    with pytest.raises(errors.NamespaceRule, match="is a project"):
        wi.move_namespace(org.owner, org.web, org.api)


def test_a_path_that_is_taken_in_any_letter_case_is_refused(wi, org, globex):
    wi.create_namespace(org.owner, "globex/PLATFORM")
    wi.create_namespace(org.owner, "Platform")
    with pytest.raises(errors.AlreadyExists, match="globex/platform"):
        wi.move_namespace(org.owner, org.platform, globex)
    with pytest.raises(errors.AlreadyExists, match='"platform"'):
        wi.move_namespace(org.owner, org.platform, None)


def test_a_public_group_cannot_go_under_a_private_one(wi, org):
    public = wi.create_namespace(org.owner, "open", "group", {"visibility": "public"})
    with pytest.raises(errors.NamespaceRule, match="cannot be public"):
        wi.move_namespace(org.owner, public, org.acme)


def test_the_depth_limit_holds_for_the_deepest_group_that_moves(wi, org):
    chain = [wi.create_namespace(org.owner, "/".join("d" * n)) for n in range(1, 21)]
    with pytest.raises(errors.LimitExceeded, match="21 ancestors"):
        wi.move_namespace(org.owner, org.acme, chain[19])
    wi.move_namespace(org.owner, org.acme, chain[18])
    assert len(wi.get_namespace(org.owner, org.api)["ancestor_ids"]) == 21


def test_a_move_needs_owner_here_and_maintainer_there(wi, org, globex):
    with pytest.raises(errors.Forbidden):
        wi.move_namespace(org.maintainer, org.platform, None)
    wi.set_member(org.owner, org.platform, org.stranger, "owner")
    with pytest.raises(errors.NotFound):
        wi.move_namespace(org.stranger, org.platform, globex)
    wi.set_member(org.owner, globex, org.stranger, "developer")
    with pytest.raises(errors.Forbidden):
        wi.move_namespace(org.stranger, org.platform, globex)
    wi.set_member(org.owner, globex, org.stranger, "maintainer")
    wi.move_namespace(org.stranger, org.platform, globex)
    assert "globex/platform/api" in paths(wi)


def test_an_external_owner_cannot_make_a_root(wi, org):
    contractor = wi.create_user(org.system, "contractor", {"external": True})
    wi.set_member(org.owner, org.platform, contractor, "owner")
    with pytest.raises(errors.Forbidden):
        wi.move_namespace(contractor, org.platform, None)


@pytest.mark.parametrize("missing", [None, 0, 10**15])
def test_a_namespace_that_does_not_exist_is_not_found(wi, org, missing):
    with pytest.raises(errors.NotFound):
        wi.move_namespace(org.system, missing, org.acme)
    with pytest.raises(errors.NotFound):
        wi.move_namespace(org.system, org.api, missing or -5)


def test_the_feeds_of_both_places_get_one_resync_that_names_the_mover(wi, org, globex):
    fill(wi, org.api)
    cursors = {top: wi.feed_cursor(org.owner, top) for top in (org.acme, globex, org.api, None)}
    wi.move_namespace(org.owner, org.platform, globex)
    for top, cursor in cursors.items():
        entries = wi.changes(org.owner, top, cursor)
        assert [(entry.action, entry.actor_id) for entry in entries] == [("resync", org.owner)]


def test_an_imported_key_resolves_under_the_group_that_its_project_left(wi, org, globex):
    item, newer = (wi.create_item(org.owner, n, "issue", "Title") for n in (org.api, org.acme))
    give_key = "INSERT INTO wi.work_item_aliases (work_item_id, alias) VALUES (%s, 'AB-12')"
    wi.sql(give_key, [item])
    wi.move_namespace(org.owner, org.api, globex)
    for group in ("acme", "Acme/platform", "globex"):
        assert wi.item_id(org.owner, f"{group}#AB-12") == item
    for actor, group in [(org.guest, "acme"), (org.owner, "acm")]:
        with pytest.raises(errors.NotFound):
            wi.item_id(actor, f"{group}#AB-12")

    wi.sql(give_key, [newer])
    assert wi.item_id(org.owner, "acme#AB-12") == newer
