from pywi.importing.load import import_file
from tests.support.imports import csv_text

HEADER = [
    "Summary",
    "Issue key",
    "Issue id",
    "Issue Type",
    "Status",
    "Reporter",
    "Watchers",
    "Parent",
]
HEADER += ["Outward issue link (Blocks)", "Sprint", "Custom field (Cost)", "Comment"]
ROWS_READ = """
    SELECT relname, seq_tup_read + coalesce((
        SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid))
        FROM pg_index WHERE indrelid = relid
    ), 0)
    FROM pg_stat_xact_user_tables WHERE schemaname = %s
"""


def row(n, edition):
    parent = n // 10 * 10
    return [
        *(f"Item {n}", f"AB-{n}", n, "Epic" if n == parent else "Story", "To Do"),
        *(f"user{n}", f"user{n + 1}", "" if n == parent else parent, f"AB-{n + 2}" * (n % 4 == 1)),
        *(f"Sprint {n // 50}", n + edition, f"1/Jan/24 1:00 PM;user{n};Text {edition}"),
    ]


def test_the_rows_read_for_a_record_do_not_grow_with_the_file(wi, tmp_path):
    """An import cannot wait for ANALYZE, so its plans must be right on nearly empty tables."""
    path = tmp_path / "jira.csv"

    def rows_read(count):
        with wi.connection.transaction(force_rollback=True):
            before = dict(wi.sql(ROWS_READ, [wi.schema]))
            for edition in (1, 2):
                text = csv_text([HEADER, *(row(n, edition) for n in range(10, 10 + count))])
                path.write_text(text)
                import_file(wi, path, "acme/app")
            after = wi.sql(ROWS_READ, [wi.schema])
        return {table: int(read - before[table]) / count for table, read in after}

    large, small = rows_read(160), rows_read(40)
    assert {t: (small[t], large[t]) for t in large if large[t] > 1.5 * small[t] + 5} == {}
