import json
import random
import uuid

import pytest

from pywi import errors


def children(wi, actor, parent, page_size=1000):
    ids, after = [], None
    while page := wi.list_children(actor, parent, page_size, after):
        assert len(ids) % page_size == 0, "only the last page may be short"
        ids += [row.id for row in page]
        after = page[-1].cursor
    return ids


def test_children_are_listed_in_the_order_that_they_arrived(wi, org, new):
    early, epic = new("issue"), new("epic")
    request = {"namespace_id": org.api, "type": "issue", "title": "x", "parent_id": epic}
    ids = wi.create_items(org.system, [request] * 15)
    wi.set_parent(org.system, early, epic)
    assert children(wi, org.guest, epic, 7) == [*ids, early]
    first = wi.list_children(org.guest, epic)[0]
    assert (first.reference, first.type, first.state) == ("acme/platform/api#1", "issue", "opened")


def test_pages_are_full_although_children_are_hidden(wi, org, new):
    epic = new("epic")
    ids = [new("issue", epic, confidential=n % 9 != 8) for n in range(50)]
    assert children(wi, org.guest, epic, 2) == ids[8::9]


def test_a_cursors_position_cannot_be_read_or_made_without_the_installs_salt(wi, org, new):
    epic = new("epic")
    for hidden in (True, True, False):
        new("issue", epic, confidential=hidden)
    [row] = wi.list_children(org.guest, epic)
    position = wi.value("SELECT max(position) FROM wi.work_item_children")
    assert str(position) not in row.cursor
    assert f"{position:x}" not in row.cursor

    wi.sql("UPDATE wi.cursor_salt SET salt = %s", [uuid.uuid4()])
    with pytest.raises(errors.InvalidCursor):
        wi.list_children(org.guest, epic, after=row.cursor)


def test_a_page_goes_on_after_its_cursors_row_is_deleted(wi, org, new):
    epic = new("epic")
    ids = [new("issue", epic) for _ in range(4)]
    cursor = wi.list_children(org.guest, epic, 2)[-1].cursor
    wi.delete_item(org.system, ids[1])
    assert [row.id for row in wi.list_children(org.guest, epic, after=cursor)] == ids[2:]
    for parent, after in [(new("epic"), cursor), (epic, cursor + "0"), (epic, "")]:
        with pytest.raises(errors.InvalidCursor):
            wi.list_children(org.guest, parent, after=after)


def test_the_order_of_children_follows_a_list_however_often_one_gap_is_used(wi, org, new):
    epic, chance = new("epic"), random.Random(1)
    model = [new("issue", epic) for _ in range(12)]
    for turn in range(300):
        item = model.pop() if turn < 200 else model.pop(chance.randrange(12))
        place = 3 if turn < 200 else chance.randrange(12)
        wi.reorder_child(org.reporter, item, model[place - 1] if place else None)
        model.insert(place, item)
        assert children(wi, org.system, epic) == model


def test_a_reordering_is_in_the_history_unless_it_changes_nothing(wi, org, new):
    epic = new("epic")
    _, second = new("issue", epic), new("issue", epic)
    for _ in range(2):
        wi.reorder_child(org.reporter, second, None)
    events = [e for e in wi.item_history(org.guest, second) if e.action != "created"]
    assert [(e.action, e.actor_id) for e in events] == [("reordered", org.reporter)]


def test_a_child_is_put_only_after_a_sibling_and_only_by_a_reporter(wi, org, new):
    epic = new("epic")
    child, cousin = new("issue", epic), new("issue", new("epic"))
    for error, actor, item, after in [
        (errors.HierarchyRule, org.owner, child, cousin),
        (errors.HierarchyRule, org.owner, epic, None),
        (errors.InvalidArgument, org.owner, child, child),
        (errors.NotFound, org.owner, child, 999),
        (errors.Forbidden, org.guest, child, None),
        (errors.NotFound, org.stranger, child, None),
    ]:
        with pytest.raises(error):
            wi.reorder_child(actor, item, after)


def test_ancestors_come_nearest_first_and_end_at_a_hidden_one(wi, org, new):
    top = new("epic")
    hidden = new("epic", top, wi.create_namespace(org.system, "other"))
    issue = new("issue", hidden)
    task = new("task", issue)
    assert [row.id for row in wi.list_ancestors(org.system, task)] == [issue, hidden, top]
    assert [row.id for row in wi.list_ancestors(org.owner, task)] == [issue]
    assert wi.list_ancestors(org.owner, top) == []


@pytest.fixture
def tree(wi, org, new):
    epic = new("epic")
    issue = new("issue", epic, org.api, weight=8, due_date="2030-02-01")
    salt = new("issue", epic, org.api, weight=5, confidential=True, health_status="at_risk")
    done = new("task", issue, org.api, weight=1, state="closed")
    todo = new("task", issue, org.api, weight=2)
    wi.reorder_child(org.system, todo, None)
    return epic, issue, todo, done, salt


def test_a_tree_comes_depth_first_with_the_totals_of_what_the_actor_sees(wi, org, tree):
    epic, issue, todo, done, salt = tree

    def shape(actor, depth=None):
        rows = wi.get_tree(actor, epic, depth)
        return [(r.id, r.parent_id, r.depth, r.rolled_up_weight) for r in rows]

    visible = [(issue, epic, 1, 3), (todo, issue, 2, None), (done, issue, 2, None)]
    assert shape(org.reporter) == [(epic, None, 0, 8), *visible, (salt, epic, 1, None)]
    assert shape(org.guest) == [(epic, None, 0, 3), *visible]
    assert shape(org.guest, 0) == [(epic, None, 0, 3)]
    with pytest.raises(errors.InvalidArgument, match="max_depth"):
        shape(org.guest, -1)


def test_the_command_draws_a_tree(wi, org, tree, cli):
    wi.update_item(org.system, tree[2], {"title": "\x1b[2Jtask"})
    assert cli("tree", "acme/platform#1").output.splitlines() == [
        "acme/platform#1 [epic] epic  (open, 1/4 below closed, weight 1/8, due 2030-02-01)",
        "├── acme/platform/api#1 [issue] issue  "
        "(open, 1/2 below closed, weight 1/3, due 2030-02-01)",
        "│   ├── acme/platform/api#4 [task] \\x1b[2Jtask  (open, weight 2)",
        "│   └── acme/platform/api#3 [task] task  (closed, weight 1)",
        "└── acme/platform/api#2 [issue] issue  (open, confidential, weight 5, at risk)",
    ]
    rows = json.loads(cli("tree", "acme/platform#1", "--as=guest", "--depth=1", "--json").output)
    assert [row["id"] for row in rows] == list(tree[:2])
    missing = cli("tree", "acme#7")
    assert missing.exit_code == 1
    assert "not found" in missing.output


def test_pages_neither_skip_nor_repeat_children_that_were_shifted_to_make_room(wi, org, new):
    epic = new("epic")
    model = [new("issue", epic) for _ in range(8)]
    for _ in range(40):
        cursors = {row.id: row.cursor for row in wi.list_children(org.guest, epic)}
        dropped = model.pop()
        wi.reorder_child(org.reporter, dropped, model[2])
        model.insert(3, dropped)
        for place in (1, 2, 4, 5):
            rest = wi.list_children(org.guest, epic, after=cursors[model[place]])
            assert [row.id for row in rest] == model[place + 1 :]
    assert wi.sql("SELECT FROM wi.respaced_ranks")
