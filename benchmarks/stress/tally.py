"""What a stress run counts, and what it has been promised."""

import threading
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from pywi.client import Client

FAULTS = ("wrong reads", "lost writes", "deadlocks", "other errors", "broken invariants")


@dataclass
class Tally:
    operations: int = 0
    # Per operation, how often it was "done", "refused" by a rule, or "cut off".
    outcomes: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    events: Counter[str] = field(default_factory=Counter)
    faults: dict[str, list[str]] = field(default_factory=lambda: {kind: [] for kind in FAULTS})
    lock: threading.Lock = field(default_factory=threading.Lock)

    def count(self, operation: str, outcome: str, towards_total: bool = True) -> None:
        with self.lock:
            self.outcomes[operation][outcome] += 1
            self.operations += towards_total and outcome != "cut off"

    def note(self, event: str) -> None:
        with self.lock:
            self.events[event] += 1

    def fault(self, kind: str, detail: str) -> None:
        self.faults[kind].append(detail)


@dataclass
class Ledger:
    """Acknowledged writes, to be looked for after the run.

    A call that was cut off may or may not have committed, so its value is allowed too.
    """

    items: list[int] = field(default_factory=list)
    notes: list[tuple[int, int]] = field(default_factory=list)
    edits: list[tuple[int, int, str, str]] = field(default_factory=list)
    unanswered: set[tuple[int, str, str]] = field(default_factory=set)
    parents: defaultdict[int, set[int | None]] = field(default_factory=lambda: defaultdict(set))

    def lost(self, wi: Client) -> list[str]:
        execute = wi.connection.execute
        deleted = {id for (id,) in execute("SELECT id FROM public.deleted_items")}
        items = {
            id: {"title": title, "description": description}
            for id, title, description in execute(
                "SELECT id, title, description FROM wi.work_items_wide"
            )
        }
        lost = [f"item {id} is gone" for id in self.items if id not in items and id not in deleted]

        versions = Counter((id, version) for id, version, _, _ in self.edits)
        lost += [
            f"two edits made version {v} of item {id}" for (id, v), n in versions.items() if n > 1
        ]
        latest = {(id, key): value for id, _, key, value in sorted(self.edits) if id not in deleted}
        for (id, key), value in latest.items():
            found = items.get(id, {}).get(key)
            if found != value and (id, key, found) not in self.unanswered:
                lost.append(f"item {id} has the {key} {found!r}, not {value!r}")

        notes = {id for (id,) in execute("SELECT id FROM wi.work_item_notes")}
        lost += [
            f"note {n} is gone" for n, id in self.notes if n not in notes and id not in deleted
        ]
        for id, parent in execute("SELECT id, parent_id FROM wi.namespaces"):
            if id in self.parents and parent not in self.parents[id]:
                lost.append(f"namespace {id} is under {parent}, not {self.parents[id]}")
        return lost
