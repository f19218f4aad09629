"""No writer changes what get_item shows without the feed saying so."""

from tests.support.feed import Follower


def test_every_change_to_an_item_is_announced_and_no_repeat_is(wi, org):
    me = org.owner
    epic = wi.create_item(me, org.acme, "epic", "Epic")
    a, b, c, d = (wi.create_item(me, org.api, "issue", title) for title in "abcd")
    goal = wi.create_item(me, org.api, "key_result", "Goal")
    label = wi.create_label(me, org.acme, "bug")
    milestone = wi.create_milestone(me, org.acme, "Q1")
    wi.create_custom_field(me, org.acme, "Size", "number")
    feed = Follower(wi, me, org.acme)

    def shown():
        items = [wi.get_item(me, id) for id in wi.column("SELECT id FROM wi.work_items")]
        # Totals over other items are theirs to announce.
        return {item["id"]: item for item in items if item["id"] != epic}

    repeatable = [
        ("update_item", a, {"labels": ["bug"], "milestone": "Q1", "description": "Text"}),
        ("update_item", a, {"custom": {"Size": 3}}),
        ("update_item", a, {"status": "In progress"}),
        ("update_item", goal, {"progress": 40}),
        ("bulk_update_items", [b, c], {"weight": 2}),
        ("set_parent", a, epic),
        ("set_parent", b, epic),
        ("reorder_child", b, None),
        ("rank_item", d, None),
        ("update_label", label, {"title": "defect"}),
        ("update_milestone", milestone, {"title": "Spring"}),
        ("convert_item", c, "incident"),
        ("move_item", c, org.web),
        ("mark_duplicate", b, d),
        ("update_type", org.acme, "issue", {"remove_widgets": ["weight"]}),
        ("update_namespace", org.web, {"items_members_only": True}),
        ("move_namespace", org.web, org.acme),
    ]
    once = [
        ("link_items", a, c, "blocks"),
        ("unlink_items", a, c),
        ("link_items", d, c, "blocks"),
        ("create_note", a, "Hello"),
        ("log_time", a, 60),
        ("update_custom_field", org.acme, "Size", {"name": "Points"}),
        ("clone_item", a),
        ("delete_label", label),
        ("delete_milestone", milestone),
        ("delete_item", d),
        ("promote_item", a),
    ]
    for step in repeatable + once:
        name, *arguments = step
        before = shown()
        wi.call(name, me, *arguments)
        after, rows = shown(), feed.poll()
        changed = {id for id in before.keys() | after.keys() if before.get(id) != after.get(id)}
        assert me in {row.actor_id for row in rows}, step
        if "resync" not in {row.action for row in rows}:
            assert changed <= {row.item_id for row in rows}, step
        if step in repeatable:
            wi.call(name, me, *arguments)
            assert feed.poll() == [], step
