"""What a call reads, by the server's own counters, which a busy machine does not change."""

from collections import Counter

ROWS_READ = """
    SELECT c.relname, pg_stat_get_xact_tuples_returned(c.oid)
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = %s AND c.relkind IN ('r', 'i')
"""


def rows_read(wi, call):
    """The rows that the call reads from each table and index. The call is rolled back."""
    with wi.connection.transaction(force_rollback=True):
        # A worker's reads would not be counted.
        wi.sql("SET LOCAL max_parallel_workers_per_gather = 0")
        before = Counter(dict(wi.sql(ROWS_READ, [wi.schema])))
        call()
        return Counter(dict(wi.sql(ROWS_READ, [wi.schema]))) - before
