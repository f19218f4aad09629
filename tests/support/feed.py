"""Consumers of the feed, as an application would write them."""

FIELDS = ["title", "state", "confidential", "description", "labels", "assignees", "weight"]


class Follower:
    """Keeps a cursor. It starts at the present, or with `from_start` at the oldest entry."""

    def __init__(self, wi, actor, namespace, page_size=100, from_start=False):
        self.wi, self.actor, self.namespace, self.page_size = wi, actor, namespace, page_size
        self.cursor = None if from_start else wi.feed_cursor(actor, namespace)

    def page(self):
        rows = self.wi.changes(self.actor, self.namespace, self.cursor, self.page_size)
        assert len(rows) <= self.page_size
        if rows:
            self.cursor = rows[-1].cursor
        return rows

    def poll(self):
        return [row for page in iter(self.page, []) for row in page]

    def actions(self):
        return [(row.item_id, row.action) for row in self.poll()]


class Copy(Follower):
    """Builds the items from the feed alone, and lists them again only on a resync."""

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.items = self.truth()

    def page(self):
        rows = super().page()
        for row in rows:
            if row.action == "resync":
                self.items = self.truth()
            elif row.action in ("created", "appeared"):
                self.items[row.item_id] = {field: row.data.get(field) for field in FIELDS}
            elif row.action in ("deleted", "removed"):
                self.items.pop(row.item_id, None)
            elif row.action == "updated" and row.item_id in self.items:
                changed = {key: row.data[key]["to"] for key in FIELDS if key in row.data}
                self.items[row.item_id].update(changed)
        return rows

    def truth(self):
        """What the actor may read of a private tree, by a plain query."""
        rows = self.wi.sql(
            """SELECT w.id, title, state::text, confidential, description, labels,
                      assignee_ids AS assignees, weight
               FROM wi.work_items_wide w, LATERAL (
                   SELECT max(role) AS role FROM wi.members
                   WHERE user_id = %(actor)s AND namespace_id = ANY (w.traversal_ids)) m
               WHERE coalesce(%(top)s::bigint = ANY (w.traversal_ids), true)
                 AND (%(actor)s = -1 OR m.role >= 'reporter' OR m.role = 'guest' AND (
                      NOT confidential OR author_id = %(actor)s OR %(actor)s = ANY (assignee_ids)))
            """,
            {"actor": self.actor, "top": self.namespace},
        )
        return {row.id: {field: getattr(row, field) for field in FIELDS} for row in rows}


def pages(read, *args, **kwargs):
    """Every row of a paged list, read two at a time."""
    rows = []
    while page := read(*args, **kwargs, page_size=2, after=rows[-1].cursor if rows else None):
        assert len(page) <= 2
        rows += page
    return rows
