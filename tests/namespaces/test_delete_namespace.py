import pytest

from pywi import errors
from tests.support.maintenance import catch_up
from tests.support.moves import fill, paths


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


def test_items_outside_lose_their_parents_and_children_and_their_roll_ups_follow(wi, org):
    top = wi.create_item(org.owner, org.acme, "epic", "Top")
    middle = wi.create_item(org.owner, org.platform, "epic", "Middle", {"parent_id": top})
    [orphan] = fill(wi, org.acme, 1, parent_id=middle, weight=5)
    fill(wi, org.api, 2, parent_id=top, weight=3, due_date="2026-12-31")
    fill(wi, org.acme, 1, parent_id=top, weight=1, due_date="2026-01-31")
    wi.delete_namespace(org.owner, org.platform, True)
    shown = wi.get_item(org.owner, top)
    assert (shown["child_count"], shown["rolled_up_weight"]) == (1, 1)
    assert shown["due_date"] == "2026-01-31"
    assert wi.get_item(org.owner, orphan)["parent_id"] is None


def test_a_deleted_root_leaves_nothing_of_its_own_in_any_table(wi, org):
    item = wi.create_item(org.reporter, org.api, "issue", "Secret", {"labels": ["secret"]})
    wi.create_note(org.reporter, item, "Secret")
    wi.create_milestone(org.owner, org.acme, "Secret")
    wi.create_item(org.reporter, org.web, "task", "Secret", {"parent_id": item})
    wi.update_namespace(org.owner, org.api, {"path": "secret"})
    wi.update_namespace(org.owner, org.api, {"path": "api"})
    catch_up(wi)
    wi.create_item(org.reporter, org.api, "issue", "Secret, and not yet counted")
    wi.delete_namespace(org.owner, org.acme, True)
    catch_up(wi)

    for table in wi.column("SELECT tablename FROM pg_tables WHERE schemaname = %s", [wi.schema]):
        traces = f"""SELECT count(*) FROM wi.{table} t, to_jsonb(t) row
            WHERE row::text ~* 'secret' OR %s IN (row -> 'root_id', row -> 'root_namespace_id')"""
        assert (table, wi.value(traces, [str(org.acme)])) == (table, 0)


def test_a_follower_of_the_feed_is_told_to_list_again(wi, org):
    fill(wi, org.api, 2)
    cursor = wi.feed_cursor(org.guest, org.acme)
    wi.delete_namespace(org.owner, org.api, True)
    assert "resync" in [entry.action for entry in wi.changes(org.guest, org.acme, cursor)]
