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


def buffers(wi, actor, namespace, after):
    query = "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT * FROM wi.changes(%s, %s, %s, 20)"
    [*_, [explained]] = [wi.value(query, [actor, namespace, after]) for _ in range(2)]
    plan = explained["Plan"]
    return plan["Actual Rows"], plan["Shared Hit Blocks"] + plan["Shared Read Blocks"]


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
