"""Readers. Each compares an answer with plain queries over base data, in the same snapshot."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from benchmarks.stress.world import LABELS, MILESTONES, SYSTEM, USERS, WORDS, Known
from pywi import errors
from pywi.client import Client

# Goes by parent pointers and memberships alone: no stored path, count or search vector.
_READABLE = """
    WITH RECURSIVE tree AS (
        SELECT n.id, n.slug AS path, ARRAY[n.id] AS ids, n.visibility, n.items_members_only
        FROM wi.namespaces n WHERE n.parent_id IS NULL
        UNION ALL
        SELECT n.id, t.path || '/' || n.slug, t.ids || n.id, n.visibility, n.items_members_only
        FROM tree t JOIN wi.namespaces n ON n.parent_id = t.id
    ), scope AS MATERIALIZED (
        SELECT t.*, CASE WHEN %(actor)s::bigint = -1 THEN 'owner' ELSE (
            SELECT max(m.role) FROM wi.members m
            WHERE m.user_id = %(actor)s::bigint AND m.namespace_id = ANY (t.ids)) END AS role
        FROM tree t WHERE %(top)s::bigint IS NULL OR %(top)s::bigint = ANY (t.ids)
    ), readable AS (
        SELECT i.*, s.path || '#' || i.iid AS reference
        FROM scope s JOIN wi.work_items i ON i.namespace_id = s.id
        WHERE (s.role IS NOT NULL OR NOT s.items_members_only AND (s.visibility = 'public'
                OR s.visibility = 'internal' AND EXISTS (
                    SELECT FROM wi.users u WHERE u.id = %(actor)s::bigint AND NOT u.external)))
            AND (NOT i.confidential OR s.role >= 'reporter'
                OR %(actor)s::bigint = ANY (i.assignee_ids || i.author_id))
    )
"""
_CONDITIONS = {
    "state": "i.state::text = %(state)s",
    "types": "i.type = ANY (%(types)s)",
    "labels": "i.labels @> %(labels)s::text[]",
    "assignees": "i.assignee_ids @> %(assignees)s::bigint[]",
    "milestone": "i.milestone = %(milestone)s",
    "search": """(strpos(i.title, %(search)s) > 0 OR i.id IN (
        SELECT d.work_item_id FROM wi.work_item_descriptions d
        WHERE strpos(d.description, %(search)s) > 0))""",
}
_SORTS = {
    "created_desc": "i.created_at DESC, i.id DESC",
    "updated_desc": "i.updated_at DESC, i.id DESC",
    "created_asc": "i.created_at, i.id",
    "due_date_asc": "i.due_date NULLS LAST, i.id",
    "weight_desc": "i.weight DESC NULLS LAST, i.id DESC",
}
_PAGE = 20


class WrongRead(Exception):
    pass


def _expect(found: object, expected: object, *question: object) -> None:
    if found != expected:
        raise WrongRead(f"{question} gave {found}, not {expected}")


@dataclass
class Reader:
    wi: Client
    rng: random.Random
    known: Known

    def check_list(self, search: bool = False) -> None:
        actor, top, filter = self._question(search)
        sort = self.rng.choice(list(_SORTS))
        rows = self.wi.list_items(actor, top, filter, sort, _PAGE)
        if len(rows) == _PAGE:
            rows += self.wi.list_items(actor, top, filter, sort, _PAGE, rows[-1].cursor)
        ending = f"ORDER BY {_SORTS[sort]} LIMIT {2 * _PAGE}"
        expected = self.plain("i.id, i.reference", actor, top, filter, ending)
        _expect([(row.id, row.reference) for row in rows], expected, actor, top, filter, sort)

    def check_search(self) -> None:
        self.check_list(search=True)

    def check_count(self) -> None:
        actor, top, filter = self._question(search=self.rng.random() < 0.2)
        [(expected,)] = self.plain("count(*)", actor, top, filter)
        _expect(self.wi.count_items(actor, top, filter), expected, actor, top, filter)

    def check_item(self) -> None:
        actor, id = self.actor(), self.known.item(self.rng)
        columns = """i.reference, i.title,
            (SELECT d.description FROM wi.work_item_descriptions d WHERE d.work_item_id = i.id)"""
        expected = self.plain(columns, actor, None, {"id": id})
        try:
            item = self.wi.get_item(actor, id)
        except errors.NotFound:
            _expect([], expected, actor, id)
        else:
            _expect([(item["reference"], item["title"], item["description"])], expected, actor, id)
            _expect(self.wi.item_id(actor, item["reference"]), id, actor, item["reference"])

    def check_rollups(self) -> None:
        id = self.known.item(self.rng, self.rng.choice(["epic", "issue"]))
        found = self.wi.get_rollups(SYSTEM, id).get("rolled_up_counts", {})
        expected = self.wi.connection.execute(
            """WITH RECURSIVE below AS (
                SELECT i.id, i.type, i.state FROM wi.work_items i WHERE i.parent_id = %s
                UNION ALL
                SELECT i.id, i.type, i.state FROM below b JOIN wi.work_items i ON i.parent_id = b.id
            )
            SELECT type, ARRAY[count(*), count(*) FILTER (WHERE state = 'closed')]
            FROM below GROUP BY type""",
            [id],
        )
        _expect({type: [n["all"], n["closed"]] for type, n in found.items()}, dict(expected), id)

    def actor(self) -> int | None:
        return self.rng.choice([SYSTEM, SYSTEM, None, *self.known.users[:USERS]])

    def _question(self, search: bool) -> tuple[int | None, int | None, dict[str, Any]]:
        rng, known = self.rng, self.known
        top = rng.choice([None, *known.roots * 4, *known.groups, known.namespace(rng)])
        choices = {
            "state": rng.choice(["opened", "closed"]),
            "types": rng.sample(["issue", "task", "epic"], 2),
            "labels": [rng.choice(LABELS)],
            "assignees": [rng.choice(known.users)],
            "milestone": rng.choice(MILESTONES),
        }
        filter = dict(rng.sample(list(choices.items()), rng.choice([0, 0, 1, 1, 2])))
        if search:
            filter["search"] = rng.choice(WORDS)
        return self.actor(), top, filter

    def plain(
        self, columns: str, actor: int | None, top: int | None, filter: Any, ending: str = ""
    ) -> list[Any]:
        conditions = [_CONDITIONS.get(key, f"i.{key} = %({key})s") for key in filter] or ["true"]
        query = f"{_READABLE} SELECT {columns} FROM readable i WHERE {' AND '.join(conditions)}"
        parameters = {"actor": actor, "top": top, **filter}
        return self.wi.connection.execute(f"{query} {ending}", parameters).fetchall()


@dataclass
class Mirror:
    """The titles that one actor sees in one group, kept from the feed alone."""

    actor: int | None = None
    top: int | None = None
    cursor: str | None = None
    titles: dict[int, str | None] = field(default_factory=dict)

    def check_feed(self, reader: Reader) -> None:
        cursor, self.cursor = self.cursor, None
        if cursor is None or reader.rng.random() < 0.02:
            self.actor, self.top, cursor = (
                reader.actor(),
                reader.rng.choice(reader.known.roots),
                None,
            )
        expected = dict(reader.plain("i.id, i.title", self.actor, self.top, {}))
        if cursor is None:
            cursor, self.titles = reader.wi.feed_cursor(self.actor, self.top), expected
        titles, relist, seen = dict(self.titles), False, []
        while entries := reader.wi.changes(self.actor, self.top, cursor, 1000):
            cursor = entries[-1].cursor
            seen += entries
            for entry in entries:
                if entry.action == "resync":
                    relist = True
                elif entry.action in ("deleted", "removed"):
                    titles.pop(entry.item_id, None)
                elif entry.item_id not in titles:
                    titles[entry.item_id] = expected.get(entry.item_id)
                elif entry.action == "updated" and "title" in entry.data:
                    titles[entry.item_id] = entry.data["title"]["to"]
        if not relist:
            wrong = {id for id, _ in titles.items() ^ expected.items()}
            causes = [(e.item_id, e.action, e.data) for e in seen if e.item_id in wrong]
            _expect(wrong, set(), self.actor, self.top, causes)
        self.cursor, self.titles = cursor, expected


CHECKS: dict[Callable[[Reader], None], float] = {
    Reader.check_list: 4,
    Reader.check_count: 3,
    Reader.check_search: 1,
    Reader.check_item: 2,
    Reader.check_rollups: 1,
}
