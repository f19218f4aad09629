"""The three published designs, as SQL over the same rows.

Each may use every index that pywi has on work_items, and those of INDEXES. Each is prepared with
its values written in, so it runs the plan made for those very values and pays for no planning. It
is told the scope's path and which kind of member asks, and only checks the membership.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from benchmarks.harness import Bench
from benchmarks.listing.data import GUEST, PARTIAL, REPORTER

INDEXES = """
    CREATE INDEX IF NOT EXISTS rival_path ON wi.work_items (state, traversal_ids)
    INCLUDE (id, namespace_id, created_at, updated_at, closed_at, due_date, start_date, weight,
        rank);
    CREATE INDEX IF NOT EXISTS rival_labels ON wi.work_items USING gin (labels);
    CREATE INDEX IF NOT EXISTS rival_assignees ON wi.work_items USING gin (assignee_ids);
""" + "".join(
    f"""CREATE INDEX IF NOT EXISTS rival_{column} ON wi.work_items
    ({column}, root_namespace_id, state) WHERE {column} IS NOT NULL;"""
    for column in ("author_id", "milestone", "type", "health_status")
)
KEYS = {
    "created": "i.created_at",
    "updated": "i.updated_at",
    "closed": "i.closed_at",
    "title": 'lower(left(i.title, 64) COLLATE "C")',
}
BY_ID = "(i.id + 0)"
NULLABLE = ("due_date", "start_date", "weight")
ROWS = """
    SELECT i.id, (SELECT n.path FROM wi.namespaces n WHERE n.id = i.namespace_id) || '#' || i.iid,
        i.namespace_id, i.iid, i.type, i.title, i.state::text, i.created_at, i.updated_at,
        i.closed_at, i.due_date, i.labels, i.assignee_ids, i.author_id, i.confidential, i.status,
        i.milestone, i.iteration, i.start_date, i.weight, i.health_status::text, i.lock_version,
        i.parent_id, concat(page.key, '.', page.id)
    FROM ({}) page, LATERAL (SELECT * FROM wi.work_items i WHERE i.id = page.id OFFSET 0) i
"""


@dataclass(frozen=True)
class Scope:
    id: int
    above: list[int]
    key: str
    kind: str
    namespaces: int

    @staticmethod
    def at(bench: Bench, path: str) -> "Scope":
        query = """SELECT id, traversal_ids, traversal_key, kind::text,
                       (SELECT count(*) FROM wi.namespaces n WHERE top.id = ANY (n.traversal_ids))
                   FROM wi.namespaces top WHERE path = %s"""
        return Scope(*bench.owner.connection.execute(query, [path]).fetchall()[0])


@dataclass(frozen=True)
class Case:
    """One list: as pywi's arguments, and with the filter also as a rival's condition."""

    scope: Scope
    actor: int = REPORTER
    sort: str = "created_desc"
    size: int = 20
    state: str | None = "opened"
    filter: dict[str, object] = field(default_factory=dict)
    condition: str = "true"
    # The same again, put so that it takes another plan.
    other_conditions: tuple[str, ...] = ()
    after: str | None = None


@dataclass(frozen=True)
class Part:
    """The items of one state that have, or lack, a value for the sort."""

    case: Case
    key: str
    way: str
    where: str

    @property
    def order(self) -> str:
        by_key = f"{self.key} {self.way}"
        return by_key if self.key == BY_ID else f"{by_key}, i.id {self.way}"

    def top(self, scope: str) -> str:
        return f"""SELECT {self.key} AS key, i.id FROM wi.work_items i
            WHERE {scope} AND {self.where} ORDER BY {self.order} LIMIT {self.case.size}"""


def namespaces(case: Case) -> str:
    scope = case.scope
    below = f"n.traversal_key >= '{scope.key}' AND n.traversal_key < '{scope.key[:-1]}0'"
    if case.actor == PARTIAL:
        below += f" AND n.id IN (SELECT namespace_id FROM wi.members WHERE user_id = {PARTIAL})"
    return f"SELECT n.id FROM wi.namespaces n WHERE {below}"


def in_list(part: Part) -> str:
    scope = part.case.scope
    if scope.kind == "project":
        return part.top(f"i.namespace_id = {scope.id}")
    return part.top(f"i.namespace_id IN ({namespaces(part.case)})")


def path_condition(case: Case) -> str:
    above = case.scope.above
    if len(above) == 1:
        scope = f"i.root_namespace_id = {above[0]}"
    else:
        scope = (
            f"i.traversal_ids >= ARRAY{above}::bigint[]"
            f" AND i.traversal_ids < ARRAY{[*above[:-1], above[-1] + 1]}::bigint[]"
        )
    if case.actor == PARTIAL:
        members = f"SELECT namespace_id FROM wi.members WHERE user_id = {PARTIAL}"
        scope += f" AND i.namespace_id IN ({members})"
    return scope


def path_index(part: Part) -> str:
    return part.top(path_condition(part.case))


def keyset_merge(part: Part) -> str:
    """Holds each namespace's first key in arrays, emits the best, and refills that slot."""
    past = "<" if part.way == "DESC" else ">"
    first = f"""SELECT {part.key} AS key, i.id FROM wi.work_items i
        WHERE {part.where} AND {{}} ORDER BY {part.order} LIMIT 1"""
    best = f"""SELECT * FROM unnest(a.keys, a.ids) WITH ORDINALITY u (key, id, slot)
        WHERE u.id IS NOT NULL ORDER BY u.key {part.way}, u.id {part.way} LIMIT 1"""
    after = f"({part.key}, i.id) {past} (m.key, m.id)"
    refill = "i.namespace_id = m.sources[m.slot] AND "
    refill += f"{BY_ID} {past} m.id" if part.key == BY_ID else after
    return f"""
        WITH RECURSIVE m AS (
            SELECT best.*, a.* FROM (
                SELECT array_agg(n.id) AS sources, array_agg(h.key) AS keys, array_agg(h.id) AS ids
                FROM ({namespaces(part.case)}) n,
                    LATERAL ({first.replace("{} ORDER", "i.namespace_id = n.id ORDER")}) h
            ) a, LATERAL ({best}) best
            UNION ALL
            SELECT best.*, a.* FROM m
            LEFT JOIN LATERAL ({first.replace("{} ORDER", refill + " ORDER")}) h ON true,
            LATERAL (
                SELECT m.sources, m.keys[:m.slot - 1] || h.key || m.keys[m.slot + 1:] AS keys,
                    m.ids[:m.slot - 1] || h.id || m.ids[m.slot + 1:] AS ids OFFSET 0
            ) a, LATERAL ({best}) best
        )
        SELECT key, id FROM m LIMIT {part.case.size}"""


DESIGNS: dict[str, Callable[[Part], str]] = {
    "path index": path_index,
    "IN list": in_list,
    "keyset merge": keyset_merge,
}


def access(case: Case) -> str:
    if case.actor == PARTIAL:
        return "true"
    member = f"""EXISTS (SELECT FROM wi.members m WHERE m.user_id = {case.actor}
        AND m.namespace_id = ANY (ARRAY{case.scope.above}::bigint[]) AND m.expires_at > now())"""
    if case.actor != GUEST:
        return member
    involved = f"i.author_id = {GUEST} OR {GUEST} = ANY (i.assignee_ids)"
    return f"{member} AND (NOT i.confidential OR {involved})"


def statement(design: Callable[[Part], str], case: Case) -> str:
    column, _, way = ("rank_asc" if case.sort == "rank" else case.sort).upper().rpartition("_")
    key = KEYS.get(column.lower(), f"i.{column.lower()}")

    def stretch(key: str, has_value: str) -> str:
        where = f"{has_value} AND {case.condition} AND {access(case)}"
        part = Part(case, key, way, where)
        states = [case.state] if case.state else ["opened", "closed"]
        parts = [design(replace(part, where=f"i.state = '{s}' AND {where}")) for s in states]
        if len(parts) == 1:
            return parts[0]
        both = " UNION ALL ".join(f"({sql})" for sql in parts)
        return f"{both} ORDER BY key {way}, id {way} LIMIT {case.size}"

    if column.lower() not in NULLABLE:
        # The closed sorts are of closed items only. Saying so opens their partial indexes.
        return ROWS.format(stretch(key, f"{key} IS NOT NULL"))
    return ROWS.format(
        f"SELECT key::text, id FROM ({stretch(key, f'{key} IS NOT NULL')}) valued UNION ALL"
        f" SELECT NULL, id FROM ({stretch(BY_ID, f'{key} IS NULL')}) rest LIMIT {case.size}"
    )


def statements(case: Case) -> dict[str, str]:
    return {
        name + "'" * number: statement(design, replace(case, condition=condition))
        for number, condition in enumerate((case.condition, *case.other_conditions))
        for name, design in DESIGNS.items()
    }
