import itertools

import pytest

from pywi import errors

ALLOWED = {
    "epic": {"epic", "issue", "ticket", "feature"},
    "feature": {"issue", "ticket"},
    "objective": {"objective", "key_result"},
    "issue": {"task"},
    "incident": {"task"},
    "ticket": {"task"},
    "task": set(),
    "key_result": set(),
}


def parent_of(wi, item):
    return wi.value("SELECT parent_id FROM wi.work_items WHERE id = %s", [item])


def chain(new, length, type_="epic"):
    ids = []
    for _ in range(length):
        ids.append(new(type_, ids[-1] if ids else None))
    return ids


def restrict(wi, root, parent, child, depth=None, cross=False):
    wi.sql(
        """INSERT INTO wi.work_item_hierarchy_restrictions
               (root_namespace_id, parent_type, child_type, maximum_depth, cross_hierarchy_enabled)
           VALUES (%s, %s, %s, %s, %s)""",
        [root, parent, child, depth, cross],
    )


def test_a_parent_is_set_replaced_and_cleared(wi, org, new):
    first, second, issue = new("epic"), new("epic"), new("issue", namespace=org.api)
    for version, parent in enumerate([first, second, None], start=1):
        wi.set_parent(org.reporter, issue, parent)
        wi.set_parent(org.reporter, issue, parent)
        item = wi.get_item(org.guest, issue)
        assert (item["parent_id"], item["lock_version"]) == (parent, version)


def test_the_field_works_on_bulk_create_and_on_update(wi, org, new):
    first, second = new("epic"), new("epic")
    request = {"namespace_id": org.api, "type": "issue", "title": "x"}
    ids = wi.create_items(
        org.reporter, [request | {"parent_id": p} for p in (first, str(second), None)]
    )
    wi.update_item(org.reporter, ids[2], {"parent_id": first, "title": "y"})
    assert [parent_of(wi, id_) for id_ in ids] == [first, second, first]


def test_exactly_the_listed_pairs_of_types_are_allowed(wi, org, new):
    parents = {type_: new(type_) for type_ in ALLOWED}
    for parent, child in itertools.product(ALLOWED, repeat=2):
        if child in ALLOWED[parent]:
            assert parent_of(wi, new(child, parents[parent])) == parents[parent]
        else:
            with pytest.raises(errors.HierarchyRule, match=f'"{parent}" does not allow.*"{child}"'):
                new(child, parents[parent])


def test_a_type_without_the_widget_is_neither_parent_nor_child(wi, org, new):
    restrict(wi, org.acme, "test_case", "issue")
    case = new("test_case")
    with pytest.raises(errors.MissingWidget):
        wi.set_parent(org.system, case, new("epic"))
    with pytest.raises(errors.HierarchyRule, match='"test_case" has no hierarchy widget'):
        new("issue", case)


@pytest.mark.parametrize("type_", ["epic", "objective"])
def test_a_chain_of_one_type_is_at_most_nine_deep(wi, org, new, type_):
    upper, lower = chain(new, 5, type_), chain(new, 5, type_)
    with pytest.raises(errors.HierarchyRule, match="at most 9 deep"):
        wi.set_parent(org.system, lower[0], upper[4])
    wi.set_parent(org.system, lower[0], upper[3])
    with pytest.raises(errors.HierarchyRule, match="at most 9 deep"):
        new(type_, lower[-1])
    new("issue" if type_ == "epic" else "key_result", lower[-1])


def test_a_change_of_type_cannot_join_two_chains_into_one_too_long(wi, org, new):
    restrict(wi, org.acme, "feature", "epic")
    middle = new("feature", chain(new, 5)[-1])
    wi.set_parent(org.system, chain(new, 4)[0], middle)
    with pytest.raises(errors.HierarchyRule, match="at most 9 deep"):
        wi.sql("UPDATE wi.work_items SET type = 'epic' WHERE id = %s", [middle])


def test_a_cycle_is_refused_on_every_path(wi, org, new):
    a, b, c = chain(new, 3)
    x, y = new("epic"), new("epic")
    attempts = [
        lambda: wi.set_parent(org.system, a, a),
        lambda: wi.set_parent(org.system, a, c),
        lambda: wi.update_items(org.system, [{"id": x, "parent_id": y}, {"id": y, "parent_id": x}]),
        lambda: wi.sql("UPDATE wi.work_items SET parent_id = %s WHERE id = %s", [b, a]),
        lambda: wi.sql(
            "UPDATE wi.work_items SET parent_id = %s - id WHERE id IN (%s, %s)", [x + y, x, y]
        ),
        lambda: wi.sql(
            """INSERT INTO wi.work_items (id, parent_id, namespace_id, type, title)
               VALUES (901, 902, %(in)s, 'epic', 'x'), (902, 901, %(in)s, 'epic', 'y')""",
            {"in": org.acme},
        ),
    ]
    for attempt in attempts:
        with pytest.raises(errors.HierarchyRule, match="its own ancestor"):
            attempt()
    assert wi.column("SELECT parent_id FROM wi.work_items ORDER BY id") == [None, a, b, None, None]


def test_a_cycle_through_several_types_is_refused(wi, org, new):
    restrict(wi, org.acme, "task", "epic")
    epic = new("epic")
    with pytest.raises(errors.HierarchyRule, match="its own ancestor"):
        wi.set_parent(org.system, epic, new("task", new("issue", epic)))


def test_one_statement_may_turn_a_chain_upside_down(wi, org, new):
    a, b, c = chain(new, 3)
    new("issue", b, weight=3)
    wi.sql(
        """UPDATE wi.work_items i SET parent_id = v.parent
           FROM (VALUES (%s, %s), (%s, %s), (%s, NULL::bigint)) v (id, parent) WHERE i.id = v.id""",
        [a, b, b, c, c],
    )
    assert [wi.get_item(org.system, id_)["rolled_up_weight"] for id_ in (a, b, c)] == [None, 3, 3]


def test_without_cross_hierarchy_both_stay_in_one_namespace(wi, org, new):
    restrict(wi, org.acme, "issue", "issue")
    parent = new("issue", namespace=org.api)
    child = new("issue", parent, org.api)
    move = "UPDATE wi.work_items SET namespace_id = %s, iid = iid + 50 WHERE id = ANY (%s)"
    for attempt in [
        lambda: new("issue", parent, org.web),
        lambda: wi.sql(move, [org.web, [child]]),
        lambda: wi.sql(move, [org.web, [parent]]),
    ]:
        with pytest.raises(errors.HierarchyRule, match="same namespace"):
            attempt()
    wi.sql(move, [org.web, [parent, child]])


def test_across_roots_the_parents_root_supplies_the_rules(wi, org, new):
    other = wi.create_namespace(org.system, "other")
    restrict(wi, other, "issue", "issue", cross=True)
    new("issue", new("issue", namespace=other))
    with pytest.raises(errors.HierarchyRule, match="does not allow"):
        new("issue", new("issue"), other)


def test_a_chain_across_roots_fits_the_lowest_limit_along_it(wi, org, new):
    other = wi.create_namespace(org.system, "other")
    restrict(wi, other, "epic", "epic", depth=3, cross=True)
    third = new("epic", new("epic", new("epic", namespace=other)))
    with pytest.raises(errors.HierarchyRule, match="at most 3 deep"):
        new("epic", third)


def test_a_confidential_parent_has_only_confidential_children(wi, org, new):
    secret, open_ = new("epic", confidential=True), new("epic")
    child = new("issue", secret, confidential=True)
    new("issue", open_)
    new("issue", open_, confidential=True)
    for attempt in [
        lambda: new("issue", secret),
        lambda: wi.update_item(org.system, child, {"confidential": False}),
        lambda: wi.update_item(org.system, open_, {"confidential": True}),
        lambda: wi.sql("UPDATE wi.work_items SET confidential = true WHERE id = %s", [open_]),
    ]:
        with pytest.raises(errors.HierarchyRule, match="only confidential children"):
            attempt()
    wi.update_item(org.system, child, {"confidential": False, "parent_id": open_})


def test_a_change_of_type_is_checked_against_parent_and_children(wi, org, new):
    epic = new("epic")
    issue = new("issue", epic)
    new("task", issue)
    for type_ in ["incident", "feature"]:
        with pytest.raises(errors.HierarchyRule, match="does not allow"):
            wi.sql("UPDATE wi.work_items SET type = %s WHERE id = %s", [type_, issue])
    wi.sql("UPDATE wi.work_items SET type = 'ticket' WHERE id = %s", [issue])
    assert set(wi.get_item(org.system, epic)["rolled_up_counts"]) == {"ticket", "task"}


def test_linked_items_cannot_become_parent_and_child(wi, org, new):
    epic, blocker, blocked = new("epic"), new("issue"), new("issue")
    wi.link_items(org.system, blocker, epic, "blocks")
    wi.link_items(org.system, epic, blocked, "blocks")
    for issue in (blocker, blocked):
        with pytest.raises(errors.HierarchyRule, match="cannot also be linked"):
            wi.set_parent(org.system, issue, epic)


def test_an_item_has_at_most_5000_children(wi, org, new):
    epic, spare = new("epic"), new("issue")
    wi.sql(
        """INSERT INTO wi.work_items (namespace_id, iid, type, title, parent_id)
           SELECT %s, n, 'issue', 'x', %s FROM generate_series(1, 5000) n""",
        [org.api, epic],
    )
    with pytest.raises(errors.HierarchyRule, match="at most 5000"):
        wi.set_parent(org.system, spare, epic)
    assert wi.get_item(org.guest, epic)["child_count"] == 5000


@pytest.mark.parametrize("plain", [False, True])
def test_deleting_an_item_detaches_its_children(wi, org, new, plain):
    top, middle = chain(new, 2)
    issue = new("issue", middle, weight=2, due_date="2030-01-01")
    task = new("task", issue)
    if plain:
        wi.sql("DELETE FROM wi.work_items WHERE id = %s", [middle])
    else:
        wi.delete_item(org.owner, middle)
    item = wi.get_item(org.system, top)
    assert (item["rolled_up_counts"], item["rolled_up_weight"], item["due_date"]) == (
        {},
        None,
        None,
    )
    assert (parent_of(wi, issue), parent_of(wi, task)) == (None, issue)


def test_one_statement_may_delete_any_part_of_a_tree(wi, org, new):
    ids = chain(new, 7)
    wi.sql("DELETE FROM wi.work_items WHERE id = ANY (%s)", [[ids[0], ids[2], ids[3], ids[6]]])
    assert wi.column("SELECT parent_id FROM wi.work_items ORDER BY id") == [None, None, ids[4]]


def test_setting_a_parent_needs_reporter_and_a_readable_parent(wi, org, new):
    hidden = new("epic", namespace=wi.create_namespace(org.system, "other"))
    epic, issue = new("epic"), wi.create_item(org.guest, org.api, "issue", "Mine")
    with pytest.raises(errors.Forbidden):
        wi.set_parent(org.guest, issue, epic)
    with pytest.raises(errors.NotFound):
        wi.set_parent(org.stranger, issue, epic)
    for parent in (hidden, 999):
        with pytest.raises(errors.NotFound, match=f"^item {parent} not found"):
            wi.set_parent(org.owner, issue, parent)
        with pytest.raises(errors.NotFound, match=f"^item {parent} not found"):
            wi.create_item(org.owner, org.api, "issue", "x", {"parent_id": parent})


def test_a_hidden_parent_is_not_shown_named_or_lost(wi, org, new):
    hidden = new("epic", namespace=wi.create_namespace(org.system, "other"))
    issue = new("issue", hidden)
    assert wi.get_item(org.owner, issue)["parent_id"] is None
    wi.update_item(org.owner, issue, {"parent_id": None})
    assert parent_of(wi, issue) == hidden

    epic = new("epic")
    wi.set_parent(org.system, hidden, epic)
    with pytest.raises(
        errors.HierarchyRule, match=f"^another item cannot be a child of item {epic}"
    ):
        wi.update_item(org.owner, epic, {"confidential": True})


@pytest.mark.parametrize("value", ["one", 1.5, True, [1], {}])
def test_a_parent_id_that_is_no_id_is_refused(wi, org, new, value):
    with pytest.raises(errors.InvalidArgument, match="parent_id must be an id"):
        wi.update_item(org.system, new("issue"), {"parent_id": value})
