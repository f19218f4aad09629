"""Helpers for tests of items that lag behind a namespace move."""

from tests.support.organisation import SYSTEM

# A smaller subtree catches up inside its move.
TOO_MANY_TO_CATCH_UP = 101


def fill(wi, namespace, count=TOO_MANY_TO_CATCH_UP, **fields):
    """Creates issues, and returns their ids."""
    item = {"namespace_id": namespace, "type": "issue", **fields}
    return wi.create_items(SYSTEM, [{"title": f"Item {n}", **item} for n in range(count)])


def lagging(wi):
    """The ids of the items whose stored path is not the one that the parent pointers give."""
    return wi.column("""
        WITH RECURSIVE tree AS (
            SELECT id, ARRAY[id] AS ids FROM wi.namespaces WHERE parent_id IS NULL
            UNION ALL
            SELECT n.id, ids || n.id FROM tree JOIN wi.namespaces n ON n.parent_id = tree.id
        )
        SELECT i.id FROM wi.work_items i JOIN tree ON tree.id = i.namespace_id
        WHERE i.traversal_ids <> tree.ids OR i.root_namespace_id <> tree.ids[1]
        ORDER BY i.id
    """)


def paths(wi):
    return wi.column("SELECT path FROM wi.namespaces ORDER BY path")
