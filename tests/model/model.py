"""The rules for work items, written out plainly and checked by brute force. It knows no SQL."""

import graphlib
import itertools
from collections import Counter
from dataclasses import dataclass, field

PLANNING = "assignees labels milestone"
WIDGETS = {
    "issue": f"{PLANNING} start_and_due_date health_status weight status time_tracking",
    "task": f"{PLANNING} start_and_due_date weight status time_tracking",
    "incident": f"{PLANNING} time_tracking",
    "ticket": f"{PLANNING} start_and_due_date health_status weight time_tracking",
    "epic": f"{PLANNING} start_and_due_date health_status weight time_tracking",
    "feature": f"{PLANNING} start_and_due_date health_status weight time_tracking",
    "objective": f"{PLANNING} health_status progress",
    "key_result": "assignees labels start_and_due_date health_status progress",
    "requirement": "test_reports time_tracking",
}
CONTAINERS = {"epic", "feature"}
# (parent, child): whether they may be in different namespaces.
HIERARCHY = dict.fromkeys(
    [
        *itertools.product(["epic"], ["epic", "issue", "ticket", "feature"]),
        *itertools.product(["feature"], ["issue", "ticket"]),
        *itertools.product(["objective"], ["objective", "key_result"]),
        *itertools.product(["issue", "incident", "ticket"], ["task"]),
    ],
    True,
)
WORK, GOALS = ["epic", "feature", "issue", "task", "incident"], ["objective", "key_result"]
LINKS = {
    *itertools.product(WORK + GOALS, WORK + GOALS, ["relates_to"]),
    *itertools.product(WORK, WORK + GOALS, ["blocks"]),
    *itertools.product(GOALS, [*GOALS, "incident"], ["blocks"]),
}
STATES = {"To do": "opened", "In progress": "opened", "Done": "closed", "Duplicate": "closed"}
BLANK = {
    "assignees": [],
    "labels": [],
    "milestone": None,
    "due_date": None,
    "health_status": None,
    "weight": None,
    "status": None,
    "progress": None,
    "custom": {},
}


class Refused(Exception):
    pass


def require(condition):
    if not condition:
        raise Refused


@dataclass
class Item:
    type: str
    namespace: str
    references: list = field(default_factory=list)
    state: str = "opened"
    confidential: bool = False
    parent_id: int | None = None
    duplicated_to_id: int | None = None
    promoted_to_epic_id: int | None = None
    # Hidden values stay here too; Model.holds says which ones count.
    values: dict = field(default_factory=lambda: dict(BLANK))
    notes: list = field(default_factory=list)
    reactions: set = field(default_factory=set)
    seconds: int = 0


class Model:
    """Two roots with the same configuration. The milestone "local" is defined in project q only."""

    def __init__(self):
        self.parents = {"a": None, "b": None, "g": "a", "p": "g", "q": "a", "r": "b"}
        self.projects = {"p", "q", "r"}
        self.milestones = {"v1": "2026-06-01", "local": "2026-09-01"}
        self.widgets = {type_: set(names.split()) for type_, names in WIDGETS.items()}
        self.hierarchy, self.link_rules = dict(HIERARCHY), set(LINKS)
        self.items, self.links, self.numbers = {}, {}, Counter()
        self.guest_role = "guest"

    def path(self, namespace):
        parent = self.parents[namespace]
        return f"{self.path(parent)}/{namespace}" if parent else namespace

    def holds(self, item, name):
        if name == "custom":
            return item.type == "issue"
        if name == "weight" and item.type in CONTAINERS:
            return False
        return {"due_date": "start_and_due_date"}.get(name, name) in self.widgets[item.type]

    def value(self, item, name):
        return item.values[name] if self.holds(item, name) else BLANK[name]

    def children(self, id_):
        return [child for child, item in self.items.items() if item.parent_id == id_]

    def descendants(self, id_):
        return [d for child in self.children(id_) for d in [child, *self.descendants(child)]]

    def linked(self, one, other):
        return (one, other) in self.links or (other, one) in self.links

    # Writers. Each may raise Refused, and is followed by settle().

    def place(self, item, namespace):
        self.numbers[namespace] += 1
        item.namespace = namespace
        item.references.append((namespace, self.numbers[namespace]))

    def create(self, id_, type_, namespace, fields):
        self.items[id_] = Item(type_, namespace)
        self.place(self.items[id_], namespace)
        self.update(id_, fields)

    def update(self, id_, fields):
        item = self.items[id_]
        for name, value in fields.items():
            if name not in BLANK:
                require(name != "parent_id" or item.type != "requirement")
                setattr(item, name, value)
                continue
            require(self.holds(item, name) or (name == "weight" and self.may_clear(item, value)))
            require(value != "local" or item.namespace == "q")
            if self.holds(item, name):
                item.values[name] = value
        if fields.get("status"):
            require(fields.get("state") in (None, STATES[fields["status"]]))
            item.state = STATES[fields["status"]]

    def may_clear(self, item, weight):
        return weight is None and "weight" in self.widgets[item.type]

    def delete(self, id_):
        del self.items[id_]
        self.links = {pair: kind for pair, kind in self.links.items() if id_ not in pair}
        for item, name in itertools.product(
            self.items.values(), ["parent_id", "duplicated_to_id", "promoted_to_epic_id"]
        ):
            if getattr(item, name) == id_:
                setattr(item, name, None)

    def delete_label(self, title):
        for item in self.items.values():
            item.values["labels"] = [label for label in item.values["labels"] if label != title]

    def link(self, source, target, link_type):
        require(source != target and not self.linked(source, target))
        self.links[source, target] = link_type

    def unlink(self, one, other):
        self.links.pop((one, other), None)
        self.links.pop((other, one), None)

    def convert(self, id_, type_):
        self.items[id_].type = type_

    def move(self, id_, namespace):
        level = [id_]
        while level := [i for i in level if self.items[i].namespace != namespace]:
            for moving in level:
                self.place(self.items[moving], namespace)
            level = [c for parent in level for c in self.children(parent) if self.follows(c)]
            level.sort(key=lambda c: self.order_of(self.items[c]))

    def order_of(self, item):
        namespace, number = item.references[-1]
        return list(self.parents).index(namespace), number

    def follows(self, id_):
        item = self.items[id_]
        return item.type == "task" or not self.hierarchy[self.items[item.parent_id].type, item.type]

    def copy(self, id_, source_id, type_, namespace):
        source = self.items[source_id]
        self.create(id_, type_, namespace, {"confidential": source.confidential})
        item = self.items[id_]
        for name in BLANK.keys() - {"status", "progress"}:
            if self.holds(item, name):
                item.values[name] = self.value(source, name)
        if parent := self.items.get(source.parent_id):
            cross = self.hierarchy.get((parent.type, type_))
            if cross or (cross is False and parent.namespace == namespace):
                item.parent_id = source.parent_id

    def promote(self, epic_id, id_):
        item = self.items[id_]
        require(item.type == "issue" and item.promoted_to_epic_id is None)
        group = self.parents[item.namespace] if item.namespace in self.projects else item.namespace
        self.copy(epic_id, id_, "epic", group)
        item.state, item.promoted_to_epic_id = "closed", epic_id

    def mark_duplicate(self, id_, original_id):
        item, original, along = self.items[id_], self.items[original_id], original_id
        while along is not None:
            require(along != id_)
            along = self.items[along].duplicated_to_id
        if item.duplicated_to_id == original_id:
            return
        item.state, item.duplicated_to_id = "closed", original_id
        if self.holds(item, "status"):
            item.values["status"] = "Duplicate"
        if (item.type, original.type, "relates_to") in self.link_rules and not (
            self.linked(id_, original_id)
            or item.parent_id == original_id
            or original.parent_id == id_
        ):
            self.link(id_, original_id, "relates_to")

    def settle(self):
        """Derives what follows from a change, and refuses a state that breaks a rule."""
        for item in self.items.values():
            require(item.type != "epic" or item.namespace not in self.projects)
            if item.state == "opened":
                item.duplicated_to_id = None
            if self.value(item, "milestone") == "local" and item.namespace != "q":
                item.values["milestone"] = None
            if STATES.get(self.value(item, "status"), item.state) != item.state:
                item.values["status"] = "Done" if item.state == "closed" else "To do"

        pairs = [(item.parent_id, id_) for id_, item in self.items.items() if item.parent_id]
        require(is_acyclic(pairs))
        for parent_id, id_ in pairs:
            parent, item = self.items[parent_id], self.items[id_]
            require((parent.type, item.type) in self.hierarchy)
            require(self.hierarchy[parent.type, item.type] or parent.namespace == item.namespace)
            require(item.confidential or not parent.confidential)
            require(not self.linked(parent_id, id_) and self.chain(id_) <= 9)

        require(is_acyclic([pair for pair, kind in self.links.items() if kind == "blocks"]))
        for (source, target), kind in self.links.items():
            require((self.items[source].type, self.items[target].type, kind) in self.link_rules)

    def chain(self, id_):
        item = self.items[id_]
        same = item.parent_id and self.items[item.parent_id].type == item.type
        return 1 + (self.chain(item.parent_id) if same else 0)

    # What a reader should see.

    def guest_reads(self, id_):
        """The guest is the only user who is ever assigned, and writes nothing."""
        item = self.items[id_]
        trusted = self.guest_role == "reporter" or self.value(item, "assignees")
        return self.guest_role and (trusted or not item.confidential)

    def due_date(self, id_):
        item = self.items[id_]
        own = self.value(item, "due_date")
        if own or item.type not in CONTAINERS or not self.holds(item, "due_date"):
            return own
        dates = [
            date
            for child in self.children(id_)
            for date in (
                self.due_date(child),
                self.milestones.get(self.value(self.items[child], "milestone")),
            )
        ]
        return max(filter(None, dates), default=None)

    def rolled_up_weight(self, id_):
        shares = [self.weight_share(child) for child in self.children(id_)]
        weights = [share for share in shares if share is not None]
        return sum(weights) if weights else None

    def weight_share(self, id_):
        item = self.items[id_]
        below = self.rolled_up_weight(id_)
        return self.value(item, "weight") if below is None else below

    def progress(self, id_):
        if children := self.children(id_):
            return sum(map(self.progress, children)) // len(children)
        return self.value(self.items[id_], "progress") or 0

    def shown(self, id_):
        """Keys of get_item. Those of widgets that the type lacks are left out."""
        item = self.items[id_]
        shown = {name: item.values[name] for name in BLANK if self.holds(item, name)}
        names = ["type", "state", "confidential", "duplicated_to_id", "promoted_to_epic_id"]
        shown |= {name: getattr(item, name) for name in names}
        shown["reference"] = f"{self.path(item.namespace)}#{item.references[-1][1]}"
        shown["linked_items"] = {
            (target, kind) for (source, target), kind in self.links.items() if source == id_
        } | {
            (source, kind.replace("blocks", "is_blocked_by"))
            for (source, target), kind in self.links.items()
            if target == id_
        }
        if item.type != "requirement":
            below = [self.items[d] for d in self.descendants(id_)]
            shown["parent_id"] = item.parent_id
            shown["rolled_up_counts"] = Counter((d.type, d.state) for d in below)
        if "due_date" in shown:
            shown["due_date"] = self.due_date(id_)
        if "progress" in shown and self.children(id_):
            shown["progress"] = self.progress(id_)
        if "weight" in self.widgets[item.type]:
            shown["rolled_up_weight"] = self.rolled_up_weight(id_)
        return shown


def is_acyclic(edges):
    graph = graphlib.TopologicalSorter()
    for source, target in edges:
        graph.add(target, source)
    try:
        graph.prepare()
    except graphlib.CycleError:
        return False
    return True
