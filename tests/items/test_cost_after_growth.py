"""Plans are cached while the install is tiny. Then it grows, and nobody analyzes."""

import pytest

pytestmark = pytest.mark.not_on_citus("reads this server's own counters")

TABLES = """
    SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = %s AND c.relkind = 'r'
"""
READ = """
    SELECT c.relname, pg_stat_get_xact_tuples_returned(c.oid),
        pg_stat_get_xact_blocks_fetched(c.oid), pg_stat_get_xact_numscans(c.oid), c.relkind = 'i'
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = %s AND c.relkind IN ('r', 'i')
"""


def heavy_reads(wi, org):
    """Makes each common single-item call, and returns those that read much of a table or index."""
    heavy = {}

    def call(name, *arguments):
        with wi.connection.transaction():
            before = wi.sql(READ, [wi.schema])
            result = wi.call(name, org.owner, *arguments)
            after = {row[0]: row for row in wi.sql(READ, [wi.schema])}
        for relation, *was, is_index in before:
            rows, pages, scans = (b - a for a, b in zip(was, after[relation][1:4], strict=True))
            # Searching an index by a later column returns few rows, but reads every page.
            if rows > 500 or (is_index and scans and pages > 4 * scans + 8):
                heavy[name, relation] = f"{rows} rows, {pages} pages, {scans} scans"
        return result

    epic = call("create_item", org.platform, "epic", "Epic")
    fields = {"labels": ["bug"], "description": "Text", "assignees": [org.developer], "weight": 1}
    item = call("create_item", org.api, "issue", "Title", fields)
    other = call("create_item", org.api, "issue", "Other", {"parent_id": epic})
    task = call("create_item", org.api, "task", "Task", {"parent_id": item})
    call("item_id", "acme/platform/api#1")
    call("update_item", item, {"title": "New", "description": "New", "labels": ["ux"]})
    call("set_parent", item, epic)
    call("update_item", item, {"weight": 3, "due_date": "2030-01-01"})
    call("update_item", task, {"state": "closed"})
    call("reorder_child", item, other)
    call("rank_item", item, other)
    call("link_items", item, other, "blocks")
    call("create_note", item, "Note")
    call("set_reaction", item, "tada")
    call("set_subscription", item, True)
    call("add_todo", item)
    call("log_time", item, 60)
    for reader in ["get_item", "list_children", "list_ancestors", "list_links", "list_notes"]:
        call(reader, item)
    call("get_item", epic)
    call("get_tree", epic)
    call("item_history", item)
    call("unlink_items", item, other)
    call("set_parent", other, None)
    call("convert_item", other, "incident")
    call("move_item", item, org.web)
    call("mark_duplicate", other, item)
    call("promote_item", call("clone_item", item))
    call("delete_item", task)
    return heavy


def grow(wi, org):
    wi.sql("INSERT INTO wi.users (username) SELECT 'user' || n FROM generate_series(1, 1000) n")
    projects = wi.column(
        """INSERT INTO wi.namespaces (parent_id, kind, slug)
           SELECT %s, 'project', 'p' || n FROM generate_series(1, 1000) n RETURNING id""",
        [org.acme],
    )
    request = {"type": "issue", "title": "Title", "labels": ["bug"]}
    wi.create_items(org.system, [{**request, "namespace_id": id_} for id_ in projects])
    ids = wi.create_items(org.system, [{**request, "namespace_id": org.api}] * 2000)
    wi.create_notes(org.system, [{"item_id": id_, "body": "Note"} for id_ in ids])


def analyze_tiny(wi, org):
    wi.create_item(org.system, org.api, "issue", "First")
    wi.sql(f"ANALYZE {', '.join(wi.column(TABLES, [wi.schema]))}")


@pytest.mark.parametrize("analyzed", [True, False])
def test_no_single_item_call_grows_with_the_tables(wi, org, connect, analyzed):
    if analyzed:
        analyze_tiny(wi, org)
    heavy_reads(wi, org)
    grow(connect(), org)

    assert heavy_reads(wi, org) == {}


def test_a_writer_does_not_wait_for_a_table_that_is_being_vacuumed(wi, org, connect):
    analyze_tiny(wi, org)
    vacuum = connect("read committed")
    vacuum.sql("LOCK TABLE wi.work_items IN SHARE UPDATE EXCLUSIVE MODE")
    notices = []
    wi.connection.add_notice_handler(notices.append)
    wi.sql("SET lock_timeout = '1s'")

    request = {"namespace_id": org.api, "type": "issue", "title": "Title"}
    assert len(wi.create_items(org.system, [request] * 300)) == 300
    assert notices == []
