import pytest

from pywi import errors
from tests.support.forest import plant, readable
from tests.support.list_model import SORTS, ordered
from tests.support.organisation import SYSTEM


def test_every_sort_gives_each_item_once_though_the_cursors_row_is_deleted(wi):
    root = plant(wi, 1, namespaces=12, items=500).groups[0].id
    for zone, sort in zip(["UTC", "Asia/Kolkata", "America/St_Johns"] * 5, SORTS, strict=True):
        expected = [item.id for item in ordered(readable(wi, SYSTEM), sort) if root in item.above]
        found, after = [], None
        while page := wi.list_items(SYSTEM, root, {}, sort, 7, after):
            found, after = found + [row.id for row in page], page[-1].cursor
            wi.sql(f"SET TimeZone = '{zone if len(found) % 2 else 'UTC'}'")
            if len(found) % 21 == 0:
                wi.delete_item(SYSTEM, page[-1].id)
        assert found == expected, sort


def test_a_row_shows_the_items_fields(wi, org):
    fields = {"labels": ["bug"], "assignees": [org.guest], "weight": 3, "confidential": True}
    id = wi.create_item(org.owner, org.api, "task", "Title", fields)

    [row] = wi.list_items(org.guest, org.acme)
    assert (row.id, row.reference, row.type, row.state) == (
        id,
        "acme/platform/api#1",
        "task",
        "opened",
    )
    assert {key: getattr(row, key) for key in fields} == fields


def test_long_titles_sort_by_their_first_64_characters_then_by_id(wi, org):
    titles = ["障" * 1000 + "b", "障" * 1000 + "a", "B", "a", "\U0010ffff" * 70]
    ids = [wi.create_item(org.owner, org.api, "issue", title) for title in titles]

    for sort, order in (("title_asc", [3, 2, 0, 1, 4]), ("title_desc", [4, 1, 0, 2, 3])):
        assert [row.id for row in wi.list_items(org.owner, org.acme, {}, sort)] == [
            ids[n] for n in order
        ]


def test_items_from_outside_this_century_are_listed_in_order(wi, org):
    years = [1, 1970, 1999, 2000, 2100, 2500, 9999]
    item = {"namespace_id": org.api, "type": "issue", "title": "x"}
    ids = wi.create_items(SYSTEM, [item | {"created_at": f"{year:04}-06-01"} for year in years])

    for sort, expected in (("created_asc", ids), ("created_desc", ids[::-1])):
        assert [row.id for row in wi.list_items(org.owner, None, {}, sort)] == expected


def test_a_forged_or_misplaced_cursor_is_refused(wi, org):
    wi.create_item(org.owner, org.api, "issue", "Title")
    [row] = wi.list_items(org.owner, org.acme)
    # The checksum is no secret, so what it covers must be safe to read as well.
    signed = [
        wi.value("SELECT wi._cursor('created_desc', %s)", [place])
        for place in ("1.ff", "1.2278", "1.227822", "1.", "1.abc", "9" * 19 + ".31", "1.7b7d")
    ]

    for cursor in ["", "nonsense", row.cursor[:-2], "0" + row.cursor, "'; --", *signed]:
        with pytest.raises(errors.InvalidCursor):
            wi.list_items(org.owner, org.acme, after=cursor)
    with pytest.raises(errors.InvalidCursor):
        wi.list_items(org.owner, org.acme, {}, "created_asc", after=row.cursor)


def test_a_rank_cursor_does_not_give_away_a_hidden_neighbours_rank(wi, org):
    first = wi.create_item(org.owner, org.api, "issue", "First")
    wi.create_item(org.owner, org.api, "issue", "Hidden", {"confidential": True})
    moved = wi.create_item(org.owner, org.api, "issue", "Halfway to the hidden one")
    wi.rank_item(org.owner, moved, first)
    rank = wi.value("SELECT rank FROM wi.work_items WHERE id = %s", [moved])
    before, row = wi.list_items(org.guest, org.acme, {}, "rank")

    assert not any(form in row.cursor for form in (str(rank), f"{rank:x}", (b"%d" % rank).hex()))
    assert wi.list_items(org.guest, org.acme, {}, "rank", after=before.cursor) == [row]
    # Cursors made for chosen ranks would find it by halving.
    for place in (f"{first}.{(b'%d' % rank).hex()}", f"{first}.{0:016x}.{rank:016x}"):
        forged = wi.value("SELECT wi._cursor('rank', %s)", [place])
        with pytest.raises(errors.InvalidCursor):
            wi.list_items(org.guest, org.acme, {}, "rank", after=forged)


def test_a_small_root_beside_a_large_one_reads_few_buffers(wi, org):
    def fill(namespace, count):
        item = {"namespace_id": namespace, "type": "issue", "title": "word", "labels": ["bug"]}
        wi.create_items(SYSTEM, [item] * count)

    def buffers(filter):
        query = "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT * FROM wi.list_items(-1, %s, %s)"
        for namespace in (org.acme, small) * 7:
            [plan] = wi.value(query, [namespace, filter])
        return plan["Plan"]["Shared Hit Blocks"] + plan["Plan"]["Shared Read Blocks"]

    small = wi.create_namespace(SYSTEM, "small")
    fill(small, 100)
    fill(org.api, 5000)

    for filter in ("{}", '{"labels": "bug"}', '{"search": "word"}'):
        assert buffers(filter) < 300, filter


def test_a_small_roots_items_without_a_value_cost_nothing_of_a_large_one(wi, org):
    large = wi.create_namespace(org.system, "large")
    for namespace, count in ((org.api, 3), (large, 2000)):
        item = {"namespace_id": namespace, "type": "issue", "title": "x"}
        wi.create_items(org.system, [item] * count)
    wi.sql("ANALYZE wi.work_items")
    rows_read = """SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index
        WHERE indrelid = 'wi.work_items'::regclass"""

    with wi.connection.transaction():
        before = wi.value(rows_read)
        for namespace in (org.acme, org.platform, org.api):
            for sort in ("due_date_asc", "weight_desc"):
                assert len(wi.list_items(org.owner, namespace, {}, sort)) == 3
        assert wi.value(rows_read) - before < 500
