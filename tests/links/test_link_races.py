import contextlib
import graphlib
import itertools
import random

import pytest

from pywi import errors
from tests.support import blocked, together

SET_TYPE = "UPDATE wi.work_items SET type = %s, status = NULL WHERE id = %s"


def link(source, target, link_type="blocks"):
    return lambda session: session.link_items(-1, source, target, link_type)


def insert(source, target):
    query = "INSERT INTO wi.work_item_links (source_id, target_id, link_type) VALUES (%s, %s, %s)"
    return lambda session: session.sql(query, [source, target, "blocks"])


def retype(item, type_):
    return lambda session: session.sql(SET_TYPE, [type_, item])


def test_a_pair_linked_from_both_ends_at_once_gets_one_link(new_issues, race):
    a, b = new_issues(2)
    race(link(a, b), link(b, a, "relates_to"), "WI006")


@pytest.mark.parametrize("write", [link, insert])
def test_two_links_that_share_no_item_cannot_close_a_cycle(wi, new_issues, race, write):
    a, b, c, d = new_issues(4)
    link(b, c)(wi)
    link(d, a)(wi)
    race(write(a, b), write(c, d), "WI022")


def test_a_snapshot_from_before_a_link_cannot_close_a_cycle(wi, new_issues, connect, isolation):
    a, b, c, d, e, f = new_issues(6)
    for ends in [(b, c), (d, e), (f, a)]:
        link(*ends)(wi)
    late = connect(isolation)
    late.get_item(-1, a)
    link(c, d)(wi)
    link(e, f)(wi)

    with pytest.raises(Exception, match=r"cycle|serialize"):
        link(a, b)(late)
    late.rollback()


def test_two_links_cannot_both_take_the_last_place(wi, new_issues, race):
    hub, a, b, *others = new_issues(102)
    wi.sql(
        """INSERT INTO wi.work_item_links (source_id, target_id, link_type)
           SELECT %s, unnest(%s::bigint[]), 'relates_to'""",
        [hub, others],
    )
    race(link(a, hub), link(hub, b), "WI003")


def test_a_link_and_a_change_of_type_see_each_other(new_issues, race):
    a, b, c, d = new_issues(4)
    race(retype(a, "ticket"), link(a, b), "WI022")
    race(link(c, d), retype(d, "ticket"), "WI022")


def test_both_ends_cannot_change_type_into_a_refused_pair(wi, new, race):
    source, target = new("incident"), new("incident")
    link(source, target)(wi)
    race(retype(source, "objective"), retype(target, "issue"), "WI022")


def test_links_in_unconnected_graphs_do_not_wait_for_each_other(wi, new_issues, connect):
    a, b, c, d = new_issues(4)
    open_transaction = connect("read committed")
    link(a, b)(open_transaction)

    wi.sql("SET lock_timeout = '2s'")
    link(c, d)(wi)
    open_transaction.commit()
    assert wi.value("SELECT count(*) FROM wi.work_item_links") == 2


def test_many_writers_of_one_graph_neither_deadlock_nor_close_a_cycle(wi, new_issues, connect):
    pairs = list(itertools.permutations(new_issues(14), 2))

    def writer(seed, session):
        for source, target in random.Random(seed).sample(pairs, 25):
            with contextlib.suppress(errors.LinkRule, errors.AlreadyExists):
                link(source, target)(session)

    together(*[lambda seed=seed: writer(seed, connect()) for seed in range(6)])

    edges = wi.sql("SELECT source_id, target_id FROM wi.work_item_links")
    order = graphlib.TopologicalSorter()
    for source, target in edges:
        order.add(target, source)
    assert len(list(order.static_order())) == 14


def test_a_link_and_a_new_parent_see_each_other(new, race):
    issue, one, other = new(), new("task"), new("task")
    race(link(issue, one), lambda s: s.set_parent(-1, one, issue), "WI021")
    race(lambda s: s.set_parent(-1, other, issue), link(other, issue), "WI022")


def test_a_conversion_waits_for_a_change_of_the_sources_restrictions(
    wi, org, new, connect, isolation
):
    source, target = new(), new(namespace=wi.create_namespace(-1, "other"))
    link(source, target)(wi)
    maintainer, converter = connect("read committed"), connect(isolation)
    maintainer.delete_link_restriction(-1, org.acme, "issue", "task", "blocks")

    waiting = blocked(converter, converter.convert_item, -1, target, "task")
    maintainer.commit()
    assert waiting.exception().sqlstate == ("WI022" if isolation == "read committed" else "40001")
    converter.rollback()
