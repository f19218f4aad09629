import pytest

from pywi import errors
from tests.support.moves import catch_up, fill, paths


def test_an_empty_namespace_is_deleted_and_its_path_is_free(wi, org):
    wi.delete_namespace(org.owner, org.web)
    assert "acme/platform/web" not in paths(wi)
    assert wi.create_namespace(org.owner, "acme/platform/web") != org.web


@pytest.mark.parametrize("recursive", [False, None])
def test_one_that_holds_anything_is_refused_unless_recursive(wi, org, recursive):
    fill(wi, org.api, 1)
    for namespace in (org.api, org.acme):
        with pytest.raises(errors.InUse, match="is not empty"):
            wi.delete_namespace(org.owner, namespace, recursive)


def test_deleting_needs_owner(wi, org):
    with pytest.raises(errors.Forbidden):
        wi.delete_namespace(org.maintainer, org.web)
    with pytest.raises(errors.NotFound):
        wi.delete_namespace(org.stranger, org.web)


def test_items_outside_lose_their_links_into_the_subtree(wi, org):
    inside, kept, other = fill(wi, org.api, 1) + fill(wi, org.acme, 2)
    wi.link_items(org.owner, inside, kept, "blocks")
    wi.link_items(org.owner, kept, other)
    wi.delete_namespace(org.owner, org.platform, True)
    assert wi.column("SELECT id FROM wi.work_items ORDER BY id") == [kept, other]
    assert wi.sql("SELECT source_id, target_id FROM wi.work_item_links") == [(kept, other)]


def test_a_deleted_root_leaves_the_items_that_moved_out_and_are_still_stored_under_it(wi, org):
    items = fill(wi, org.api, description="Text")
    fill(wi, org.acme, 2)
    wi.move_namespace(org.owner, org.platform, None)
    wi.delete_namespace(org.owner, org.acme, True)
    assert wi.verify() == []
    assert wi.get_item(org.owner, items[0])["description"] == "Text"
    catch_up(wi)
    assert wi.column("SELECT DISTINCT root_namespace_id FROM wi.work_item_counts") == [org.platform]
