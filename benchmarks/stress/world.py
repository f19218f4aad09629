"""The organisation that a stress run works on, and a cheap, slightly old view of what is in it."""

import random
from collections import defaultdict
from dataclasses import dataclass

from pywi.client import Client

SYSTEM = -1
ROLES = ["guest", "reporter", "developer", "maintainer", "owner"]
WORDS = ["anchor", "basalt", "cobalt", "dynamo", "ember", "fjord", "garnet", "harbor"]
LABELS = ["bug", "feature", "debt", "priority::high", "priority::low"]
MILESTONES = ["v1", "v2", "v3"]
TYPES = [*["issue"] * 7, *["task"] * 3, "epic", "feature", "objective", "key_result", "requirement"]
ROOTS, GROUPS, PROJECTS, USERS = 3, 12, 18, 12

# Says which items were really deleted, without relying on anything that pywi records.
_WITNESS = """
    CREATE TABLE public.deleted_items (id bigint);
    CREATE FUNCTION public.witness() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO public.deleted_items VALUES (OLD.id); RETURN NULL; END';
    CREATE TRIGGER witness AFTER DELETE ON wi.work_items
        FOR EACH ROW EXECUTE FUNCTION public.witness()
"""


def text(rng: random.Random) -> str:
    """Two searchable words, and a token that no other text has."""
    return f"{' '.join(rng.sample(WORDS, 2))} x{rng.getrandbits(48):x}"


def dates(rng: random.Random) -> dict[str, str]:
    return {
        "start_date": f"2026-0{rng.randint(1, 5)}-01",
        "due_date": f"2026-0{rng.randint(6, 9)}-01",
    }


def build(wi: Client, rng: random.Random, items: int) -> None:
    wi.connection.execute(_WITNESS)
    users = [wi.create_user(SYSTEM, f"user{n}", {"external": n == 0}) for n in range(USERS)]
    groups: dict[str, int] = {}
    for n in range(ROOTS):
        root = groups[f"root{n}"] = wi.create_namespace(
            SYSTEM, f"root{n}", "group", {"visibility": "public"}
        )
        wi.create_custom_field(SYSTEM, root, "Cost", "number")
        wi.create_iteration(SYSTEM, root, "Sprint", dates(rng))
        for title in MILESTONES:
            wi.create_milestone(SYSTEM, root, title, dates(rng))
        for title in LABELS[n:]:
            wi.create_label(SYSTEM, root, title)
    for n in range(GROUPS):
        path = f"{rng.choice(list(groups))}/group{n}"
        groups[path] = wi.create_namespace(SYSTEM, path, "group", {"visibility": "public"})
    namespaces = list(groups.values())
    for n in range(PROJECTS):
        fields = {"visibility": rng.choice(["private", "internal", "public"])}
        path = f"{rng.choice(list(groups))}/project{n}"
        namespaces.append(wi.create_namespace(SYSTEM, path, "project", fields))
    for user in users:
        for namespace in rng.sample(namespaces[: ROOTS + GROUPS], 3):
            wi.set_member(SYSTEM, namespace, user, rng.choice(ROLES))

    known = Known.read(wi)
    wi.create_items(SYSTEM, [known.new_item(rng) for _ in range(items)])
    wi.connection.execute("ANALYZE")


@dataclass(frozen=True)
class Known:
    """Ids to aim at. Some are gone by the time they are used, as in any application."""

    users: list[int]
    paths: dict[int, str]
    groups: list[int]
    roots: list[int]
    items: list[int]
    items_by_type: dict[str, list[int]]

    @classmethod
    def read(cls, wi: Client) -> "Known":
        execute = wi.connection.execute
        namespaces = execute(
            "SELECT id, path, kind = 'group', parent_id IS NULL FROM wi.namespaces ORDER BY id"
        ).fetchall()
        by_type = defaultdict(
            list, execute("SELECT type, array_agg(id ORDER BY id) FROM wi.work_items GROUP BY type")
        )
        return cls(
            users=[id for (id,) in execute("SELECT id FROM wi.users ORDER BY id")],
            paths={id: path for id, path, _, _ in namespaces},
            groups=[id for id, _, is_group, _ in namespaces if is_group],
            roots=[id for id, _, _, is_root in namespaces if is_root],
            items=sorted(id for ids in by_type.values() for id in ids),
            items_by_type=by_type,
        )

    def namespace(self, rng: random.Random) -> int:
        return rng.choice(list(self.paths))

    def item(self, rng: random.Random, type: str | None = None) -> int:
        """Half of the picks go to a few items, so that writers really meet."""
        ids = self.items_by_type.get(type or "") or self.items
        return rng.choice(ids[:15] if rng.random() < 0.5 else ids)

    def new_item(self, rng: random.Random) -> dict[str, object]:
        type = rng.choice(TYPES)
        item: dict[str, object] = {
            "namespace_id": rng.choice(self.groups) if type == "epic" else self.namespace(rng),
            "type": type,
            "title": text(rng),
            "description": text(rng),
            "confidential": rng.random() < 0.1,
        }
        if type != "requirement":
            item["labels"] = rng.sample(LABELS, rng.randint(0, 2))
            item["assignees"] = rng.sample(self.users, rng.randint(0, 2))
        if type in ("issue", "task"):
            item |= {"weight": rng.randint(1, 8), "milestone": rng.choice([None, *MILESTONES])}
        return item
