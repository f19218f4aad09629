import random
from collections import Counter

import pytest

from pywi import errors
from tests.support import together
from tests.support.forest import plant, readable
from tests.support.list_model import in_scope, matches, ordered, random_filter, simple_filter
from tests.support.organisation import SYSTEM

GROUPS = {
    "state": lambda item: [item.state],
    "type": lambda item: [item.type],
    "label": lambda item: item.labels or [None],
    "assignee": lambda item: [str(id) for id in item.assignees] or [None],
    "milestone": lambda item: [item.milestone],
}


def test_grouped_counts_and_boards_equal_a_plain_query(wi):
    forest = plant(wi, 5, namespaces=14, items=400)
    rng, compared = forest.rng, 0
    wi.sql("SET TimeZone = 'UTC'")
    for actor in forest.actors:
        seen = readable(wi, actor)
        for group_by, values in GROUPS.items():
            namespace = rng.choice([None, *{item.above[0] for item in seen}])
            filter = rng.choice([simple_filter(rng), random_filter(rng, forest.users)])
            items = [item for item in in_scope(seen, namespace, filter) if matches(item, filter)]
            expected = Counter(value for item in items for value in values(item))

            assert dict(wi.count_items_by(actor, namespace, group_by, filter)) == expected
            for column in wi.board(actor, namespace, group_by, filter, page_size=3):
                cards = [item.id for item in ordered(items, "rank") if column.value in values(item)]
                assert column.total == len(cards)
                assert [card["id"] for card in column.cards] == cards[:3]
                if cards:
                    after = column.cards[-1]["cursor"]
                    more = wi.list_items(actor, namespace, column.filter, "rank", 5, after)
                    assert [row.id for row in more] == cards[3:8]
                    compared += 1
    assert compared > 100


def test_a_status_board_has_every_status_in_order(wi, org):
    for status in ("Done", "To do", "To do", None):
        wi.create_item(org.owner, org.api, "issue", "Card", {"status": status})

    board = [(column.value, column.total) for column in wi.board(org.guest, org.acme)]
    assert board[:4] == [(None, 1), ("To do", 2), ("In progress", 0), ("Done", 1)]
    assert [column.total for column in wi.board(org.guest, org.acme, columns=["done", None])] == [
        1,
        1,
    ]
    with pytest.raises(errors.InvalidArgument, match="unknown status"):
        wi.board(org.guest, org.acme, columns=["Dnoe"])
    with pytest.raises(errors.InvalidArgument, match="group_by"):
        wi.count_items_by(org.guest, org.acme, "title")


def test_a_roots_status_totals_follow_edits_and_renames_and_hide_what_a_guest_may_not_read(wi, org):
    def card(status, **fields):
        return wi.create_item(org.owner, org.api, "issue", "Card", {"status": status, **fields})

    wi.create_status(org.owner, org.acme, "Review", "in_progress")
    moved, _, _ = card("To do"), card("To do"), card(None)
    card("Review", confidential=True)
    card("Review", confidential=True, assignees=[org.guest])
    wi.update_item(org.owner, moved, {"status": "Review"})
    wi.update_status(org.owner, org.acme, "Review", {"name": "Check"})

    for actor, checks in ((org.owner, 3), (org.guest, 2)):
        totals = {"Check": checks, "To do": 1, None: 1}
        assert dict(wi.count_items_by(actor, org.acme, "status")) == totals
        assert wi.count_items(actor, org.acme, {"status_category": "in_progress"}) == checks
        assert wi.count_items(actor, org.acme, {"status": "none"}) == 1


def test_a_guests_count_of_a_label_leaves_out_only_what_is_hidden(wi, org):
    wi.set_member(org.owner, org.web, org.guest, "reporter")
    for place in (org.api, org.web):
        for fields in ({}, {"confidential": True}, {"confidential": True, "author_id": org.guest}):
            wi.create_item(org.system, place, "issue", "Card", {"labels": ["bug"], **fields})
            wi.create_item(org.system, place, "issue", "Other", fields)

    for place, total in ((org.acme, 5), (org.platform, 5), (org.api, 2), (org.web, 3)):
        assert wi.count_items(org.guest, place, {"labels": "bug"}) == total
    assert wi.count_items(org.guest, org.platform, {"confidential": True}) == 6


def test_stored_totals_and_counts_of_one_value_equal_a_plain_query_also_behind_moves(wi):
    forest = plant(wi, 6, namespaces=16, items=400)
    rng, roots = forest.rng, [group.id for group in forest.groups[:3]]
    wi.sql("UPDATE wi.namespaces SET visibility = 'private'")
    guest = wi.create_user(SYSTEM, "guest")
    for root in roots:
        wi.set_member(SYSTEM, root, guest, "guest")
        wi.set_member(SYSTEM, root, forest.users[0], "guest")
    wi.sql("UPDATE wi.work_items SET author_id = %s WHERE id %% 5 = 0", [guest])
    wi.sql(
        "UPDATE wi.work_items SET status = CASE WHEN state = 'closed' THEN 'Done'"
        " WHEN id % 2 = 0 THEN 'To do' ELSE 'In progress' END WHERE id % 3 > 0 AND type <> 'ticket'"
    )
    filters = [
        *({"status": value} for value in ("any", "none", ["Done"], ["To do", "Done"], [])),
        *({"confidential": value} for value in (True, False)),
        {"types": ["task"], "status": ["To do"], "state": "opened"},
        {"labels": ["bug"]},
        {"labels": ["tier::*"], "state": "closed"},
        {"author_id": guest},
    ]

    for group, target in ((None, None), (forest.groups[3], roots[1]), (forest.groups[4], None)):
        if group:
            wi.move_namespace(SYSTEM, group.id, target)
        for actor in (guest, forest.users[0], *rng.sample(forest.users[1:], 3)):
            seen = readable(wi, actor)
            places = sorted({place for item in seen for place in item.above})
            for place in {*roots, *rng.sample(places, min(2, len(places)))} & {*places}:
                for filter in filters:
                    items = [i for i in in_scope(seen, place, filter) if matches(i, filter)]
                    totals = dict(wi.count_items_by(actor, place, "status", filter))
                    assert totals == Counter(item.status for item in items), (actor, place, filter)
                    assert wi.count_items(actor, place, filter) == len(items)


def test_a_label_column_can_be_a_whole_scope(wi, org):
    for labels in (["size::s", "bug"], ["size::l", "bug"], ["size::l"], ["bug"]):
        wi.create_item(org.owner, org.api, "issue", "Card", {"labels": labels})

    for filter, total in (({}, 3), ({"labels": "bug"}, 2)):
        [column] = wi.board(org.owner, org.acme, "label", filter, ["Size::*"])
        assert (column.total, len(column.cards)) == (total, total)


def test_a_column_narrows_the_filters_own_key(wi, org):
    wi.create_item(org.owner, org.api, "issue", "Card", {"labels": ["bug", "ui"]})
    wi.create_item(org.owner, org.api, "issue", "Card", {"labels": ["ui"]})
    deepest = {"not": {"not": {"not": {"not": {"not": {"weight": 1}}}}}}

    board = wi.board(org.owner, org.acme, "label", {"labels": "bug"} | deepest)
    assert [(c.value, c.total, len(c.cards)) for c in board] == [("bug", 1, 1), ("ui", 1, 1)]
    assert board[1].filter["labels"] == ["bug", "ui"]
    board = wi.board(org.owner, org.acme, "state", {"state": "opened"} | deepest)
    assert [(c.value, c.total) for c in board] == [("opened", 2), ("closed", 0)]


def test_writers_in_one_root_do_not_wait_for_each_others_counts(wi, org, connect, isolation):
    wi.create_item(org.owner, org.acme, "issue", "First")
    first, second = connect(isolation), connect("read committed")
    second.sql("SET lock_timeout = '5s'")
    first.create_item(org.owner, org.api, "issue", "Held")
    second.create_item(org.owner, org.web, "issue", "Not held up")
    second.commit()

    assert wi.count_items(org.owner, org.acme) == 2
    first.commit()
    assert wi.count_items(org.owner, org.acme) == 3


def test_counts_do_not_drift_under_eight_writers(wi, org, connect):
    item = {"namespace_id": org.api, "type": "issue", "title": "x"}
    ids = wi.create_items(org.owner, [item] * 40)

    def writer(seed):
        rng, session = random.Random(seed), connect("read committed")
        changes = [{"state": "closed"}, {"state": "opened"}, {"confidential": True}]
        calls = [
            *(lambda id, fields=f: session.update_item(org.owner, id, fields) for f in changes),
            lambda id: session.move_item(org.owner, id, rng.choice([org.api, org.web])),
            lambda id: session.delete_item(org.owner, id),
        ]

        def write():
            for call in rng.choices(calls, [8, 8, 2, 3, 1], k=30):
                try:
                    call(rng.choice(ids))
                    rng.choice([session.commit, session.commit, session.rollback])()
                except errors.NotFound:
                    session.rollback()

        return write

    together(*(writer(seed) for seed in range(8)))

    for actor in (org.owner, org.guest):
        expected = Counter(item.state for item in readable(wi, actor))
        assert dict(wi.count_items_by(actor, org.acme, "state")) == expected
    assert wi.value("SELECT count(*) FROM wi.work_item_counts") <= 8 * 4
