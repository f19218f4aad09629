"""Buffers read follow the page, not the log, with fresh statistics and without."""

import pytest

from tests.support.moves import fill

# A backlog is copied from one real event, since creating the items would take much longer.
FLOOD = """
    INSERT INTO wi.work_item_events
        (epoch, place, xid, era, occurred_at, namespace_id, work_item_id, action, data)
    SELECT epoch, place, xid, 1, occurred_at, namespace_id, work_item_id + n, action, data
    FROM wi.work_item_events, generate_series(1000, 31000) n WHERE work_item_id = %s
"""


def measure(wi, call, params=None):
    """The rows that a call returns, and the buffers that it reads."""
    [explained] = wi.value(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT * FROM {call}", params)
    plan = explained["Plan"]
    return plan["Actual Rows"], plan["Shared Hit Blocks"] + plan["Shared Read Blocks"]


def buffers(wi, *arguments):
    wi.changes(*arguments)
    return measure(wi, "wi.changes(%s, %s, %s, 20)", arguments)


@pytest.mark.not_on_citus("buffers are read on the worker")
@pytest.mark.parametrize("analyzed", [False, True])
def test_a_page_costs_the_same_beside_or_inside_a_long_backlog(wi, org, analyzed):
    huge = wi.create_namespace(org.system, "huge")
    projects = [wi.create_namespace(org.system, f"huge/p{n}", "project") for n in range(40)]
    start = {top: wi.feed_cursor(org.system, top) for top in (org.acme, huge, None)}
    wi.sql(FLOOD, fill(wi, projects[0], 1))
    if analyzed:
        wi.sql("ANALYZE wi.work_item_events, wi.namespaces")
    fill(wi, org.api, 5)

    for actor, top, expected in [
        (org.guest, org.acme, 5),
        (org.guest, None, 5),
        (org.system, huge, 20),
        (org.system, None, 20),
    ]:
        rows, read = buffers(wi, actor, top, start[top])
        assert rows == expected
        assert read < 400
    rows, read = buffers(wi, org.system, projects[0], None)
    assert (rows, read < 400) == (20, True)

    for actor, top, size in [(org.guest, org.acme, 5), (org.system, None, 5), (org.guest, None, 9)]:
        wi.list_activity(actor, top, size)
        rows, read = measure(wi, "wi.list_activity(%s, %s, %s)", [actor, top, size])
        assert (rows, read < 400) == (5, True)


@pytest.mark.not_on_citus("buffers are read on the worker")
def test_plans_cached_on_an_empty_log_stay_cheap_when_it_has_grown(wi, org):
    def costs():
        [item] = fill(wi, org.api, 1)
        cursor = wi.feed_cursor(org.guest, org.acme)
        calls = [
            f"wi.update_item(-1, {item}, jsonb_build_object('description', 'Text'))",
            f"wi.delete_note(-1, wi.create_note(-1, {item}, 'Text'))",
            f"wi.item_history({org.guest}, {item})",
            f"wi.changes({org.guest}, {org.acme}, '{cursor}')",
            f"wi.set_member(-1, {org.web}, {org.guest}, 'guest', now() + interval '1 day')",
            f"wi.delete_item(-1, {item})",
        ]
        return [measure(wi, call)[1] for call in calls]

    wi.sql("ANALYZE wi.work_item_events")
    costs()
    before = costs()
    wi.sql(FLOOD, fill(wi, wi.create_namespace(org.system, "huge"), 1))
    assert all(late < early + 80 for early, late in zip(before, costs(), strict=True))
