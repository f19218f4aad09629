from collections import Counter

from tests.support.reads import ROWS_READ


def test_plans_made_before_any_link_existed_read_no_table_whole(wi, org, new, new_issues):
    def transitions():
        item, other = new("issue", namespace=org.api, labels=["bug"], weight=1), new()
        new("task", namespace=org.api, parent_id=item)
        with wi.connection.transaction():
            before = Counter(dict(wi.sql(ROWS_READ, [wi.schema])))
            wi.link_items(org.owner, other, item, "blocks")
            wi.convert_item(org.owner, item, "incident")
            wi.convert_item(org.owner, item, "issue")
            wi.move_item(org.owner, item, org.web)
            wi.mark_duplicate(org.owner, wi.clone_item(org.owner, item), item)
            wi.promote_item(org.owner, item)
            wi.get_item(org.owner, item)
            return Counter(dict(wi.sql(ROWS_READ, [wi.schema]))) - before

    wi.sql("ANALYZE wi.work_item_links, wi.work_item_transitions")
    transitions()
    ids = new_issues(1500)
    wi.sql(
        """INSERT INTO wi.work_item_links (source_id, target_id, link_type)
           SELECT unnest(%s::bigint[]), unnest(%s::bigint[]), 'blocks'""",
        [ids[:-1], ids[1:]],
    )

    assert {name: rows for name, rows in transitions().items() if rows >= 1400} == {}
