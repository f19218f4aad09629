import random

import psycopg
import pytest

from pywi import errors
from tests.support import blocked, together


def create(wi, namespace, count):
    states = ["opened", "opened", "closed"]
    request = {"namespace_id": namespace, "type": "issue", "title": "x"}
    return wi.create_items(-1, [request | {"state": states[n % 3]} for n in range(count)])


def order(wi, root):
    return wi.column(
        """SELECT i.id FROM wi.work_items i JOIN wi.namespaces n ON n.id = i.namespace_id
           WHERE n.root_id = %s ORDER BY i.rank, i.id""",
        [root],
    )


def put(wi, model, item, place):
    model.remove(item)
    wi.rank_item(-1, item, model[place - 1] if place else None)
    model.insert(place, item)


def test_thousands_of_drops_into_one_gap_keep_the_order_and_updated_at(wi, org):
    model = create(wi, org.api, 40) + create(wi, org.web, 40)
    stamps = "SELECT id, updated_at, lock_version FROM wi.work_items ORDER BY id"
    before = wi.sql(stamps)
    for turn in range(2000):
        put(wi, model, model[-1], 20)
        if turn % 50 == 0:
            assert order(wi, org.acme) == model
    assert order(wi, org.acme) == model
    assert wi.sql(stamps) == before
    assert wi.value("SELECT count(*) FROM wi.work_item_events WHERE action = 'updated'") < 2000 * 8


@pytest.mark.parametrize("rank", [None, 0, 2**63 - 1, -(2**63)])
def test_any_drops_follow_a_list_even_from_tied_or_extreme_ranks(wi, org, rank):
    model, chance = create(wi, org.api, 12), random.Random(2)
    wi.sql("UPDATE wi.work_items SET rank = coalesce(%s, rank)", [rank])
    for _ in range(60):
        put(wi, model, chance.choice(model), chance.choice([0, 11, chance.randrange(12)]))
        assert order(wi, org.acme) == model


def test_a_new_item_comes_after_one_that_was_put_last(wi, org):
    model = create(wi, org.api, 3)
    for _ in range(20):
        put(wi, model, model[0], 2)
    model += create(wi, org.web, 1)
    assert order(wi, org.acme) == model


def test_both_roots_keep_their_order_while_items_are_behind_a_move(wi, org):
    other = wi.create_namespace(org.system, "other")
    for namespace in [org.api, org.web, other] * 3:
        create(wi, namespace, 40)
    wi.sql("UPDATE wi.work_items SET rank = id % 40")
    wi.move_namespace(org.system, org.web, other)
    models, chance = {root: order(wi, root) for root in (org.acme, other)}, random.Random(3)
    for turn in range(40):
        model = models[other if turn % 2 else org.acme]
        put(wi, model, chance.choice(model), chance.randrange(len(model)))
        assert {root: order(wi, root) for root in models} == models
    assert wi.sql("SELECT FROM wi.stale_namespaces")


def test_history_names_who_ranked_and_holds_nothing_for_a_drop_in_place(wi, org):
    first, second = create(wi, org.api, 2)
    for _ in range(2):
        wi.rank_item(org.reporter, first, second)
    events = [e for e in wi.item_history(org.guest, first) if e.action != "created"]
    assert [(e.actor_id, list(e.data)) for e in events] == [(org.reporter, ["rank"])]


def test_ranking_needs_reporter_and_a_readable_item_of_the_same_root(wi, org):
    [item] = create(wi, org.api, 1)
    [foreign] = create(wi, wi.create_namespace(org.system, "other"), 1)
    for error, actor, after in [
        (errors.Forbidden, org.guest, None),
        (errors.NotFound, org.stranger, None),
        (errors.NotFound, org.owner, foreign),
        (errors.InvalidArgument, org.system, foreign),
        (errors.InvalidArgument, org.owner, item),
    ]:
        with pytest.raises(error):
            wi.rank_item(actor, item, after)


def test_two_drops_into_one_gap_take_turns(wi, org, connect, isolation):
    a, b, c, d = create(wi, org.api, 4)
    first, second = connect(isolation), connect(isolation)
    first.rank_item(org.system, c, a)
    waiting = blocked(second, second.rank_item, org.system, d, a)
    first.commit()
    if isolation == "read committed":
        waiting.result()
        second.commit()
        assert order(wi, org.acme) == [a, d, c, b]
    else:
        assert isinstance(waiting.exception(), psycopg.errors.SerializationFailure)


def test_ranking_beside_roll_ups_never_deadlocks(wi, org, new, connect):
    epics = [new("epic") for _ in range(2)]
    issues = [new("issue", epics[n % 2]) for n in range(6)]

    def work(session, chance):
        for _ in range(40):
            session.rank_item(org.system, chance.choice(issues), epics[0])
            day = f"2030-01-{chance.randrange(10, 30)}"
            session.update_item(org.system, chance.choice(issues), {"due_date": day})

    together(*(lambda s=connect(), n=n: work(s, random.Random(n)) for n in range(4)))  # noqa: B008
    assert order(wi, org.acme)[0] == epics[0]


def test_pages_neither_skip_nor_repeat_items_that_were_shifted_to_make_room(wi, org):
    model = create(wi, org.api, 8)
    for _ in range(30):
        cursors = {row.id: row.cursor for row in wi.list_items(-1, org.acme, sort="rank")}
        put(wi, model, model[-1], 3)
        for place in (1, 2, 4, 5):
            rest = wi.list_items(-1, org.acme, sort="rank", after=cursors[model[place]])
            assert [row.id for row in rest] == model[place + 1 :]
    assert wi.sql("SELECT FROM wi.respaced_ranks")
