"""Every kind of write, each a single call at READ COMMITTED."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import psycopg

from benchmarks.stress.tally import Ledger
from benchmarks.stress.world import (
    GROUPS,
    LABELS,
    MILESTONES,
    PROJECTS,
    ROLES,
    ROOTS,
    SYSTEM,
    USERS,
    Known,
    dates,
    text,
)
from pywi.client import Client

_PAIRS = [
    ("epic", "epic"),
    ("epic", "issue"),
    ("epic", "feature"),
    ("feature", "issue"),
    ("issue", "task"),
    ("objective", "objective"),
    ("objective", "key_result"),
]
_VISIBILITIES = ["private", "internal", "public", "public"]

Write = Callable[["Writer"], None]
WRITES: dict[Write, float] = {}


def weight(share: float) -> Callable[[Write], Write]:
    """Makes a method one of the writes that are drawn, with that relative frequency."""

    def register(write: Write) -> Write:
        WRITES[write] = share
        return write

    return register


@dataclass
class Writer:
    wi: Client
    rng: random.Random
    known: Known
    ledger: Ledger

    def actor(self) -> int:
        return SYSTEM if self.rng.random() < 0.75 else self.user()

    def user(self) -> int:
        return self.rng.choice(self.known.users)

    def item(self, type: str | None = None) -> int:
        return self.known.item(self.rng, type)

    def namespace(self) -> int:
        return self.known.namespace(self.rng)

    def root(self) -> int:
        return self.rng.choice(self.known.roots)

    @weight(6)
    def create_item(self) -> None:
        fields: dict[str, Any] = self.known.new_item(self.rng)
        namespace, type, title = (fields.pop(key) for key in ("namespace_id", "type", "title"))
        parents = [parent for parent, child in _PAIRS if child == type]
        if parents and self.rng.random() < 0.3:
            fields["parent_id"] = self.item(self.rng.choice(parents))
        self.ledger.items.append(self.wi.create_item(self.actor(), namespace, type, title, fields))

    @weight(0.3)
    def create_items(self) -> None:
        items = [self.known.new_item(self.rng) for _ in range(4)]
        self.ledger.items.extend(self.wi.create_items(SYSTEM, items))

    @weight(8)
    def delete_item(self) -> None:
        hot = self.rng.random() < 0.1
        self.wi.delete_item(SYSTEM, self.item() if hot else self.rng.choice(self.known.items))

    @weight(18)
    def edit_text(self) -> None:
        id, key, value = self.item(), self.rng.choice(["title", "description"]), text(self.rng)
        try:
            version = self.wi.update_item(self.actor(), id, {key: value})
        except psycopg.OperationalError:
            self.ledger.unanswered.add((id, key, value))
            raise
        self.ledger.edits.append((id, version, key, value))

    def fields(self) -> dict[str, object]:
        rng = self.rng
        changes: list[dict[str, Any]] = [
            {"state": rng.choice(["opened", "closed"])},
            {"confidential": rng.random() < 0.2},
            {"add_labels": [rng.choice(LABELS)], "remove_labels": [rng.choice(LABELS)]},
            {"assignees": [self.user()]},
            {"milestone": rng.choice([None, *MILESTONES]), "weight": rng.randint(1, 8)},
            {"iteration": rng.choice([None, "Sprint"]), "time_estimate": rng.randint(60, 600)},
            {"status": rng.choice(["To do", "In progress", "Done", "In review"])},
            {"custom": {"Cost": rng.randint(1, 99)}},
            dates(rng),
        ]
        return rng.choice(changes)

    @weight(22)
    def edit_fields(self) -> None:
        item = self.item(self.rng.choice(["issue", "task"]))
        self.wi.update_item(self.actor(), item, self.fields())

    @weight(2)
    def edit_progress(self) -> None:
        fields = {"progress": self.rng.randint(0, 100), "health_status": "at_risk"}
        self.wi.update_item(self.actor(), self.item("key_result"), fields)

    @weight(1.5)
    def bulk_update_items(self) -> None:
        ids = list({self.item("issue") for _ in range(5)})
        self.rng.shuffle(ids)
        self.wi.bulk_update_items(SYSTEM, ids, self.fields())

    @weight(7)
    def set_parent(self) -> None:
        parent, child = (self.item(type) for type in self.rng.choice(_PAIRS))
        self.wi.set_parent(self.actor(), child, parent if self.rng.random() < 0.75 else None)

    @weight(3)
    def link_items(self) -> None:
        link_type = self.rng.choice(["relates_to", "blocks"])
        self.wi.link_items(self.actor(), self.item(), self.item(), link_type)

    @weight(1.5)
    def unlink_items(self) -> None:
        id = self.item()
        links = self.wi.list_links(SYSTEM, id)
        self.wi.unlink_items(SYSTEM, id, self.rng.choice(links).id if links else self.item())

    @weight(2)
    def rank_item(self) -> None:
        id = self.item()
        neighbours = self.wi.list_items(SYSTEM, self.wi.get_item(SYSTEM, id)["namespace_id"])
        self.wi.rank_item(SYSTEM, id, self.rng.choice([None, *(row.id for row in neighbours[:3])]))

    @weight(0.7)
    def reorder_child(self) -> None:
        children = [row.id for row in self.wi.list_children(SYSTEM, self.item("epic"))]
        id, after = self.rng.sample(children, 2) if len(children) > 1 else (self.item(), None)
        self.wi.reorder_child(SYSTEM, id, after)

    @weight(2)
    def move_item(self) -> None:
        self.wi.move_item(self.actor(), self.item(), self.namespace())

    @weight(1)
    def convert_item(self) -> None:
        was, becomes = self.rng.sample(["issue", "task", "feature"], 2)
        self.wi.convert_item(SYSTEM, self.item(was), becomes)

    @weight(0.5)
    def clone_item(self) -> None:
        self.ledger.items.append(self.wi.clone_item(SYSTEM, self.item(), self.namespace()))

    @weight(0.5)
    def mark_duplicate(self) -> None:
        self.wi.mark_duplicate(SYSTEM, self.item("issue"), self.item("issue"))

    @weight(0.2)
    def promote_item(self) -> None:
        self.ledger.items.append(self.wi.promote_item(SYSTEM, self.item("issue")))

    @weight(0.1)
    def configure(self) -> None:
        wi, root, on = self.wi, self.root(), self.rng.random() < 0.7
        switch = {"add_widgets" if on else "remove_widgets": ["weight"]}
        depth = {"maximum_depth": self.rng.randint(5, 9), "cross_hierarchy_enabled": True}
        changes: list[Callable[[], object]] = [
            lambda: wi.create_type(SYSTEM, root, "Story"),
            lambda: wi.update_type(SYSTEM, root, "task", switch),
            lambda: wi.create_status(SYSTEM, root, "In review", "in_progress"),
            lambda: wi.delete_status(SYSTEM, root, "In review"),
            lambda: wi.create_custom_field(SYSTEM, root, "Cost", "number"),
            lambda: wi.delete_custom_field(SYSTEM, root, "Cost", True),
            lambda: wi.set_hierarchy_restriction(SYSTEM, root, "epic", "epic", depth),
            lambda: wi.set_link_restriction(SYSTEM, root, "issue", "requirement"),
        ]
        self.rng.choice(changes)()

    @weight(5)
    def create_note(self) -> None:
        id = self.item()
        self.ledger.notes.append((self.wi.create_note(self.actor(), id, text(self.rng)), id))

    @weight(1)
    def update_or_delete_note(self) -> None:
        note = self.wi.create_note(SYSTEM, self.item(), text(self.rng), {"internal": True})
        self.wi.update_note(SYSTEM, note, text(self.rng))
        self.wi.delete_note(SYSTEM, note)

    @weight(2)
    def set_reaction(self) -> None:
        present = self.rng.random() < 0.6
        self.wi.set_reaction(SYSTEM, self.item(), "rocket", present, user_id=self.user())

    @weight(2)
    def set_subscription(self) -> None:
        subscribed = self.rng.choice([True, False, None])
        self.wi.set_subscription(SYSTEM, self.item(), subscribed, self.user())

    @weight(2)
    def add_or_complete_todo(self) -> None:
        call = self.wi.add_todo if self.rng.random() < 0.6 else self.wi.complete_todos
        call(SYSTEM, self.item(), {"user_id": self.user()})

    @weight(2)
    def log_time(self) -> None:
        self.wi.log_time(self.actor(), self.item("issue"), self.rng.randint(60, 3600))

    @weight(0.5)
    def add_test_report(self) -> None:
        result = self.rng.choice(["passed", "failed"])
        self.wi.add_test_report(self.actor(), self.item("requirement"), result)

    @weight(0.5)
    def cache_description_html(self) -> None:
        item = self.wi.get_item(SYSTEM, self.item())
        self.wi.cache_description_html(SYSTEM, item["id"], item["description"], "<p>Text</p>", 1)

    @weight(0.1)
    def change_label(self) -> None:
        namespace, title = self.namespace(), self.rng.choice(LABELS)
        labels = self.wi.list_labels(SYSTEM, namespace)
        if not labels or self.rng.random() < 0.3:
            self.wi.create_label(SYSTEM, namespace, title)
        elif self.rng.random() < 0.6:
            self.wi.update_label(SYSTEM, self.rng.choice(labels).id, {"title": title})
        else:
            self.wi.delete_label(SYSTEM, self.rng.choice(labels).id)

    @weight(0.1)
    def change_milestone(self) -> None:
        namespace, title = self.namespace(), self.rng.choice(MILESTONES)
        milestones = self.wi.list_milestones(SYSTEM, namespace)
        if len(milestones) < len(MILESTONES):
            self.wi.create_milestone(SYSTEM, namespace, title, dates(self.rng))
        elif self.rng.random() < 0.8:
            self.wi.update_milestone(SYSTEM, self.rng.choice(milestones).id, dates(self.rng))
        else:
            self.wi.delete_milestone(SYSTEM, self.rng.choice(milestones).id)

    @weight(0.05)
    def create_or_delete_user(self) -> None:
        """The first users stay, since readers act as them."""
        if len(self.known.users) > USERS + 1:
            self.wi.delete_user(SYSTEM, self.rng.choice(self.known.users[USERS:]))
        else:
            self.wi.create_user(SYSTEM, f"user{self.rng.getrandbits(32)}")

    @weight(0.3)
    def set_member(self) -> None:
        self.wi.set_member(SYSTEM, self.namespace(), self.user(), self.rng.choice([*ROLES, None]))

    @weight(0.15)
    def create_namespace(self) -> None:
        path = f"{self.known.paths[self.rng.choice(self.known.groups)]}/n{self.rng.getrandbits(32)}"
        fields = {"visibility": self.rng.choice(_VISIBILITIES)}
        self.wi.create_namespace(SYSTEM, path, self.rng.choice(["group", "project"]), fields)

    @weight(0.1)
    def update_namespace(self) -> None:
        changes = [
            {"path": f"n{self.rng.getrandbits(32)}"},
            {"visibility": self.rng.choice(_VISIBILITIES)},
            {"items_members_only": self.rng.random() < 0.2},
        ]
        self.wi.update_namespace(SYSTEM, self.namespace(), self.rng.choice(changes))

    @weight(0.15)
    def delete_namespace(self) -> None:
        """Deletes one that the run made, unless one of the first ones has moved into it."""
        paths = list(self.known.paths.items())
        first = paths[: ROOTS + GROUPS + PROJECTS]
        spare = [
            id
            for id, path in paths[len(first) + 3 :]
            if not any(other.startswith(f"{path}/") for _, other in first)
        ]
        self.wi.delete_namespace(SYSTEM, self.rng.choice(spare or [0]), True)

    @weight(1)
    def track(self) -> None:
        self.wi.track("users_creating_work_items", self.user(), namespace_id=self.namespace())

    def move_namespace(self, mover: int, movers: int) -> None:
        """Each mover has namespaces of its own, so that its last move of one must be the last."""
        candidates = [*self.known.paths, *self.known.groups]
        id = self.rng.choice([id for id in candidates if id % movers == mover])
        few_roots = len(self.known.roots) < ROOTS and id in self.known.groups
        parent = None if few_roots else self.rng.choice(self.known.groups + self.known.roots * 2)
        try:
            self.wi.move_namespace(SYSTEM, id, parent)
        except psycopg.OperationalError:
            if id in self.ledger.parents:
                self.ledger.parents[id].add(parent)
            raise
        self.ledger.parents[id] = {parent}
